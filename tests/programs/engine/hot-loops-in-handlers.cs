// Loops get hot inside try blocks, catches and finallys, and then throw: each handler must run once, with current locals.
using System;

static class Program
{
    static long InsideTry(int[] values)
    {
        long sum = 0;
        int index = 0, finallies = 0;
        try
        {
            try
            {
                for (; ; index++) sum += values[index];
            }
            finally { finallies++; sum += index; }
        }
        catch (IndexOutOfRangeException) when (index == values.Length)
        {
            for (int i = 0; i < 300_000; i++) sum += i & index;
        }
        return sum * 10 + finallies;
    }

    static long AroundTry()
    {
        long sum = 0;
        for (int i = 0; i < 400_000; i++)
        {
            try { sum += 1000 / (i % 50_000); }
            catch (DivideByZeroException) { sum += i; }
            finally { sum ^= 1; }
        }
        return sum;
    }

    static long total;

    static void InsideFinally()
    {
        try { throw new InvalidOperationException("passes through"); }
        finally
        {
            for (int i = 0; i < 500_000; i++) total += i % 7;
        }
    }

    static void Main()
    {
        var values = new int[500_000];
        for (int i = 0; i < values.Length; i++) values[i] = i % 100;
        for (int round = 0; round < 3; round++)
        {
            Console.WriteLine($"{InsideTry(values)} {AroundTry()}");
            try { InsideFinally(); }
            catch (InvalidOperationException error) { Console.WriteLine($"{error.Message} {total}"); }
        }
    }
}
