// What a container, mapper or test runner does as it starts: looks once at every type and member of some assemblies.
using System;
using System.IO;
using System.Linq;
using System.Reflection;

static class Program
{
    const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;

    static long Scan(Type type)
    {
        long sum = type.FullName.Length + type.GetInterfaces().Length + type.GetCustomAttributes(true).Length;
        sum += typeof(IDisposable).IsAssignableFrom(type) ? 1 : 0;
        foreach (ConstructorInfo constructor in type.GetConstructors())
            sum += constructor.GetParameters().Sum(parameter => parameter.ParameterType.Name.Length);
        foreach (PropertyInfo property in type.GetProperties())
            sum += property.PropertyType.Name.Length + property.GetCustomAttributes(true).Length + (property.CanWrite ? 1 : 0);
        foreach (MethodInfo method in type.GetMethods())
            sum += method.Name.Length + (method.IsDefined(typeof(ObsoleteAttribute)) ? method.GetParameters().Length : 0);
        foreach (FieldInfo field in type.GetFields(Declared))
            sum += field.Name.Length + field.FieldType.Name.Length;
        return sum;
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        string framework = Path.GetDirectoryName(typeof(object).Assembly.Location);
        string[] paths = [.. Directory.GetFiles(framework, "System.*.dll").Order(StringComparer.Ordinal)];
        Type[] types = [.. paths.SelectMany(path => Assembly.Load(Path.GetFileNameWithoutExtension(path)).GetTypes()).Take(rounds * 1000)];
        Console.WriteLine($"checksum {types.Sum(Scan)} of {types.Length} types");
    }
}
