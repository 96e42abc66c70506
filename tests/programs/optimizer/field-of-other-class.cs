// Merged guards read Large.First from a Small too. That must not pass as a sign that the object has Large.Last.
// explain Program.Sum has: the bodies are tiny
// explain Program.Sum lacks: its sides are tiny
using System;
using System.Runtime.CompilerServices;

abstract class Shape { public abstract long Measure(); }
sealed class Small : Shape { public long Only = 2; public override long Measure() => Only * 3; }
sealed class Large : Shape { public long First = 5, Second = 6, Third = 7, Last = 8; public override long Measure() => First + 1; }

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Sum(Shape[] shapes, bool[] isWanted)
    {
        long sum = 0;
        for (int i = 0; i < shapes.Length; i++)
        {
            Shape shape = shapes[i];
            bool wants = isWanted[i];
            sum += shape.Measure();
            if (wants)
                sum ^= Unsafe.As<Large>(shape).Last;
        }
        return sum;
    }

    static void Main()
    {
        var random = new Random(1);
        var shapes = new Shape[500];
        var isWanted = new bool[500];
        for (int i = 0; i < shapes.Length; i++)
        {
            shapes[i] = random.Next(2) == 0 ? new Small() : new Large();
            isWanted[i] = shapes[i] is Large && random.Next(4) != 0;
        }
        long total = 0;
        for (int round = 0; round < 3000; round++)
            total += Sum(shapes, isWanted);
        Console.WriteLine(total);
    }
}
