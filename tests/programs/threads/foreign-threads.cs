// Threads that native code made call in and allocate; a thread in native code that blocks every signal holds no collection up.
// test: library libraries/foreign.c
using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;

static unsafe class Program
{
    [DllImport("foreign")] static extern int call_from_new_threads(delegate* unmanaged<int, int> callback);
    [DllImport("foreign")] static extern void spin_deaf(int* flag);

    [ThreadStatic] static string history;
    static readonly object gate = new();
    static int backgroundCalls;

    [UnmanagedCallersOnly]
    static int Work(int call)
    {
        history += "x";
        if (call % 25 == 0) GC.Collect();
        lock (gate) backgroundCalls += Thread.CurrentThread.IsBackground ? 1 : 0;
        return history.Length + Enumerable.Range(0, 20).Select(number => number.ToString()).Sum(text => text.Length);
    }

    static void Main()
    {
        Console.WriteLine($"{call_from_new_threads(&Work)} {call_from_new_threads(&Work)} {backgroundCalls}");

        int* flag = (int*)NativeMemory.AllocZeroed(sizeof(int));
        var deaf = new Thread(() =>
        {
            string held = new('d', 5);
            spin_deaf(flag);
            Console.WriteLine(held);
        });
        deaf.Start();
        while (Volatile.Read(ref *flag) == 0) Thread.Yield();
        for (int i = 0; i < 5; i++) GC.Collect();
        Console.WriteLine("collected");
        Volatile.Write(ref *flag, 2);
        deaf.Join();
    }
}
