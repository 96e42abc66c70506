// Hundreds of methods are called a thousand times, and then one more is called much more often.
using System;
using System.Runtime.CompilerServices;

struct Left<T>;

struct Right<T>;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Count<T>(int depth) => depth == 0 ? 1 : Count<Left<T>>(depth - 1) + Count<Right<T>>(depth - 1);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Busy(int value) => value % 7;

    static void Main()
    {
        long total = 0;
        for (int round = 0; round < 1000; round++)
            total += Count<int>(7);
        for (int value = 0; value < 700_000; value++)
            total += Busy(value);
        Console.WriteLine(total == 128_000 + 2_100_000);
    }
}
