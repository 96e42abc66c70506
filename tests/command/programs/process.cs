// What a program can tell of its process: memory, limits and signals. The first argument says which.
// test: library ../../programs/threads/libraries/foreign.c
using System;
using System.Collections.Generic;
using System.IO;
using System.IO.Pipes;
using System.Linq;
using System.Runtime;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;

record struct PointValue(short X, short Y);

record PointObject(short X, short Y);

record Link(Link Next, long Value)
{
    // Never set. The heap verifier fills freed memory, so this shows an object that was put there.
    public long Zero { get; init; }
}

static class Program
{
    [DllImport("foreign")] static extern void interrupt_main_thread(int isOnAlternateStack);

    static object held;

    // A thread of its own leaves no stale word on a stack.
    static void Hold<T>(int count, Func<int, T> make)
    {
        var maker = new Thread(() =>
        {
            var items = new T[count];
            for (int index = 0; index < count; index++) items[index] = make(index);
            held = items;
        });
        maker.Start();
        maker.Join();
    }

    static long Megabytes<T>(Func<int, T> make)
    {
        held = null;
        long before = GC.GetTotalMemory(true);
        Hold(10_000_000, make);
        return (GC.GetTotalMemory(true) - before + 500_000) / 1_000_000;
    }

    static void GiveBack()
    {
        Hold(1_000_000, _ => new byte[100]);
        long full = Environment.WorkingSet;
        held = null;
        GC.Collect();
        Console.WriteLine($"{(full - Environment.WorkingSet) >> 20}");
    }

    // Prints the resident megabytes that a sparse table adds, then whether it keeps its marks once it is dense.
    static void TouchSparsely()
    {
        long before = Environment.WorkingSet;
        var table = new byte[400 << 20];
        for (int index = 0; index < table.Length; index += 1 << 20) table[index] = 1;
        Console.WriteLine((Environment.WorkingSet - before) >> 20);
        for (int index = 1; index < table.Length; index += 1 << 12) table[index] = 2;
        Console.WriteLine(table.AsSpan().Count((byte)1) == 400 && table.AsSpan().Count((byte)2) == 400 << 8);
    }

    static void Exhaust()
    {
        // It never grows, so there is no earlier array for a stale word to keep.
        var kept = new List<byte[]>(20_000);
        try
        {
            for (;;) kept.Add(new byte[10_000]);
        }
        catch (OutOfMemoryException)
        {
            bool isWithin = kept.Count * 10_000L < GC.GetGCMemoryInfo().TotalAvailableMemoryBytes;
            kept.Clear();
            Console.WriteLine($"{isWithin} {new byte[5_000_000].Length}");
        }
    }

    // Replaces the members of a large table until a full collection has come unasked.
    static void Churn()
    {
        Hold(400_000, index => new long[8]);
        GC.Collect();
        var table = (long[][])held;
        for (int step = 0, count = GC.CollectionCount(2); GC.CollectionCount(2) == count; step++) table[step % table.Length] = new long[8];
        Console.WriteLine($"{GCSettings.LatencyMode} {GC.GetGCMemoryInfo().Concurrent} {table.Sum(row => row.Length)}");
    }

    static long BuildLists(int rounds)
    {
        long sum = 0;
        for (int round = 0; round < rounds; round++)
        {
            Link list = null;
            for (int value = 0; value < 2000; value++) list = new Link(list, value);
            for (; list != null; list = list.Next) sum += list.Value + list.Zero;
        }
        return sum;
    }

    static void AllocateUnderSignals(int isOnAlternateStack)
    {
        var collector = new Thread(() =>
        {
            for (int round = 0; round < 60; round++)
            {
                Thread.Sleep(1);
                interrupt_main_thread(isOnAlternateStack);
                GC.Collect(0);
            }
        });
        long expected = BuildLists(10), wrong = 0;
        collector.Start();
        while (collector.IsAlive) wrong += BuildLists(10) == expected ? 0 : 1;
        Console.WriteLine(wrong);
    }

    static void AwaitSignal(string handling)
    {
        var handled = new ManualResetEventSlim();
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("exit event");
        if (handling == "console")
        {
            Console.CancelKeyPress += (_, key) =>
            {
                Console.WriteLine(key.SpecialKey);
                key.Cancel = true;
                handled.Set();
            };
        }
        using var registration = handling is "cancel" or "observe"
            ? PosixSignalRegistration.Create(PosixSignal.SIGTERM, context =>
            {
                Console.WriteLine(context.Signal);
                if (context.Cancel = handling == "cancel") handled.Set();
            })
            : null;
        Console.WriteLine("ready");
        handled.Wait();
    }

    static void TruncateOwnFile()
    {
        var assembly = System.Reflection.Assembly.GetExecutingAssembly();
        System.IO.File.WriteAllBytes(assembly.Location, []);
        assembly.GetTypes();
    }

    static void WriteToClosedPipe()
    {
        using var pipe = new AnonymousPipeServerStream(PipeDirection.Out);
        pipe.DisposeLocalCopyOfClientHandle();
        try
        {
            pipe.WriteByte(1);
        }
        catch (IOException exception)
        {
            Console.WriteLine(exception.Message);
        }
    }

    static void Main(string[] args)
    {
        switch (args[0])
        {
        case "points": Console.WriteLine($"{Megabytes(i => new PointValue((short)i, 1))} {Megabytes(i => new PointObject((short)i, 1))}"); break;
        case "give-back": GiveBack(); break;
        case "sparse": TouchSparsely(); break;
        case "limit": Console.WriteLine(GC.GetGCMemoryInfo().TotalAvailableMemoryBytes); goto case "exhaust";
        case "exhaust": Exhaust(); break;
        case "churn": Churn(); break;
        case "interrupted": AllocateUnderSignals(int.Parse(args[1])); break;
        case "signal": AwaitSignal(args[1]); break;
        case "truncate": TruncateOwnFile(); break;
        case "closed-pipe": WriteToClosedPipe(); break;
        case "tasks": Console.WriteLine($"{Environment.ProcessorCount} {Task.WhenAll(Task.Run(() => BuildLists(3000)), Task.Run(() => BuildLists(3000))).Result.Sum()}"); break;
        }
    }
}
