// A hard limit makes allocation throw and leaves the program able to go on; generations, no-GC regions and interning.
// Stress collects between the lines that count collections.
// test: skip stress-gc
// test: skip stress-deopt-gc
using System;
using System.Collections.Generic;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Threading;

static class Program
{
    const long Limit = 96 << 20;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Fill(int size)
    {
        var kept = new LinkedList<byte[]>();
        try
        {
            while ((long)kept.Count * size < 2 * Limit) kept.AddLast(new byte[size]);
            return "no limit";
        }
        catch (OutOfMemoryException)
        {
            long bytes = (long)kept.Count * size;
            kept.Clear();
            // How much of the limit dotnet can use varies from run to run; test_heap.c has brisk's lower bound.
            return $"refused within the limit: {bytes <= Limit}";
        }
    }

    static string Try(Action action)
    {
        try
        {
            action();
            return "done";
        }
        catch (Exception exception)
        {
            return exception.GetType().Name;
        }
    }

    static void Main()
    {
        GC.Collect();
        var aging = new object();
        for (int i = 0; i < 4; i++)
        {
            Console.Write($"{GC.GetGeneration(aging)} ");
            GC.Collect();
        }
        Console.WriteLine(GC.GetGeneration(GC.AllocateArray<byte>(10, pinned: true)));

        Console.WriteLine($"{GC.TryStartNoGCRegion(30 << 20)} {GCSettings.LatencyMode}");
        int count = GC.CollectionCount(0);
        for (int i = 0; i < 20_000; i++) GC.KeepAlive(new byte[i % 1000 == 0 ? 100_000 : 1000]);
        Console.WriteLine($"{GC.CollectionCount(0) - count} {Try(GC.EndNoGCRegion)} {Try(GC.EndNoGCRegion)} {GCSettings.LatencyMode}");
        GC.TryStartNoGCRegion(1 << 20);
        GC.Collect();
        Console.WriteLine($"{Try(GC.EndNoGCRegion)} {GC.GetTotalPauseDuration() > TimeSpan.Zero} {GC.GetConfigurationVariables()["ServerGC"]}");

        using var alarm = new ManualResetEventSlim();
        Console.Write($"{Try(() => GC.RegisterNoGCRegionCallback(1 << 20, alarm.Set))} ");
        GC.TryStartNoGCRegion(20 << 20);
        Console.Write($"{Try(() => GC.RegisterNoGCRegionCallback(8 << 20, alarm.Set))} {Try(() => GC.RegisterNoGCRegionCallback(9 << 20, alarm.Set))} {alarm.IsSet} ");
        for (int i = 0; i < 12_000; i++) GC.KeepAlive(new byte[1000]);
        Console.WriteLine($"{alarm.Wait(60_000)} {Try(GC.EndNoGCRegion)}");

        string made = new string('q', 3) + count * 0;
        Console.WriteLine($"{string.IsInterned(made) == null} {ReferenceEquals(string.Intern(made), made)}");
        GC.Collect();
        Console.WriteLine($"{ReferenceEquals(string.Intern(new string('q', 3) + 0), made)}");

        AppContext.SetData("GCHeapHardLimit", (ulong)Limit);
        GC.RefreshMemoryLimit();
        Console.WriteLine($"{GC.GetGCMemoryInfo().TotalAvailableMemoryBytes} {Try(() => GC.KeepAlive(new byte[2 * Limit]))}");
        foreach (int size in new[] { 1000, 1_000_000, 30_000 }) Console.WriteLine(Fill(size));
    }
}
