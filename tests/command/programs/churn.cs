// Loads and drops code over and over, and prints the resident megabytes after each tenth of the cycles.
// Arguments: "contexts", "assemblies", "methods", "literals" or "reloads", and the count of cycles.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

public class Plugin : IComparable
{
    static readonly List<Plugin> all = new();
    [ThreadStatic] static Plugin last;
    readonly byte[] ballast = new byte[20000];

    public Plugin() => all.Add(last = this);
    public int CompareTo(object other) => all.Where(plugin => plugin == last).ToDictionary(plugin => plugin).Count;
}

static class Program
{
    static int Context(int number)
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        object plugin = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).CreateInstance("Plugin");
        context.Unload();
        return ((IComparable)plugin).CompareTo(null) * number;
    }

    static void Write(ILGenerator il, int number, int width = 0)
    {
        il.Emit(OpCodes.Ldstr, number.ToString().PadLeft(width));
        il.Emit(OpCodes.Call, typeof(int).GetMethod("Parse", [typeof(string)]));
        il.Emit(OpCodes.Ret);
    }

    static int Emitted(int number)
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.RunAndCollect);
        TypeBuilder type = assembly.DefineDynamicModule("Emitted").DefineType("Numbered");
        Write(type.DefineMethod("Get", MethodAttributes.Public | MethodAttributes.Static, typeof(int), null).GetILGenerator(), number);
        return (int)type.CreateType().GetMethod("Get").Invoke(null, null);
    }

    static int Method(int number, int width)
    {
        var method = new DynamicMethod("Get", typeof(int), null);
        Write(method.GetILGenerator(), number, width);
        return method.CreateDelegate<Func<int>>()();
    }

    static int Reload(int number)
    {
        Assembly self = Assembly.LoadFrom(typeof(Program).Assembly.Location);
        return self.EntryPoint.GetMethodBody().MaxStackSize > 0 ? number : 0;
    }

    static int Main(string[] arguments)
    {
        Func<int, int> cycle = arguments[0] switch
        {
            "contexts" => Context,
            "assemblies" => Emitted,
            "methods" => number => Method(number, 0),
            "literals" => number => Method(number, 100_000),
            _ => Reload,
        };
        int count = int.Parse(arguments[1]);
        for (int number = 1; number <= count; number++)
        {
            if (cycle(number) != number)
                return 1;
            if (number % (count / 10) != 0)
                continue;
            GC.Collect();
            GC.WaitForPendingFinalizers();
            // This gives back the nursery, whose size depends on the speed of the machine.
            GC.Collect(2, GCCollectionMode.Aggressive, blocking: true, compacting: true);
            Console.WriteLine(Environment.WorkingSet / 1e6);
        }
        return 0;
    }
}
