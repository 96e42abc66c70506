// Uses up a limited address space in the way that the first argument names, and goes on working afterwards.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection.Emit;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Finalizable
{
    public static int Finalized;

    ~Finalizable() => Interlocked.Increment(ref Finalized);
}

static unsafe class Program
{
    static object held;

    static void Repeat(Action action)
    {
        try
        {
            for (;;) action();
        }
        catch (OutOfMemoryException)
        {
        }
    }

    static void TakeThreads()
    {
        int count = 0;
        Repeat(() =>
        {
            new Thread(() => Thread.Sleep(Timeout.Infinite), 1 << 20) { IsBackground = true }.Start();
            count++;
        });
        Console.WriteLine(count >= 10);
    }

    static void TakeNativeMemory()
    {
        for (nuint size = 1 << 30; size >= 16; size /= 4) Repeat(() => NativeMemory.Alloc(size));
        var thread = new Thread(() => { });
        Repeat(thread.Start);
        Console.WriteLine(thread.ThreadState == ThreadState.Unstarted);
    }

    static void TakeHandles()
    {
        var handles = new List<GCHandle>(1 << 20);
        Repeat(() => handles.Add(GCHandle.Alloc(new object(), GCHandleType.Pinned)));
        Repeat(() => _ = new DependentHandle(handles, handles));
        var kept = new List<object>();
        Repeat(() => kept.Add(new WeakReference(handles)));
        handles.ForEach(handle => handle.Free());
        Console.WriteLine(handles.Count is > 100_000 and < 1 << 20);
    }

    // A hash and a lock together need a sync block, and these are more than the table holds.
    static void TakeMonitors()
    {
        object[] objects = [.. Enumerable.Range(0, 400_000).Select(_ => new object())];
        int[] hashes = [.. objects.Select(item => { lock (item) return item.GetHashCode(); })];
        Console.WriteLine(objects.Select(item => item.GetHashCode()).SequenceEqual(hashes));
    }

    // The marker follows the first element of each array, and leaves the others waiting on its stack.
    static void TakeMarkerStack()
    {
        object[] chain = null;
        for (int link = 0; link < 3000; link++)
        {
            var next = new object[1000];
            for (int index = 1; index < next.Length; index++) next[index] = new object();
            next[0] = chain;
            chain = next;
        }
        GC.Collect();
        int length = 0;
        for (; chain != null; chain = (object[])chain[0]) length++;
        Console.WriteLine(length == 3000);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void DropFinalizable() => held = new Finalizable();

    static int CallCollectibleCode()
    {
        var callee = new DynamicMethod("Grüße", typeof(int), []);
        callee.GetILGenerator().Emit(OpCodes.Ldc_I4_7);
        callee.GetILGenerator().Emit(OpCodes.Ret);
        var caller = new DynamicMethod("Caller", typeof(int), []);
        caller.GetILGenerator().Emit(OpCodes.Call, callee);
        caller.GetILGenerator().Emit(OpCodes.Ret);
        return caller.CreateDelegate<Func<int>>()();
    }

    // Each of these is the first of its kind: a compilation, a monitor, a finalizer, each kind of collection, a zone.
    static void GoOn()
    {
        var table = new long[400_000][];
        lock (table) table.GetHashCode();
        for (int count = 0; count < 1000; count++) DropFinalizable();
        for (int step = 0; step < 3 * table.Length; step++) table[step % table.Length] = new long[8];
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Console.WriteLine($"{table.Length} {Finalizable.Finalized > 900} {CallCollectibleCode()}");
    }

    static void Main(string[] args)
    {
        // Files cannot be mapped later, so all the assemblies and libraries are loaded now.
        foreach (var name in typeof(Program).Assembly.GetReferencedAssemblies()) System.Reflection.Assembly.Load(name);
        Console.WriteLine(args[0]);
        switch (args[0])
        {
        case "threads": TakeThreads(); break;
        case "native": TakeNativeMemory(); break;
        case "handles": TakeHandles(); break;
        case "monitors": TakeMonitors(); break;
        case "marker": TakeMarkerStack(); break;
        }
        GoOn();
    }
}
