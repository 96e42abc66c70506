// Asks reflection everything about damaged assemblies. Each line of the input names a file, then `attributes` if only
// their arguments are damaged, then the affected tokens. No damaged code runs.
using System;
using System.Collections;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

static class Program
{
    const BindingFlags All = (BindingFlags)(-1) & ~BindingFlags.IgnoreCase;

    static bool mayRunCode;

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
        // The class library leaves a gap among parameters that share a number.
        Array.ForEach(Array.FindAll(items, item => item != null), visit);
    }

    static void Construct(ICustomAttributeProvider holder)
    {
        if (mayRunCode)
            Ask(() => holder.GetCustomAttributes(true));
    }

    static void Visit(ParameterInfo parameter)
    {
        Construct(parameter);
        Ask(parameter.GetCustomAttributesData);
        Ask(parameter.GetRequiredCustomModifiers);
        Ask(() => parameter.RawDefaultValue);
    }

    static void Visit(MemberInfo member)
    {
        Construct(member);
        Ask(member.GetCustomAttributesData);
        Ask(member.ToString);
        if (member is FieldInfo field)
        {
            Ask(field.GetRawConstantValue);
            Ask(field.GetOptionalCustomModifiers);
            Ask(() => field.GetModifiedFieldType().GetFunctionPointerParameterTypes());
        }
        if (member is PropertyInfo property)
        {
            Ask(() => property.GetAccessors(true));
            Ask(property.GetIndexParameters);
        }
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
        Construct(type);
        Ask(() => type.GUID);
        Ask(type.GetCustomAttributesData);
        Ask(type.GetEnumNames);
        Ask(() => Marshal.SizeOf(type));
        Each(type.GetGenericArguments, variable => Ask(variable.GetGenericParameterConstraints));
        Each(type.GetInterfaces, implemented => Ask(() => type.GetInterfaceMap(implemented).TargetMethods));
        // Methods come by their own tokens, since most are inherited and undamaged.
        Each(() => type.GetMembers(All), member => { if (member is not MethodBase) Visit(member); });
    }

    static void Visit(Assembly assembly)
    {
        Construct(assembly);
        Ask(assembly.GetCustomAttributesData);
        Ask(assembly.GetName);
        Ask(assembly.GetReferencedAssemblies);
        Ask(assembly.GetForwardedTypes);
        Ask(() => assembly.EntryPoint);
        Each(assembly.GetManifestResourceNames, name => Ask(() => assembly.GetManifestResourceStream(name)?.Length));
    }

    static void Main(string[] arguments)
    {
        foreach (string line in File.ReadLines(arguments[0]))
        {
            string[] words = line.Split('\t');
            Console.WriteLine(line);
            mayRunCode = words[1] == "attributes";
            Assembly assembly = null;
            Ask(() => assembly = new AssemblyLoadContext(line).LoadFromStream(new MemoryStream(File.ReadAllBytes(words[0]))));
            if (assembly == null)
                continue;
            // Damage that leads to no member concerns the assembly itself.
            if (words.Length == 2 || mayRunCode)
                Visit(assembly);
            foreach (string token in words[2..])
            {
                MemberInfo member = null;
                Ask(() => member = assembly.ManifestModule.ResolveMember(int.Parse(token)));
                if (member is Type type)
                    Visit(type);
                else if (member != null)
                    Visit(member);
            }
        }
    }
}
