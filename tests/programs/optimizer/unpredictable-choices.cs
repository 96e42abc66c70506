// Branches that become selects: between floats, where every bit of a NaN or a zero must survive, and in searches.
// explain Program.Areas has: bodies
// explain Program.Search has: branch replaced by a select
using System;
using System.Runtime.CompilerServices;

abstract class Shape { public abstract double Area(); }
class Circle(double radius) : Shape { public override double Area() => 3.14 * radius * radius; }
class Box(double width, double height) : Shape { public override double Area() => width * height; }
class Dot : Shape { public override double Area() => -0.0; }

static class Program
{
    static ulong state = 1;
    static int Next(int bound) => (int)((state = state * 6364136223846793005 + 1442695040888963407) >> 33) % bound;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Areas(Shape[] shapes)
    {
        long hash = 0;
        foreach (Shape shape in shapes) hash = hash * 31 + BitConverter.DoubleToInt64Bits(shape.Area());
        return hash;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Choices(double x, double y, float z, int flag)
    {
        double first = x <= y ? x : -y, second = z != 0 ? y : x, third = (flag & 1) != 0 ? x : y;
        float fourth = !(x > y) ? z : 2, fifth = flag > 3 ? z : -z;
        return BitConverter.DoubleToInt64Bits(first) * 3 + BitConverter.DoubleToInt64Bits(second) * 5 + BitConverter.DoubleToInt64Bits(third) * 7 +
            BitConverter.SingleToInt32Bits(fourth) * 11L + BitConverter.SingleToInt32Bits(fifth);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Search(uint[] sorted, uint key)
    {
        int low = 0, high = sorted.Length - 1;
        while (low <= high)
        {
            int middle = (low + high) / 2;
            if (sorted[middle] < key) low = middle + 1;
            else if (sorted[middle] > key) high = middle - 1;
            else return middle;
        }
        return ~low;
    }

    static void Main()
    {
        double[] numbers = [double.NaN, -0.0, 0, 1.5, -2, double.PositiveInfinity, 7, 1e-310];
        var shapes = new Shape[100];
        var sorted = new uint[500];
        for (int n = 0; n < sorted.Length; n++) sorted[n] = (uint)n * 8000000;
        long hash = 0;
        for (int round = 0; round < 3000; round++)
        {
            shapes[round % 100] = Next(3) switch { 0 => new Circle(numbers[Next(8)]), 1 => new Box(numbers[Next(8)], 2), _ => new Dot() };
            if (round >= 100) hash = hash * 33 + Areas(shapes);
            hash = hash * 33 + Choices(numbers[Next(8)], numbers[Next(8)], (float)numbers[Next(8)], Next(8));
            hash = hash * 33 + Search(sorted, (uint)Next(1070) * 4000000);
            if (round % 500 == 499) Console.WriteLine(hash);
        }
    }
}
