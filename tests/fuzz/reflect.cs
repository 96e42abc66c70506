// Asks reflection everything about each damaged assembly in the arguments, short of running its code.
using System;
using System.Collections;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

static class Program
{
    const BindingFlags All = (BindingFlags)(-1) & ~BindingFlags.IgnoreCase;

    // Any exception is a right answer.
    static void Ask(Func<object> question)
    {
        try
        {
            object answer = question();
            foreach (object item in answer is IEnumerable many and not string ? many : new[] { answer })
                item?.ToString();
        }
        catch (Exception)
        {
        }
    }

    static void Each<T>(Func<T[]> list, Action<T> visit)
    {
        T[] items = [];
        Ask(() => items = list());
        Array.ForEach(items, visit);
    }

    static void Visit(ParameterInfo parameter)
    {
        Ask(parameter.GetCustomAttributesData);
        Ask(parameter.GetRequiredCustomModifiers);
        Ask(() => parameter.RawDefaultValue);
    }

    static void Visit(MemberInfo member)
    {
        Ask(member.GetCustomAttributesData);
        if (member is FieldInfo field)
            Ask(field.GetRawConstantValue);
        if (member is PropertyInfo property)
            Ask(() => property.GetAccessors(true));
        if (member is EventInfo @event)
            Ask(() => @event.EventHandlerType);
        if (member is MethodInfo overrider)
            Ask(overrider.GetBaseDefinition);
        if (member is not MethodBase method)
            return;
        Each(method.GetParameters, Visit);
        Ask(() => method.GetMethodBody()?.LocalVariables);
        Ask(() => method.GetMethodBody()?.ExceptionHandlingClauses);
    }

    static void Visit(Type type)
    {
        Ask(() => type.AssemblyQualifiedName + type.BaseType + type.DeclaringType + type.StructLayoutAttribute?.Size);
        Ask(type.GetCustomAttributesData);
        Ask(type.GetEnumNames);
        Ask(() => Marshal.SizeOf(type));
        Each(type.GetGenericArguments, variable => Ask(variable.GetGenericParameterConstraints));
        Each(type.GetInterfaces, implemented => Ask(() => type.GetInterfaceMap(implemented).TargetMethods));
        Each(() => type.GetMembers(All), Visit);
    }

    static void Main(string[] paths)
    {
        foreach (string path in paths)
        {
            Console.WriteLine(path);
            Assembly assembly = null;
            Ask(() => assembly = new AssemblyLoadContext(path).LoadFromStream(new MemoryStream(File.ReadAllBytes(path))));
            if (assembly == null)
                continue;
            Ask(assembly.GetCustomAttributesData);
            Ask(assembly.GetReferencedAssemblies);
            Ask(assembly.GetManifestResourceNames);
            Ask(assembly.GetTypes);
            for (int row = 2; row < 40; row++)
                Each(() => new[] { assembly.ManifestModule.ResolveType(0x02000000 + row) }, Visit);
        }
    }
}
