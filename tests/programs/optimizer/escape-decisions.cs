// Objects that vanish, and why others stay.
// explain Program.Records has: allocation removed: .*Point
// explain Program.Records lacks: allocation kept
// explain Program.Tuples has: allocation removed: .*Tuple
// explain Program.SmallArray has: allocation removed: .*(int|Int32)\[\]
// explain Program.Closure has: allocation removed: .*Func
// explain Program.Closure has: allocation removed: .*DisplayClass
// explain Program.Closure lacks: allocation kept
// explain Program.Enumerable has: box removed: .*Enumerator
// explain Program.Enumerable lacks: allocation kept|call kept
// explain Program.LongEnumerable has: box removed: .*Enumerator
// explain Program.Iterator has: allocation removed: .*<Squares>
// explain Program.Iterator lacks: not inlined: .*MoveNext
// explain Program.Query has: inlined: .*<Query>b__
// explain Program.Query has: allocation removed: .*ArrayWhereSelectIterator
// explain Program.Query lacks: allocation kept: .*Iterator|call kept
// explain Program.Locked has: lock removed
// explain Program.Locked lacks: allocation kept
// explain Program.RarelyKept has: allocation delayed
// explain Program.Kept has: allocation kept: the object is stored in memory: Point, in kept
// explain Program.Passed has: allocation kept: the object is passed to a call: Point, to Program.Opaque
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

record Point(int X, int Y)
{
    public Point Moved(int by) => this with { X = X + by };
}

class Counter
{
    int count;
    public int Next() { lock (this) return ++count; }
}

static class Program
{
    const MethodImplOptions Alone = MethodImplOptions.NoInlining;
    static Point kept;

    [MethodImpl(Alone)] static int Opaque(Point point) => point.Y;
    [MethodImpl(Alone)] static int Passed(int value) => Opaque(new Point(value, 2));
    [MethodImpl(Alone)] static void Kept(int value) => kept = new Point(value, 1);
    [MethodImpl(Alone)] static int Tuples(int value) => Tuple.Create(value, 3) is var pair ? pair.Item1 * pair.Item2 : 0;
    [MethodImpl(Alone)] static int SmallArray(int value) => new[] { value, value + 1, value * 2 }[value % 3];

    static int Apply(Func<int, int> function, int value) => function(function(value));

    static IEnumerable<int> Squares(int count)
    {
        for (int root = 0; root < count; root++) yield return root * root;
    }

    [MethodImpl(Alone)]
    static int Records(int count)
    {
        var point = new Point(0, 1);
        for (int step = 0; step < count; step++) point = point.Moved(step);
        return point.X + point.Y;
    }

    [MethodImpl(Alone)]
    static int Closure(int offset) => Apply(value => value + offset, 1);

    [MethodImpl(Alone)]
    static int Enumerable(IEnumerable<int> values)
    {
        int sum = 0;
        foreach (int value in values) sum += value;
        return sum;
    }

    [MethodImpl(Alone)]
    static int LongEnumerable(IEnumerable<int> values)
    {
        int sum = 0;
        foreach (int value in values) sum ^= value;
        return sum;
    }

    [MethodImpl(Alone)]
    static int Iterator(int count)
    {
        int sum = 0;
        foreach (int square in Squares(count)) sum += square;
        return sum;
    }

    [MethodImpl(Alone)]
    static int Query(int[] values)
    {
        int sum = 0;
        foreach (int value in values.Where(value => value % 2 == 0).Select(value => value * 3)) sum += value;
        return sum;
    }

    [MethodImpl(Alone)]
    static int Locked()
    {
        var counter = new Counter();
        return counter.Next() + counter.Next();
    }

    [MethodImpl(Alone)]
    static int Unbalanced(bool enters)
    {
        var gate = new object();
        if (enters) Monitor.Enter(gate);
        try { Monitor.Exit(gate); return 1; }
        catch (SynchronizationLockException error) { return error.Message.Length; }
    }

    [MethodImpl(Alone)]
    static int RarelyKept(int value)
    {
        var point = new Point(value, 5);
        if (value % 50 != 0) return point.X;
        kept = point;
        return 0;
    }

    static void Main()
    {
        var list = new List<int> { 1, 2, 3, 4 };
        int[] array = [1, 2, 3, 4];
        long total = 0;
        for (int turn = 0; turn < 900; turn++)
        {
            total += Records(4) + Tuples(turn) + SmallArray(turn) + Closure(turn) + Enumerable(list) + Iterator(4);
            total += Query(array) + Locked() + Unbalanced(turn % 20 != 0) + RarelyKept(turn) + Passed(turn);
            total += kept.Y;
            Kept(turn);
        }
        var many = new List<int>(new int[5000]) { 7 };
        for (int turn = 0; turn < 20; turn++) total += LongEnumerable(many);
        Console.WriteLine($"{total} {kept} {Query([])}");
    }
}
