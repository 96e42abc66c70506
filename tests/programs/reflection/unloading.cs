// What keeps a collectible context alive, and that it goes once nothing does. The program is its own plug-in. Later
// contexts use the memory of earlier ones, behind call sites and casts that have seen those.
// Which words on a stack are stale depends on when each method is optimized.
// test: options --stress=foreground
// test: expects-deaths
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;
using System.Threading;
using System.Threading.Tasks;

public class Plugin : IComparable
{
    static readonly List<Plugin> all = new();
    [ThreadStatic] static Plugin mine;
    [ThreadStatic] static int calls;
    struct Pair { public int First; public string Second; }
    class Failing { static Failing() => throw new InvalidOperationException(); public static void Touch() { } }
    [DllImport("libc")] static extern nint strlen(string text);

    public static int Count = 7;
    public Plugin() => all.Add(mine = this);
    public int CompareTo(object other) => all.Count;
    public override string ToString() => "plugin " + all.Count + " " + ++calls;
    public static int Answer() => 35 + Count;
    public static string Text() => "only" + nameof(Plugin);
    public static void Throw() => throw new InvalidOperationException("thrown");
    public static void Wait(Barrier barrier) { barrier.SignalAndWait(); barrier.SignalAndWait(); Count++; }
    public static Func<int> Static() => Answer;

    static async Task<int> Later() { await Task.Yield(); await Task.Delay(1); return Count; }
    public static int OnPool() => Task.Run(Later).Result;

    public static long Work()
    {
        try { Failing.Touch(); } catch (TypeInitializationException) { }
        var pairs = Enumerable.Range(0, 300).Select(n => new Pair { First = n, Second = "s" + n }).ToDictionary(p => p.Second);
        var grid = new Plugin[2, 2];
        lock (typeof(Plugin)) grid[1, 1] = Activator.CreateInstance<Plugin>();
        long sum = strlen("four") + grid[1, 1].ToString().Length;
        for (int n = 0; n < 3000; n++) sum += pairs["s" + n % 300].First;
        return sum;
    }
}

class Finalized { public static int Seen; public IComparable Held; ~Finalized() => Seen = Held.CompareTo(null); }

static class Program
{
    static readonly byte[] image = File.ReadAllBytes(typeof(Program).Assembly.Location);
    static object held;

    // A thread of its own leaves no stale word on a stack.
    static T Apart<T>(Func<T> work)
    {
        T result = default;
        var thread = new Thread(() => result = work());
        thread.Start();
        thread.Join();
        return result;
    }

    static bool Dies(WeakReference reference, int collections = 12)
    {
        for (int round = 0; round < collections && Apart(() => reference.IsAlive); round++)
        {
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        return !Apart(() => reference.IsAlive);
    }

    static Type Load(out AssemblyLoadContext context) =>
        (context = new AssemblyLoadContext("plugin", true)).LoadFromStream(new MemoryStream(image)).GetType("Plugin");

    static WeakReference Unloaded(Func<Type, object> keep) => Apart(() =>
    {
        held = keep(Load(out var context));
        context.Unload();
        return new WeakReference(context, trackResurrection: true);
    });

    static object Call(Type type, string name, params object[] arguments) => type.GetMethod(name).Invoke(null, arguments);

    static void Check(string name, Func<Type, object> keep, Func<object, object> use)
    {
        WeakReference context = Unloaded(keep);
        bool diedEarly = Dies(context, 4);
        string result = Apart(() => "" + use(held));
        held = null;
        Console.WriteLine($"{name}: {diedEarly} {result} {Dies(context)}");
    }

    static Func<int> Dynamic(MethodInfo callee, int added)
    {
        var method = new DynamicMethod("Added" + added, typeof(int), null);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Call, callee);
        il.Emit(OpCodes.Ldc_I4, added);
        il.Emit(OpCodes.Add);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Func<int>>();
    }

    static Type Emit(int number)
    {
        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.RunAndCollect);
        TypeBuilder type = assembly.DefineDynamicModule("Emitted").DefineType("Numbered");
        type.AddInterfaceImplementation(typeof(IComparable));
        if (number % 3 == 0) type.AddInterfaceImplementation(typeof(IDisposable));
        const MethodAttributes Virtual = MethodAttributes.Public | MethodAttributes.Virtual;
        type.DefineMethod("Dispose", Virtual).GetILGenerator().Emit(OpCodes.Ret);
        ILGenerator il = type.DefineMethod("CompareTo", Virtual, typeof(int), [typeof(object)]).GetILGenerator();
        il.Emit(OpCodes.Ldc_I4, number);
        il.Emit(OpCodes.Ret);
        return type.CreateType();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Ask(object value, Func<int> function) => ((IComparable)value).CompareTo(null) + (value is IDisposable ? 1000 : 0) + function();

