// A path that first runs after its method has been optimized, outside any loop, must be optimized too if it gets hot.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

abstract class Shape
{
    public abstract double Area();
}

class Square(double side) : Shape
{
    public override double Area() => side * side;
}

static class Program
{
    static readonly Dictionary<(int, int), long> known = [];

    // explain Program.Handle has: guarded.*Square
    [MethodImpl(NoInlining)]
    static double Handle(int kind, int value, Shape shape) => kind == 0 ? value : value * 3 + shape.Area() - value / 7;

    // explain Program.Seldom has: deoptimizes now and then
    // explain Program.Seldom lacks: guarded
    [MethodImpl(NoInlining)]
    static double Seldom(int kind, int value, Shape shape) => kind == 0 ? value : value * 3 + shape.Area() - value / 7;

    // It gets hot on its first way down, while the table is still empty.
    static long Paths(int across, int down)
    {
        if (across == 0 || down == 0) return 1;
        if (known.TryGetValue((across, down), out long count)) return count;
        return known[(across, down)] = (Paths(across - 1, down) + Paths(across, down - 1)) % 1_000_000_007;
    }

    static void Main()
    {
        var square = new Square(1.5);
        double total = 0;
        for (int index = 0; index < 2000; index++) total += Handle(0, index, square) + Seldom(0, index, square);
        for (int index = 0; index < 2000; index++) total += Seldom(1, index, square);
        for (int index = 0; index < 50_000; index++) total += Handle(1, index, square);
        Console.WriteLine(total);
        Console.WriteLine(Paths(300, 100));
    }
}
