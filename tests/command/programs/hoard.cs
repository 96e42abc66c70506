using System;
using System.Collections.Generic;
using System.Threading;

sealed class Kept { public long First, Second; }
sealed class Dropped { }
sealed class Door { }
sealed class Bell { }
sealed class Latch { }

static class Hoard
{
    static readonly List<Kept> kept = [];
    static readonly Door door = new();
    static readonly Bell bell = new();
    static readonly Latch latch = new();
    static Dropped dropped;

    static void Park(ThreadStart work)
    {
        var thread = new Thread(work) { IsBackground = true };
        thread.Start();
        while ((thread.ThreadState & ThreadState.WaitSleepJoin) == 0)
            Thread.Sleep(1);
    }

    static void Fill()
    {
        for (int index = 0; index < 50000; index++)
        {
            kept.Add(new Kept());
            dropped = new Dropped();
        }
        dropped = null;
    }

    static void Main(string[] arguments)
    {
        // A thread of its own leaves no stale word on a stack.
        var filler = new Thread(Fill);
        filler.Start();
        filler.Join();
        Monitor.Enter(door);
        Monitor.Enter(door);
        Monitor.Enter(latch);
        Park(() => Monitor.Enter(door));
        Park(() => { lock (bell) Monitor.Wait(bell); });
        if (arguments.Length != 0)
        {
            Console.WriteLine("stuck");
            Thread.Sleep(Timeout.Infinite);
        }
    }
}
