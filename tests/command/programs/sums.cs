// A hot loop with a call in it, and one of each construct that a listing has to show.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

namespace Samples;

static class Sums
{
    static int Twice(int value) => value * 2;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Total(int[] values)
    {
        int total = 0;
        for (int i = 0; i < values.Length; i++) total += Twice(values[i]);
        return total;
    }

    static string Describe<T>(List<T> items, ref int[,] grid)
    {
        try { return items[0] + "\t\"é\""; }
        catch (ArgumentException) { return null; }
    }

    static void Main(string[] args) => Console.WriteLine(Total([1, 2, 3]) + args.Length);
}
