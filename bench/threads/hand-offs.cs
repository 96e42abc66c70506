// Two threads take turns through Monitor.Wait, through events, and through a bounded BlockingCollection.
using System;
using System.Collections.Concurrent;
using System.Threading;

static class Program
{
    static void Both(Action<int> side)
    {
        var other = new Thread(() => side(1));
        other.Start();
        side(0);
        other.Join();
    }

    static void Main(string[] args)
    {
        int turns = (args.Length > 0 ? int.Parse(args[0]) : 10) * 500;
        long checksum = 0;
        var gate = new object();
        int whose = 0;
        Both(side =>
        {
            for (int turn = 0; turn < turns; turn++)
            {
                lock (gate)
                {
                    while (whose != side) Monitor.Wait(gate);
                    checksum = checksum * 31 + side;
                    whose = 1 - side;
                    Monitor.Pulse(gate);
                }
            }
        });
        AutoResetEvent[] events = [new(true), new(false)];
        Both(side =>
        {
            for (int turn = 0; turn < turns; turn++)
            {
                events[side].WaitOne();
                checksum = checksum * 31 + turn;
                events[1 - side].Set();
            }
        });
        var queue = new BlockingCollection<int>(16);
        Both(side =>
        {
            for (int item = 0; item < turns * 40; item++)
            {
                if (side == 0) queue.Add(item);
                else checksum = checksum * 31 + queue.Take();
            }
        });
        Console.WriteLine($"checksum {checksum}");
    }
}
