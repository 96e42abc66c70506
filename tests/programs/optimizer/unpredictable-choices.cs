// Branches that become selects: between floats, where every bit of a NaN or a zero must survive; in searches, switches
// and compound tests; and round stores, which must not happen, or throw, where the program would not.
// explain Program.Weights has: switch replaced by a table
// explain Program.Steps has: switch replaced by a table
// explain Program.Compound has: two tests made at once
// explain Program.Keep has: store made without a branch
// explain Program.Descend has: branch replaced by a select
// explain Program.Areas has: bodies
// explain Program.Areas has: floats selected without a branch
// explain Program.Search has: tests reordered
// explain Program.Search has: branch replaced by a select
using System;
using System.Runtime.CompilerServices;

abstract class Shape { public abstract double Area(); }
class Circle(double radius) : Shape { public override double Area() => 3.14 * radius * radius; }
class Box(double width, double height) : Shape { public override double Area() => width * height; }
class Dot : Shape { public override double Area() => -0.0; }

class Tree { public int Key; public Tree Left, Right; }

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

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Weights(int[] values)
    {
        double sum = 0;
        foreach (int value in values)
        {
            sum += value switch { 0 => 3, 1 => -17, 2 or 3 => 1L << 40, 5 => 2, 6 => 8, _ => 9 };
            sum += (value & 3) switch { 0 => 0.5f, 1 => -0f, 2 => 7f, 3 => 1.25f, _ => throw new InvalidOperationException() };
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Steps(int[] values)
    {
        int total = 1;
        foreach (int value in values)
        {
            switch (value % 4)
            {
                case 0: total += value; break;
                case 1: total *= 3; break;
                case 2: total ^= 77; break;
                case 3: total -= 5; break;
                default: Console.WriteLine("negative"); break;
            }
        }
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Compound(int[] values)
    {
        int count = 0;
        foreach (int value in values) if (value > 3 && (value & 1) == 0 || value % 3 == 0) count++;
        return count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Keep(int[] values, int[] kept)
    {
        int count = 0;
        foreach (int value in values) if (value > 3) kept[count++] = value;
        return count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Descend(Tree tree, int key)
    {
        int depth = 0;
        for (; tree != null && tree.Key != key; depth++) tree = key < tree.Key ? tree.Left : tree.Right;
        return depth;
    }

    static Tree Build(int low, int high) =>
        low > high ? null : new Tree { Key = low + high, Left = Build(low, (low + high) / 2 - 1), Right = Build((low + high) / 2 + 1, high) };

    static void Main()
    {
        double[] numbers = [double.NaN, -0.0, 0, 1.5, -2, double.PositiveInfinity, 7, 1e-310];
        var shapes = new Shape[100];
        var sorted = new uint[500];
        for (int n = 0; n < sorted.Length; n++) sorted[n] = (uint)n * 8000000;
        Tree tree = Build(0, 300);
        long hash = 0;
        for (int round = 0; round < 3000; round++)
        {
            shapes[round % 100] = Next(3) switch { 0 => new Circle(numbers[Next(8)]), 1 => new Box(numbers[Next(8)], 2), _ => new Dot() };
            if (round >= 100) hash = hash * 33 + Areas(shapes);
            hash = hash * 33 + Choices(numbers[Next(8)], numbers[Next(8)], (float)numbers[Next(8)], Next(8));
            hash = hash * 33 + Search(sorted, (uint)Next(1070) * 4000000);
            int[] values = new int[40], kept = new int[round < 2000 ? 40 : 15 + round % 10];
            for (int n = 0; n < values.Length; n++) values[n] = round % 1000 == 999 && n == 7 ? int.MinValue + 1 : Next(8);
            hash = hash * 33 + (long)(Weights(values) * 4) + Steps(values) + Compound(values) * 1000 + Descend(tree, Next(600));
            try { hash += Keep(values, kept); }
            catch (IndexOutOfRangeException) { hash ^= 1; }
            foreach (int value in kept) hash = hash * 3 + value;
            if (round % 500 == 499) Console.WriteLine(hash);
        }
    }
}
