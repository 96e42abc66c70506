// Two loops that are both versioned, where the second one's limit or array is a value that the first one computes.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    // explain Program.SharedLimit has: loop versioned
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long SharedLimit(int[] a, int[] b, int count)
    {
        int limit = 0, i = 0;
        do limit = (a[i] + i & 7) + count;
        while (++i < count);
        long sum = 0;
        for (int j = 0; j < limit; j++) sum += b[j];
        return sum;
    }

    // explain Program.SharedArray has: loop versioned
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long SharedArray(int[][] rows, int[] picks, int[] target, int count)
    {
        int[] row;
        int i = 0;
        do row = rows[picks[i] & 1];
        while (++i < count);
        for (int j = 0; j < count; j++) target[j] += row[3];
        return target[count - 1];
    }

    static void Main()
    {
        long digest = 0;
        int[] a = new int[40], b = new int[40];
        for (int round = 0; round < 400; round++)
        {
            for (int i = 0; i < 40; i++) (a[i], b[i]) = (i * round, i ^ round);
            int count = round < 300 ? 30 : 25 + round % 20;
            try { digest = digest * 31 + SharedLimit(a, b, count); }
            catch (IndexOutOfRangeException) { digest++; }
            try { digest = digest * 31 + SharedArray([a, b], a, b, count); }
            catch (IndexOutOfRangeException) { digest++; }
        }
        Console.WriteLine(digest);
    }
}
