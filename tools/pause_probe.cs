// The program that pauses.py times. It keeps a table of small trees alive, and serves requests that make short-lived
// garbage and replace some of the trees. Arguments: live megabytes as stock counts them, and millions of requests.
using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Text.Json;

sealed class Item(Item left, Item right, int[] values)
{
    // Seven items of 40 bytes and seven arrays of 56, and a slot of the table.
    public const int StockBytesPerTree = 7 * (40 + 56) + 8;

    public static Item Build(int depth = 2) => new(depth == 0 ? null : Build(depth - 1), depth == 0 ? null : Build(depth - 1), new int[8]);

    public int Weight => values.Length + (left == null ? 0 : left.Weight + right.Weight);
}

static class Program
{
    const int RequestsPerStep = 40, RequestsPerReplacement = 8;
    static Item latest;

    static double Since(long start) => Stopwatch.GetElapsedTime(start).TotalMilliseconds;

    // A pause is a step, some microseconds of work, during which a collection was counted or a millisecond went by.
    static List<double> Serve(Item[] table, long requests)
    {
        var random = new Random(1);
        var pauses = new List<double>();
        for (long served = 0; served < requests; served += RequestsPerStep)
        {
            int collections = GC.CollectionCount(0);
            long start = Stopwatch.GetTimestamp();
            for (int request = 0; request < RequestsPerStep; request++)
            {
                latest = Item.Build();
                if (request % RequestsPerReplacement == 0) table[random.Next(table.Length)] = latest;
            }
            double step = Since(start);
            if (step > 1 || GC.CollectionCount(0) != collections) pauses.Add(step);
        }
        return pauses;
    }

    static void Main(string[] args)
    {
        var table = new Item[(long.Parse(args[0]) << 20) / Item.StockBytesPerTree];
        for (int index = 0; index < table.Length; index++) table[index] = Item.Build();
        int fullBefore = GC.CollectionCount(2);
        long start = Stopwatch.GetTimestamp();
        List<double> pauses = Serve(table, long.Parse(args[1]) * 1_000_000);
        double serving = Since(start);
        int full = GC.CollectionCount(2) - fullBefore;

        GC.Collect();
        start = Stopwatch.GetTimestamp();
        GC.Collect();
        double collecting = Since(start);
        long weight = 0;
        foreach (Item item in table) weight += item.Weight;
        if (weight != table.Length * 56L) throw new InvalidOperationException("the table is damaged");
        long peak = Process.GetCurrentProcess().PeakWorkingSet64 >> 20;
        Console.WriteLine(JsonSerializer.Serialize(new { pauses, serving, full, collecting, peak }));
    }
}
