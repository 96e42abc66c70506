// A store that is made without its branch has the index -1 when the test fails. No later access may build on that.
// explain Program.Mark has: store made without a branch
using System;
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Mark(int[] keys, int[] marks, int[] weights)
    {
        int count = 0, sum = 0;
        for (int i = 0; i < keys.Length; i++)
        {
            int key = keys[i];
            if (key > 0) { marks[key - 1] = i; count++; }
            sum += weights[key];
        }
        return sum + count;
    }

    static void Main()
    {
        var random = new Random(1);
        var keys = new int[1000];
        for (int i = 0; i < keys.Length; i++)
            keys[i] = random.Next(3);
        long total = 0;
        for (int round = 0; round < 3000; round++)
            total += Mark(keys, new int[3], [1, 20, 300]);
        Console.WriteLine(total);
    }
}
