// Loops with 64-bit counters, sums in fields, narrowing and division, which are vectorized, on the edges of each type.
// explain Program.Quotients has: loop vectorized
// explain Program.ToIntegers has: loop vectorized
// explain Program.Shifts has: loop vectorized
// explain Program.Shifts lacks: not vectorized
// explain Program.Extremes has: loop vectorized
// explain Program.LongIndex has: loop vectorized
// explain Program.Pointers has: loop vectorized
// explain Program.Scale has: store moved below the loop.*_version
// explain Program.SumForHandler has: loop vectorized
// explain Totals.Add has: loop vectorized
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

class Totals
{
    public long Sum;
    public int Largest;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Add(int[] values, int count)
    {
        for (int n = 0; n < count; n++) { Sum += values[n]; Largest = Math.Max(Largest, values[n]); }
    }
}

static unsafe class Program
{
    const int Count = 83;
    static readonly int[] ints = new int[Count], results = new int[Count];
    static readonly long[] longs = new long[Count], wideResults = new long[Count];
    static readonly double[] doubles = new double[Count];
    static readonly float[] floats = new float[Count];
    static ulong hash, state = 1;

    static ulong Next() => (state = state * 6364136223846793005 + 1442695040888963407) ^ state >> 29;
    static void Note(long value) => hash = (hash ^ (ulong)value) * 0x100000001B3 + (hash >> 40);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Quotients(int[] from, int[] to, int divisor) { for (int n = 0; n < from.Length; n++) to[n] = from[n] / divisor * 3 + from[n] % divisor + (int)((uint)from[n] / (uint)divisor); }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ToIntegers(double[] from, int[] to, float[] narrow)
    {
        int positive = 0;
        for (int n = 0; n < from.Length; n++)
        {
            to[n] = (int)from[n] ^ (int)Math.Round(from[n]) * 3 ^ (int)Math.Floor(from[n] / 4) * 5;
            narrow[n] = (float)from[n];
            positive += from[n] > 0 ? 1 : 0;
        }
        return positive;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Shifts(long[] wide, int[] counts, long[] to, int[] narrow, int count)
    {
        for (int n = 0; n < wide.Length; n++) to[n] = wide[n] >> 7 ^ wide[n] << counts[n] ^ wide[n] >>> count;
        for (int n = 0; n < wide.Length; n++) narrow[n] = (int)wide[n] >> counts[n] ^ counts[n] << count;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Extremes(long[] values)
    {
        long largest = -5;
        ulong smallest = ulong.MaxValue;
        foreach (long value in values) { largest = Math.Max(largest, value); smallest = Math.Min((ulong)value, smallest); }
        return largest * 3 + (long)smallest;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void LongIndex(int[] from, int[] to, long start, long end) { for (long n = start; n < end; n++) to[n] = from[n] + (int)n; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Pointers(int* start, int* end)
    {
        long sum = 0;
        for (int* at = start; at != end; at++) sum += *at;
        for (int* at = end - 1; at >= start; at--) sum += *at >> 1;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Counts(long start, long end)
    {
        long trips = 0;
        for (long n = start; n < end; n += 3) trips = trips * 3 + n;
        for (ulong n = (ulong)end; n > (ulong)start; n--) trips = trips * 5 + 1;
        return trips;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void SumForHandler(int[] values, int count)
    {
        long sum = 0;
        try
        {
            for (int n = 0; n < count; n++) sum += values[n];
            sum = checked((int)sum);
        }
        finally { Note(sum); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Scale(List<int> list) { for (int n = 0; n < list.Count; n++) list[n] = list[n] * 3 + 1; }

    static void Try(Action action)
    {
        try { action(); }
        catch (Exception error) { Note(error.GetType().Name.Length); }
        foreach (int value in results) Note(value);
    }

    static void Fill()
    {
        double[] odd = [double.NaN, double.PositiveInfinity, -1e300, 2147483647.5, 2147483648, -2147483648.9, -2147483649, 0.5, -1.5, 2.5, -0.0];
        for (int n = 0; n < Count; n++)
        {
            ints[n] = n % 9 == 0 ? int.MinValue + n / 40 : n % 9 == 1 ? int.MaxValue : (int)Next() >> n % 32;
            longs[n] = (long)Next() >> n % 64;
            doubles[n] = Next() % 3 == 0 ? odd[Next() % 11] : longs[n] / 8.0;
        }
    }

    static void Main()
    {
        var totals = new Totals();
        for (int round = 0; round < 1200; round++)
        {
            Fill();
            bool isLate = round > 1000;
            Try(() => Quotients(ints, results, isLate ? ints[round % Count] + round % 2 : round + 1));
            Try(() => Note(ToIntegers(doubles, results, floats)));
            Try(() => Shifts(longs, ints, wideResults, results, round));
            Try(() => LongIndex(ints, results, isLate ? round % 5 - 1 + (round % 7 == 0 ? 1L << 32 : 0) : 2, isLate ? 78 + round % 7 + (round % 7 == 0 ? 1L << 32 : 0) : 80));
            Try(() => SumForHandler(ints, isLate ? 80 + round % 5 : 80));
            Try(() => totals.Add(ints, isLate ? 80 + round % 5 : 80));
            for (int n = 0; n < Count; n++) Note(wideResults[n] + (float.IsNaN(floats[n]) ? 1 : BitConverter.SingleToInt32Bits(floats[n])));
            Note(Extremes(longs) + totals.Sum + totals.Largest);
            fixed (int* start = ints) Note(Pointers(start + 1, start + Count - round % 11));
            long origin = !isLate ? 5 : new[] { 0, -70, long.MaxValue - 69, long.MinValue, 1L << 62, (1L << 61) - 20 }[round % 6];
            Note(Counts(origin, origin + 60 + round % 3));
            var list = new List<int>(ints);
            using List<int>.Enumerator items = list.GetEnumerator();
            Scale(list);
            Try(() => items.MoveNext());
            Note(list[round % Count]);
            if (round % 200 == 199) Console.WriteLine(hash);
        }
    }
}
