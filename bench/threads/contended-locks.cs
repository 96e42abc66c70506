// Two and then eight threads fight over a monitor, a Lock and a reader-writer lock.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;

static class Program
{
    static readonly Dictionary<int, long> totals = [];

    static void Count(int key) => totals[key % 512] = totals.GetValueOrDefault(key % 512) + key;

    static void Fight(int threadCount, int steps, Action<int> step)
    {
        Thread[] threads = [.. Enumerable.Range(0, threadCount).Select(_ => new Thread(() =>
        {
            for (int i = 0; i < steps / threadCount; i++) step(i);
        }))];
        foreach (Thread thread in threads) thread.Start();
        foreach (Thread thread in threads) thread.Join();
    }

    static void Main(string[] args)
    {
        int steps = (args.Length > 0 ? int.Parse(args[0]) : 10) * 80_000;
        var gate = new Lock();
        var shared = new ReaderWriterLockSlim();
        foreach (int threadCount in new[] { 2, 8 })
        {
            Fight(threadCount, steps * 2, key => { lock (totals) Count(key); });
            Fight(threadCount, steps, key => { lock (gate) Count(key); });
            Fight(threadCount, steps / 2, key =>
            {
                shared.EnterWriteLock();
                Count(key);
                shared.ExitWriteLock();
            });
        }
        Console.WriteLine($"checksum {totals.Values.Sum()}");
    }
}
