// The code of a program's first dynamic methods is never freed. It must keep nothing else alive: not its DynamicMethod,
// the targets of its delegates, or the collectible types that it has met while hot.
// test: options --stress=foreground
// test: expects-deaths
using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;
using System.Threading;

public class Plugin
{
    public override int GetHashCode() => 3;
}

static class Program
{
    static Func<object, int> lasting;

    // A thread of its own leaves no stale word on a stack.
    static T Apart<T>(Func<T> work)
    {
        T result = default;
        var thread = new Thread(() => result = work());
        thread.Start();
        thread.Join();
        return result;
    }

    static void Report(string name, Func<object> use)
    {
        WeakReference reference = Apart(() => new WeakReference(use(), trackResurrection: true));
        for (int round = 0; round < 12 && Apart(() => reference.IsAlive); round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.WriteLine($"{name} dies: {!Apart(() => reference.IsAlive)}");
    }

    static DynamicMethod Hasher(Type cast = null)
    {
        var method = new DynamicMethod("Hash", typeof(int), [typeof(object)]);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        if (cast != null) il.Emit(OpCodes.Castclass, cast);
        il.Emit(OpCodes.Callvirt, typeof(object).GetMethod("GetHashCode"));
        il.Emit(OpCodes.Ret);
        return method;
    }

    static T Heat<T>(Func<int> call, T result)
    {
        for (int count = 0; count < 20_000; count++) call();
        return result;
    }

    static object InContext(Func<object, Func<int>> bind)
    {
        var context = new AssemblyLoadContext("plugin", isCollectible: true);
        object plugin = context.LoadFromAssemblyPath(typeof(Program).Assembly.Location).CreateInstance("Plugin");
        context.Unload();
        return Heat(bind(plugin), context);
    }

    static void Main()
    {
        // These all come before anything collectible, after which every method can be freed.
        lasting = Hasher().CreateDelegate<Func<object, int>>();
        DynamicMethod early = Hasher();
        early.Invoke(null, [1]);
        Report("method", () =>
        {
            DynamicMethod method = Hasher();
            return Heat(method.CreateDelegate<Func<int>>(new Plugin()), method);
        });
        Report("target", () =>
        {
            var target = new Plugin();
            return Heat(early.CreateDelegate<Func<int>>(target), target);
        });

        Report("argument's context", () => InContext(plugin => () => lasting(plugin)));
        Report("target's context", () => InContext(early.CreateDelegate<Func<int>>));
        Report("named context", () => InContext(plugin => Hasher(plugin.GetType()).CreateDelegate<Func<int>>(plugin)));
        Report("argument's type", () =>
        {
            var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.RunAndCollect);
            Type type = assembly.DefineDynamicModule("Emitted").DefineType("Made", TypeAttributes.Public).CreateType();
            object made = Activator.CreateInstance(type);
            return Heat(() => lasting(made), type);
        });
        Console.WriteLine($"{lasting(5)} {early.Invoke(null, [6])}");
    }
}
