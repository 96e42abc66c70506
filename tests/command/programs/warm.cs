// Does what could carry one run's state into the next through a cache file. The first argument chooses what.
// test: library libraries/Greeter.cs
using System;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.Loader;

static class Program
{
    static void Main(string[] args)
    {
        switch (args[0])
        {
            case "fold":
                long sum = 0;
                for (int index = 0; index < 1000; index++) sum += Scaled(index);
                Console.WriteLine(sum);
                break;
            case "emit":
                Console.WriteLine(Expression.Lambda<Func<string>>(Expression.Constant(args[1])).Compile()());
                Console.WriteLine(Describe(Activator.CreateInstance(EmitType(args[1]))));
                Console.WriteLine(Type.GetType($"Nothing, {args[1]}") == null);
                break;
            case "context":
                Console.WriteLine(CallGreeter(new AssemblyLoadContext("plug-ins").LoadFromAssemblyPath(args[1])));
                break;
            case "from":
                Console.WriteLine(CallGreeter(Assembly.LoadFrom(args[1])));
                break;
            case "bytes":
                Console.WriteLine(CallGreeter(Assembly.Load(File.ReadAllBytes(args[1]))));
                break;
            case "resolve":
                AssemblyLoadContext.Default.Resolving += (context, _) => context.LoadFromAssemblyPath(args[1]);
                Console.WriteLine(Greet());
                break;
        }
        // Code of the default context that first runs after all of the above.
        Console.WriteLine(Enumerable.Range(0, 50).GroupBy(number => number % 7).OrderBy(group => group.Sum()).Last().Key);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Scaled(long index) => index * Settings.Factor + Settings.Table.Length + Settings.Shape.Corners();

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Greet() => Greeter.Greet();

    static string CallGreeter(Assembly assembly) =>
        assembly.GetType("Greeter").GetMethod("Greet").CreateDelegate<Func<string>>()();

    // A hot call site of the default context that sees only the emitted class.
    static string Describe(object instance)
    {
        string text = null;
        for (int index = 0; index < 100; index++) text = Text(instance);
        return text;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Text(object instance) => instance.ToString();

    static Type EmitType(string text)
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(text), AssemblyBuilderAccess.Run);
        TypeBuilder type = assembly.DefineDynamicModule(text).DefineType(text, TypeAttributes.Public);
        ILGenerator il = type.DefineMethod("ToString", MethodAttributes.Public | MethodAttributes.Virtual, typeof(string), [])
            .GetILGenerator();
        il.Emit(OpCodes.Ldstr, text);
        il.Emit(OpCodes.Ret);
        return type.CreateType();
    }
}

static class Settings
{
    public static readonly int Factor = int.Parse(Environment.GetEnvironmentVariable("FACTOR"));
    public static readonly int[] Table = new int[Factor];
    public static readonly IShape Shape = Factor % 2 == 0 ? new Square() : new Triangle();
}

interface IShape { int Corners(); }
sealed class Square : IShape { public int Corners() => 4; }
sealed class Triangle : IShape { public int Corners() => 3; }
