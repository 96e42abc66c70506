// Native code keeps SIGRTMIN from a thread, in the way that the first argument names. The thread then runs managed code
// until the main thread has collected.
// test: library libraries/masks.c
using System;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Program
{
    [DllImport("masks")] static extern void block_all();
    [DllImport("masks")] static extern void block_all_without_libc();
    [DllImport("masks")] static extern void ignore_signal();
    [DllImport("masks")] static extern void swallow_signal();
    [DllImport("masks")] static extern void call_from_blocked_thread(delegate* unmanaged<int, void> callback);
    [DllImport("masks")] static extern int set_same_user();
    // It stays in managed mode, as a spinning thread would, but takes no processor time.
    [DllImport("masks"), SuppressGCTransition] static extern void sleep_for_ever(int* phase);

    static readonly int* phase = (int*)NativeMemory.AllocZeroed(sizeof(int));
    static volatile int collected;
    static object held;

    // First it only spins, and then it allocates, so that it waits for the heap's lock.
    static void Work()
    {
        string kept = new('k', 4);
        Volatile.Write(ref *phase, 1);
        while (collected < 3) { }
        Volatile.Write(ref *phase, 2);
        while (collected < 6) held = new byte[20_000];
        Console.WriteLine(kept);
    }

    [UnmanagedCallersOnly]
    static void Callback(int isBlocked)
    {
        if (isBlocked != 0) Work();
    }

    static void Main(string[] args)
    {
        var worker = new Thread(() =>
        {
            switch (args[0])
            {
            case "block": block_all(); break;
            case "raw": block_all_without_libc(); sleep_for_ever(phase); break;
            case "ignore": ignore_signal(); break;
            case "swallow": swallow_signal(); break;
            case "callback": call_from_blocked_thread(&Callback); return;
            }
            Work();
        });
        worker.Start();
        for (int count = 0; count < 6; count++)
        {
            while (Volatile.Read(ref *phase) <= count / 3) Thread.Yield();
            GC.Collect();
            if (count == 1) Console.WriteLine(set_same_user());
            collected++;
        }
        worker.Join();
    }
}
