// Two shapes of code that run for long in one call. The argument picks one.
using System;
using System.Collections.Generic;
using System.Linq;

static class Program
{
    // The header of the `for` is the test of the `while`, whose body lies before it.
    static int Peaks(int[] heights, int[] stack)
    {
        int depth = 0, popped = 0;
        for (int index = 0; index < heights.Length; index++)
        {
            while (depth > 0 && stack[depth - 1] < heights[index]) { depth--; popped++; }
            stack[depth++] = heights[index];
        }
        return popped;
    }

    static readonly List<WeakReference> tables = [];
    static int mostAlive;

    // Its frames hold the table in slots that are written only after the first call in them has returned.
    static long Paths(Dictionary<(int, int), long> known, int across, int down)
    {
        if (across == 0 || down == 0) return 1;
        if (known.TryGetValue((across, down), out long count)) return count;
        if (across == 1 && down == 1) CountAlive();
        long sum = Paths(known, across - 1, down) + Paths(known, across, down - 1) + Paths(known, across / 2, down / 2);
        return known[(across, down)] = sum % 1_000_000_007;
    }

    static void CountAlive()
    {
        GC.Collect();
        mostAlive = Math.Max(mostAlive, tables.Count(table => table.IsAlive));
    }

    static void Main(string[] args)
    {
        if (args[0] == "loop")
        {
            int[] heights = [.. Enumerable.Range(0, 200_000).Select(index => index % 50 == 49 ? 1 : -index)];
            for (int index = 0; index < 2000; index++) heights[index] = -index;
            Console.WriteLine(Peaks(heights, new int[heights.Length]));
            return;
        }
        for (int round = 0; round < 30; round++)
        {
            var known = new Dictionary<(int, int), long>();
            tables.Add(new WeakReference(known));
            Paths(known, 400 - 12 * round, 40);
        }
        Console.WriteLine(mostAlive);
    }
}