    static void Keepers()
    {
        Check("instance", Activator.CreateInstance, o => o);
        Check("type", t => t, o => Call((Type)o, "Answer"));
        Check("assembly", t => t.Assembly, o => ((Assembly)o).IsCollectible);
        Check("module", t => t.Module, o => ((Module)o).GetType("Plugin").Name);
        Check("method", t => t.GetMethod("Answer"), o => ((MethodInfo)o).Invoke(null, null));
        Check("field", t => t.GetField("Count").FieldHandle, o => FieldInfo.GetFieldFromHandle((RuntimeFieldHandle)o).GetValue(null));
        Check("delegate", t => Call(t, "Static"), o => ((Func<int>)o)());
        Check("array", t => Array.CreateInstance(t, 0), o => o);
        Check("list", t => Activator.CreateInstance(typeof(List<>).MakeGenericType(t)), o => o);
        Check("generic method", t => typeof(Array).GetMethod("Empty").MakeGenericMethod(t), o => ((MethodInfo)o).Invoke(null, null));
        Check("dynamic method", t => Dynamic(t.GetMethod("Answer"), 1), o => ((Func<int>)o)());
        Check("two contexts", t =>
        {
            Type pair = typeof(KeyValuePair<,>).MakeGenericType(t, Load(out var other));
            other.Unload();
            return Activator.CreateInstance(pair);
        }, o => o.GetType().GenericTypeArguments.Distinct().Count());
        Check("exception", t =>
        {
            try { return Call(t, "Throw"); }
            catch (TargetInvocationException e) { return e.InnerException; }
        }, o => ((Exception)o).TargetSite.Name);
        Check("frame", t =>
        {
            var barrier = new Barrier(2);
            var thread = new Thread(() => Call(Interlocked.Exchange(ref t, null), "Wait", barrier));
            thread.Start();
            barrier.SignalAndWait();
            return (barrier, thread);
        }, o =>
        {
            var (barrier, thread) = ((Barrier, Thread))o;
            barrier.SignalAndWait();
            return thread.Join(60000);
        });
    }

    // A worker that kept its last work item would fail every try. A number on its stack that looks like an address fails one.
    static bool DiesOnceWorkersAreIdle()
    {
        WeakReference pooled = Unloaded(t => Call(t, "OnPool"));
        return SpinWait.SpinUntil(() => Dies(pooled, 1), 5000);
    }

    static void NonKeepers()
    {
        Console.WriteLine($"work: {Dies(Unloaded(t => Call(t, "Work")))} {held}");
        Console.WriteLine($"pool: {DiesOnceWorkersAreIdle() || DiesOnceWorkersAreIdle() || DiesOnceWorkersAreIdle()} {held}");
        Console.WriteLine($"literal: {Dies(Unloaded(t => Call(t, "Text")))} {held}");
        Console.WriteLine($"finalizer: {Dies(Unloaded(t => new Finalized { Held = (IComparable)Activator.CreateInstance(t) } is null))} {Finalized.Seen}");
        var table = new ConditionalWeakTable<Type, object>();
        Console.WriteLine($"table: {Dies(Unloaded(t => table.GetValue(t, Activator.CreateInstance) is null))} {table.Count()}");
        Console.WriteLine($"dropped: {Dies(Apart(() => new WeakReference(Load(out _), true)))}");

        var (context, type) = Apart(() => { Type t = Load(out var c); return (c, new WeakReference(t)); });
        Console.Write($"held context: {Dies(type, 3)} ");
        Apart(() => { context.Unload(); return 0; });
        Console.WriteLine($"{Dies(type)} {context.Assemblies.Count()}");
        Console.WriteLine($"emitted: {Dies(Apart(() => new WeakReference(Activator.CreateInstance(Emit(1)).GetType())))}");
        Console.WriteLine($"listed: {AppDomain.CurrentDomain.GetAssemblies().Count(a => a.FullName == typeof(Program).Assembly.FullName)}");
    }

    static void Main()
    {
        Keepers();
        NonKeepers();
        long sum = 0;
        for (int number = 0; number < 40; number++)
        {
            sum += Apart(() =>
            {
                object value = Activator.CreateInstance(Emit(number));
                Func<int> function = Dynamic(typeof(Plugin).GetMethod("Answer"), number);
                return Enumerable.Range(0, 300).Sum(_ => Ask(value, function));
            });
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
        Console.WriteLine($"reuse: {sum}");

        // A callee's IL may come after its caller's delegate.
        DynamicMethod callee = new("Callee", typeof(int), null);
        Func<int> caller = Dynamic(callee, 2);
        callee.GetILGenerator().Emit(OpCodes.Ldc_I4_5);
        callee.GetILGenerator().Emit(OpCodes.Ret);
        Console.WriteLine($"late callee: {caller()}");
    }
}
