// The usual pattern: drop an object in a method that returns, collect once, wait for finalizers, and it is gone.
// Stacks are scanned conservatively, and zeroing every optimized frame would slow short calls down. So one starts clean only
// if its profile shows that it runs long. The five loop trips of stress-tier cannot show that of BuildTable, whose slots
// then keep the table of the call before until they are written.
// test: skip stress-tier
// Which words are stale depends on when each method is optimized.
// test: options --stress=foreground
// test: expects-deaths
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.ConstrainedExecution;
using System.Threading.Tasks;

class Ordinary(List<string> log)
{
    ~Ordinary() { lock (log) log.Add("ordinary"); }
}

class Critical(List<string> log) : CriticalFinalizerObject
{
    ~Critical() { lock (log) log.Add("critical"); }
}

static class Program
{
    static object held;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Make(Func<object> make) => new(make());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference MakeDeep(int depth, object passed) => depth == 0 ? new(passed) : MakeDeep(depth - 1, passed);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference MakeDeep() => MakeDeep(20, new int[3]);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference MakeAndThrow()
    {
        try
        {
            throw new InvalidOperationException();
        }
        catch (Exception exception)
        {
            return new(exception);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Hold() => new(held = new object());

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void MakeFinalizable(List<string> log)
    {
        new Critical(log);
        new Ordinary(log);
    }

    static bool IsGone(WeakReference weak, int generation = 2)
    {
        GC.Collect(generation);
        GC.WaitForPendingFinalizers();
        return !weak.IsAlive;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference Use(Action<object> use)
    {
        var used = new List<int> { 1, 2, 3 };
        use(used);
        return new(used);
    }

    // Called again at the same depth, it must not hold on to the table of the call before.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static WeakReference BuildTable(WeakReference earlier, ref int freed)
    {
        var table = new Dictionary<string, List<int>>();
        for (int index = 0; index < 30_000; index++)
        {
            string key = "k" + index % 500;
            if (!table.TryGetValue(key, out List<int> values)) table[key] = values = [];
            values.Add(index);
            if (index == 29_000 && earlier != null && IsGone(earlier)) freed++;
        }
        foreach (var (key, values) in table) values.Add(key.GetHashCode() + values[^1]);
        return new(table);
    }

    static void Main()
    {
        // Often enough for the methods to be optimized on the way.
        var gone = new int[9];
        for (int round = 0; round < 60; round++)
        {
            WeakReference weak = Make(() => new object());
            GC.Collect();
            gone[0] += weak.IsAlive ? 0 : 1;
            gone[1] += IsGone(Make(() => new byte[200_000])) ? 1 : 0;
            gone[2] += IsGone(Make(() => new string('x', 5))) ? 1 : 0;
            gone[3] += IsGone(MakeDeep()) ? 1 : 0;
            gone[4] += IsGone(MakeAndThrow()) ? 1 : 0;
            gone[5] += IsGone(Use(used => { lock (used) used.GetHashCode(); })) ? 1 : 0;
            gone[6] += IsGone(Use(used => string.Join(",", ((List<int>)used).Select(item => item * 2)))) ? 1 : 0;
            gone[7] += IsGone(Use(used => Task.FromResult(used).Wait())) ? 1 : 0;
            weak = Hold();
            bool stayed = !IsGone(weak) && !IsGone(weak);
            held = null;
            gone[8] += stayed && IsGone(weak) ? 1 : 0;
        }
        Console.WriteLine(string.Join(" ", gone));

        WeakReference table = null;
        int freed = 0;
        for (int round = 0; round < 8; round++) table = BuildTable(table, ref freed);
        Console.WriteLine(freed);

        var log = new List<string>();
        MakeFinalizable(log);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        Console.WriteLine(string.Join(" ", log));
    }
}
