// Tiny work items, a tree of tasks, and short Parallel.For loops.
using System;
using System.Threading;
using System.Threading.Tasks;

static class Program
{
    static async Task<long> Split(int depth)
    {
        if (depth == 0) return 1;
        Task<long> left = Task.Run(() => Split(depth - 1));
        return await Split(depth - 1) + await left;
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        long checksum = 0;
        for (int round = 0; round < rounds; round++)
        {
            using var finished = new CountdownEvent(60_000);
            for (int item = 0; item < finished.InitialCount; item++) ThreadPool.QueueUserWorkItem(_ => finished.Signal());
            finished.Wait();
            checksum += Split(15).Result;
            for (int loop = 0; loop < 500; loop++) Parallel.For(0, 64, index => Interlocked.Add(ref checksum, index));
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
