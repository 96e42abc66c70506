// What the memory model promises of compiled code. A volatile read that left its loop would never end.
// test: explain-options --jit=optimized --asm
// explain Program.ReadAtOffset has: mov \w+, \[0x
// explain Program.ReadAtOffset lacks: add \w+, \[0x
#pragma warning disable CS0649
using System;
using System.Runtime.CompilerServices;
using System.Threading;

static unsafe class Program
{
    const MethodImplOptions Optimized = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    struct Flags { public int Other; public volatile int Done; }

    // It waits until the loop has begun, so a read that was moved before the loop misses the flag.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static Thread SetLater(int* flag, int* trips)
    {
        var thread = new Thread(() =>
        {
            while (Volatile.Read(ref *trips) < 100000)
                Thread.Yield();
            Volatile.Write(ref *flag, 1);
        });
        thread.Start();
        return thread;
    }

    [MethodImpl(Optimized)]
    static int AwaitLocal()
    {
        int done = 0, trips = 0;
        Thread setter = SetLater(&done, &trips);
        while (Volatile.Read(ref done) == 0)
            trips = Math.Min(trips + 1, 100000);
        setter.Join();
        return trips;
    }

    [MethodImpl(Optimized)]
    static int AwaitFieldOfLocal()
    {
        Flags flags = default;
        Thread setter = SetLater((int*)&flags + 1, &flags.Other);
        while (flags.Done == 0)
            flags.Other = Math.Min(flags.Other + 1, 100000);
        setter.Join();
        return flags.Other;
    }

    static nint offset;

    // The one read serves both the address of an access and a sum of its own.
    [MethodImpl(Optimized)]
    static byte* ReadAtOffset(byte* table, out byte value)
    {
        byte* place = table + offset;
        value = *place;
        return place;
    }

    static void Main()
    {
        byte* table = stackalloc byte[] { 5, 7 };
        offset = 1;
        Console.WriteLine($"{AwaitLocal()} {AwaitFieldOfLocal()} {ReadAtOffset(table, out byte value) - table} {value}");
    }
}
