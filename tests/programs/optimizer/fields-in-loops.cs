// Fields that loops keep in registers, and chains of iterators that become one loop. Whatever else can see a field, be
// it a rare call, a handler, an alias or a holder, must find what the program last wrote.
// explain Program.Chain has: allocation removed.*<Count>
// explain Program.Chain has: allocation removed.*<Filter>
// explain Program.Chain has: allocation removed.*<Map>
// explain Program.Chain has: allocation removed.*<Take>
// explain Program.Chain has: try region entered later
// explain Program.Chain has: handler specialized
// explain Program.ChainThatThrows has: allocation removed.*<Map>
// explain Program.OwnLambda has: guarded: .*<OwnLambda>.*100%
// explain Reader.Sum has: load removed: the value is known: position
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

class Reader(int[] data)
{
    public int position, refills;

    [MethodImpl(MethodImplOptions.NoInlining)]
    void Refill() { position = refills++ % 7; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public long Sum(int count)
    {
        long sum = 0;
        for (int n = 0; n < count; n++)
        {
            if (position == data.Length) Refill();
            sum += data[position++];
        }
        return sum;
    }
}

class Cell { public int Value; public byte Small; public Cell Next; }

static class Program
{
    static int disposals, steps;
    static Cell published;

    static IEnumerable<int> Count(int count) { for (int n = 0; n < count; n++) yield return n; }
    static IEnumerable<T> Filter<T>(IEnumerable<T> source, Func<T, bool> keeps) { foreach (T item in source) if (keeps(item)) yield return item; }
    static IEnumerable<U> Map<T, U>(IEnumerable<T> source, Func<T, U> change) { foreach (T item in source) yield return change(item); }

    static IEnumerable<T> Take<T>(IEnumerable<T> source, int count)
    {
        foreach (T item in source)
        {
            if (count-- == 0) yield break;
            yield return item;
        }
    }

    static IEnumerable<int> Guarded(int[] data, int count)
    {
        try { for (int n = 0; n < count; n++) { steps++; yield return data[n]; } }
        finally { disposals++; }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Chain(int count, int taken)
    {
        long sum = 0;
        foreach (long value in Take(Map(Filter(Count(count), n => n % 3 != 0), n => (long)n * n), taken)) sum += value;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long OwnLambda(int count)
    {
        long sum = 0;
        foreach (int value in Filter(Count(count), n => (n & 4) == 0)) sum += value;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long ChainThatThrows(int[] data, int count)
    {
        long sum = 0;
        foreach (int value in Map(Map(Guarded(data, count), n => 1000 / n), n => checked(n * 2200000))) sum += value;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long ChainPerIteration(List<int> list, int[] divisors)
    {
        long sum = 0;
        foreach (int divisor in divisors)
        {
            try { foreach (int value in Map(Filter(list, n => n > 1), n => n + 1)) sum += value / divisor; }
            catch (DivideByZeroException) { sum--; }
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Aliased(Cell one, Cell other, int count)
    {
        for (int n = 0; n < count; n++)
        {
            one.Value += one.Small += 77;
            if (n % 32 == 31) other.Value ^= 5;
        }
        return one.Value;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Bump() { if (published != null) published.Next.Value += 1000; }

    // The inner cell is reachable only through the outer one, until that is published or read in a way that varies.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Held(int count, int publishAt, Cell stranger)
    {
        Cell inner = new(), outer = new() { Next = inner };
        published = null;
        for (int n = 0; n < count; n++)
        {
            inner.Value++;
            Bump();
            if (n == publishAt) published = outer;
        }
        Cell second = new(), holder = new() { Next = stranger };
        for (int n = 0; n < count; n++)
        {
            second.Value += 3;
            holder.Next.Value *= 3;
            second.Small += (byte)second.Value;
            holder.Next = n == publishAt ? second : stranger;
        }
        return inner.Value + second.Value + second.Small;
    }

    // The field is read only where the object is there, so it may not be loaded before the loop.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Absent(object value, int count)
    {
        int sum = 0;
        for (int n = 0; n < count; n++) sum += value is Cell cell ? cell.Value++ : 1;
        return sum;
    }

    static string Outcome(Func<long> work)
    {
        try { return work().ToString(); }
        catch (Exception error) { return error.GetType().Name; }
    }

    static void Main()
    {
        int[] data = new int[40];
        for (int n = 0; n < data.Length; n++) data[n] = n + 2;
        var reader = new Reader(data);
        var list = new List<int>(data);
        long sum = 0;
        for (int round = 0; round < 1500; round++)
        {
            sum += Chain(60, round % 50) + OwnLambda(20) + ChainThatThrows(data, 40) + ChainPerIteration(list, [1, 2, 3]);
            sum += reader.Sum(100) + Aliased(new Cell(), new Cell(), 100) + Held(50, round % 100 == 0 ? 20 : -1, new Cell());
            sum += Absent(new Cell(), 30);
        }
        Console.WriteLine($"{sum} {reader.position} {reader.refills} {disposals} {steps}");
        Console.WriteLine($"{Chain(0, 5)} {Chain(1000, 0)} {Chain(1000, 9999)}");
        foreach (int[] faulty in new[] { [5, 0, 5], [5, 5], [5, 5, 1], (int[])null })
            Console.WriteLine($"{Outcome(() => ChainThatThrows(faulty, 3))} {disposals} {steps}");
        Console.WriteLine($"{ChainPerIteration(list, [4, 0, 0, 7])} {Outcome(() => ChainPerIteration(null, [1]))}");
        var shared = new Cell();
        Console.WriteLine($"{Aliased(shared, shared, 100)} {Outcome(() => Aliased(shared, null, 100))} {shared.Value} {shared.Small}");
        Console.WriteLine($"{Held(50, 0, shared)} {Held(50, 49, shared)} {shared.Value} {Absent(null, 9)} {Absent("", 9)}");
    }
}
