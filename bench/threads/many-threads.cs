// A hundred threads for each round are alive at once, and are woken in turn while the main thread allocates.
using System;
using System.Linq;
using System.Threading;

static class Program
{
    static void Main(string[] args)
    {
        int count = (args.Length > 0 ? int.Parse(args[0]) : 10) * 100;
        long checksum = 0;
        var done = new SemaphoreSlim(0);
        AutoResetEvent[] turns = [.. Enumerable.Range(0, count).Select(_ => new AutoResetEvent(false))];
        Thread[] threads = [.. Enumerable.Range(0, count).Select(id => new Thread(() =>
        {
            for (int turn = 0; turn < 5; turn++)
            {
                turns[id].WaitOne();
                Interlocked.Add(ref checksum, $"{id} {turn}".Length);
                done.Release();
            }
        }))];
        foreach (Thread thread in threads) thread.Start();
        for (int turn = 0; turn < 5; turn++)
        {
            foreach (AutoResetEvent next in turns) next.Set();
            for (int i = 0; i < count; i++) done.Wait();
            for (int i = 0; i < count * 400; i++) GC.KeepAlive(new byte[100]);
        }
        foreach (Thread thread in threads) thread.Join();
        Console.WriteLine($"checksum {checksum}");
    }
}
