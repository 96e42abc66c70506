// test: csc -debug:portable
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

interface IShape { double Area(); }
sealed class Circle(double radius) : IShape
{
    public double Area() => Math.PI * radius * radius;
}
sealed class Square(double side) : IShape
{
    public double Area() => side * side;
}
interface ISlow { int Step(int value); }
sealed class Slow<T> : ISlow
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public int Step(int value) => value + 1;
}

static class Shapes
{
    static object kept;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Hot(List<IShape> shapes, int[] order)
    {
        double sum = 0;
        for (int i = 0; i < order.Length; i++)
        {
            sum += shapes[order[i]].Area(); // </script><img src=x onerror="document.title='broken'"> é
        }
        kept = new int[] { order[order[0]] };
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Lukewarm(ISlow slow, int value) => slow.Step(value);

    static void Main(string[] arguments)
    {
        var shapes = new List<IShape> { new Circle(1), new Circle(2), new Circle(3), new Square(2) };
        ISlow[] slow = [new Slow<int>(), new Slow<long>(), new Slow<byte>(), new Slow<char>(), new Slow<bool>(), new Slow<float>()];
        int steps = 0;
        for (int round = 0; round < 3000; round++)
            steps = Lukewarm(slow[round % slow.Length], steps);
        var order = new int[400];
        for (int i = 0; i < order.Length; i++)
            order[i] = i % shapes.Count;
        double total = 0;
        for (int round = 0; round < 60000; round++)
            total += Hot(shapes, order);
        shapes[0] = new Triangle();
        total += Hot(shapes, order);
        Console.WriteLine($"{steps} {total > 0}");
    }
}

sealed class Triangle : IShape
{
    public double Area() => 0.5;
}
