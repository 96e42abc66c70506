// Thread states and their errors, named and abandoned mutexes, deep stacks, and foreground threads at exit.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

static class Program
{
    static string Try(Action action)
    {
        try
        {
            action();
            return "done";
        }
        catch (Exception exception)
        {
            return $"{exception.GetType().Name}: {exception.Message}";
        }
    }

    static void Elsewhere(Action action, int stackSize = 0)
    {
        var thread = new Thread(() => action(), stackSize);
        thread.Start();
        thread.Join();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(int depth, object young)
    {
        if (depth == 0) GC.Collect();
        return depth == 0 ? 0 : Descend(depth - 1, depth) + (young is int number ? number & 1 : 0);
    }

    static void States()
    {
        using var gate = new ManualResetEvent(false);
        var thread = new Thread(() => gate.WaitOne()) { Name = "a name of more than sixteen bytes", Priority = ThreadPriority.Lowest };
        Console.WriteLine($"{thread.ThreadState} {thread.Priority} {Try(thread.Join)}");
        thread.IsBackground = true;
        thread.Start();
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0) Thread.Yield();
        Console.WriteLine($"{thread.ThreadState} {thread.IsAlive} {thread.Join(1)} {Try(thread.Start)}");
        gate.Set();
        thread.Join();
        Console.WriteLine($"{thread.ThreadState} {Try(() => thread.Priority = ThreadPriority.Normal)}");
        Console.WriteLine(Try(() => Thread.CurrentThread.Priority = (ThreadPriority)9).Split(':')[0]);
        Console.WriteLine(Try(() => WaitHandle.WaitAll([gate, gate])).Split(':')[0]);
        Console.WriteLine(Try(() => WaitHandle.SignalAndWait(new Mutex(), gate)).Split(':')[0]);
        Console.WriteLine(Try(() => Monitor.Exit(gate)));
        Thread.CurrentThread.Interrupt();
        Console.WriteLine(Try(() => Thread.Sleep(0)));
    }

    static void NamedMutexes()
    {
        string name = $"brisk-test-{Guid.NewGuid()}";
        Console.WriteLine($"{Mutex.TryOpenExisting(name, out _)} {Try(() => new Mutex(false, "a/b")).Split(':')[0]}");
        using (var first = new Mutex(true, name, out bool isFirstNew))
        using (var second = new Mutex(true, "Local\\" + name, out bool isSecondNew))
        {
            Console.WriteLine($"{isFirstNew} {isSecondNew} {second.WaitOne(0)}");
            Elsewhere(() => Console.WriteLine($"{second.WaitOne(10)} {Try(second.ReleaseMutex)}"));
            first.ReleaseMutex();
            second.ReleaseMutex();
            Elsewhere(() => Console.WriteLine(second.WaitOne()));
            Console.WriteLine(Try(() => first.WaitOne()));
            first.ReleaseMutex();
        }
        Console.WriteLine(Mutex.TryOpenExisting(name, out _));
    }

    static int Main()
    {
        States();
        NamedMutexes();
        Elsewhere(() => Console.WriteLine(Descend(2000, null)), 256 << 10);
        Console.WriteLine(Descend(100_000, null));

        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("process exit");
        new Thread(() => { while (true) GC.KeepAlive(new byte[100]); }) { IsBackground = true }.Start();
        new Thread(() =>
                   {
                       Thread.Sleep(100);
                       new Thread(() => Console.WriteLine("the last foreground thread")).Start();
                   }).Start();
        return 3;
    }
}
