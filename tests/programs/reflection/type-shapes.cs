// What reflection says about every shape of type: names, attributes, tokens, interfaces, and types that cannot be made.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Shapes
{
    public class Outer<T> where T : class, IComparable<T>, new()
    {
        public class Inner<U> { }
        internal enum Choice : sbyte { Low = -1, High = 7 }
        public V Pick<V>(T first, V[,] second, ref int third) where V : struct => default;
    }

    [Guid("01234567-89ab-cdef-0123-456789abcdef")]
    public interface IMarked { }
    public abstract class Abstract { }
    public class Hidden { Hidden() { } }
    public struct Counted { public int Value; public Counted() => Value = 5; }
    public class Precise { public static int Runs; static Precise() => Runs++; }
    [Flags] public enum Wide : ulong { One = 1, Top = 1UL << 63 }
}

unsafe class Program
{
    static string Try(Func<object> action)
    {
        try { return "" + (action() ?? "null"); }
        catch (Exception e) { return e.GetType().Name; }
    }

    static string Message(Func<object> action)
    {
        try { return "" + (action() ?? "null"); }
        catch (Exception e) { return e.GetType().Name + ": " + e.Message; }
    }

    static void Main()
    {
        Type open = typeof(Shapes.Outer<>);
        MethodInfo pick = open.GetMethod("Pick");
        Type[] types = {
            typeof(int), typeof(void), typeof(string[]), typeof(int[,]), typeof(int).MakeArrayType(1), typeof(int **),
            typeof(long).MakeByRefType(), open, typeof(Shapes.Outer<>.Inner<>), typeof(Dictionary<int, string[]>.Enumerator),
            typeof(int?), open.GetGenericArguments()[0], pick.GetGenericArguments()[0], pick.GetParameters()[1].ParameterType,
            typeof(delegate *<int, string, void>), typeof(delegate * unmanaged<int>), typeof(Shapes.IMarked),
            typeof(List<>).MakeGenericType(open.GetGenericArguments()), typeof(Span<byte>), typeof(Action),
            open.GetNestedType("Choice", BindingFlags.NonPublic),
        };
        foreach (Type type in types)
        {
            Console.WriteLine($"{type} | {type.Name} | {type.Namespace} | {type.FullName} | {type.AssemblyQualifiedName}");
            Console.WriteLine($"  {type.Attributes} | {type.BaseType} | {type.DeclaringType} | {type.MetadataToken >> 24:x} " +
                              $"{type.IsVisible} {type.ContainsGenericParameters} {type.IsValueType} {type.IsPrimitive} " +
                              $"{type.IsGenericType} {type.IsByRefLike} {type.Assembly.GetName().Name} {type.GetInterfaces().Length}");
            Console.WriteLine($"  {Try(() => type.MakeArrayType())} {Try(() => type.MakeByRefType())} {Try(() => type.MakePointerType())}");
            Console.WriteLine($"  {Message(() => Activator.CreateInstance(type))}");
            Console.WriteLine($"  {Try(() => RuntimeHelpers.GetUninitializedObject(type)?.GetType())}");
            if (type.AssemblyQualifiedName != null)
                Console.WriteLine("  " + (Type.GetType(type.AssemblyQualifiedName) == type));
        }

        foreach (Type variable in open.GetGenericArguments().Concat(pick.GetGenericArguments()))
            Console.WriteLine($"{variable.GenericParameterAttributes} {variable.DeclaringMethod} " +
                              string.Join(",", variable.GetGenericParameterConstraints().AsEnumerable()));
        Console.WriteLine(Message(() => open.MakeGenericType(typeof(int))));
        Console.WriteLine(Try(() => typeof(int).MakeArrayType(33)));
        Console.WriteLine(string.Join(",", typeof(delegate *<int, string, void>).GetFunctionPointerParameterTypes().AsEnumerable()));
        Console.WriteLine(string.Join(";", typeof(int[,]).GetMembers(BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly)
                                               .Select(member => member.ToString()).Order(StringComparer.Ordinal)));
        Console.WriteLine($"{typeof(Shapes.IMarked).GUID} {typeof(Shapes.Hidden).GUID == typeof(Shapes.Abstract).GUID}");

        foreach (Type type in new[] { typeof(Shapes.Abstract), typeof(Shapes.Hidden), typeof(string) })
            Console.WriteLine(Message(() => Activator.CreateInstance(type)));
        Console.WriteLine($"{Activator.CreateInstance(typeof(Shapes.Hidden), true)} {Activator.CreateInstance<Shapes.Counted>().Value} " +
                          ((Shapes.Counted)Activator.CreateInstance(typeof(Shapes.Counted))).Value);
        Console.WriteLine($"{RuntimeHelpers.GetUninitializedObject(typeof(Shapes.Precise))} {Shapes.Precise.Runs}");
        Console.WriteLine($"{Shapes.Wide.One | Shapes.Wide.Top} {Enum.Parse<Shapes.Wide>("top", true):D}");

        Assembly self = typeof(Program).Assembly;
        foreach (string name in new[] { "shapes.outer`1+inner`1", "Shapes.Outer`1+Missing", "Shapes.Wide[]", "Program" })
            Console.WriteLine($"{self.GetType(name)} / {self.GetType(name, false, true)}");
        Console.WriteLine(Type.GetType("System.Collections.Generic.list`1, System.Collections", true, true));
        Console.WriteLine(string.Join(",", self.GetExportedTypes().Select(type => type.Name)));
        Console.WriteLine($"{self.EntryPoint} {self == Assembly.GetEntryAssembly()} {self == Assembly.GetExecutingAssembly()} " +
                          $"{self.ManifestModule.Name} {self.ImageRuntimeVersion} {self.GetName()} {MethodBase.GetCurrentMethod()}");
        Console.WriteLine(string.Join(";", self.GetReferencedAssemblies().Select(name => name.FullName)));
    }
}
