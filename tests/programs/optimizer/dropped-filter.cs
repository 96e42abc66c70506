// A try region with nothing to catch is dropped with its filter, and no other block may be taken for that filter.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    static int total, limit = 5;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Sum(int[] values)
    {
        try { total += 3; }
        catch (ArithmeticException) when (limit > 3) { total = 0; }
        for (int i = 0; i < values.Length; i++) total += values[i];
        for (int i = 0; i < values.Length; i++) total = total * 3 + values[i];
        for (int i = 1; i < limit + 12; i++) total = total * 5 ^ values[i];
        for (int i = 2; i < limit + 13; i++) total = total * 7 - values[i];
        return total > limit ? Math.Sign(total) : -2;
    }

    static void Main()
    {
        long digest = 0;
        for (int round = 0; round < 400; round++) digest = digest * 31 + Sum(new int[20 + round % 7]) + total;
        Console.WriteLine(digest);
    }
}
