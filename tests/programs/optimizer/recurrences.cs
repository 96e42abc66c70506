// Loops whose terms are computed in vectors while a carried value goes through them in order. Each meets every length
// around the vector sizes, and its result must keep its bits.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

static class Program
{
    const int Usual = 70;

    static readonly double[] xs = [.. Enumerable.Range(0, Usual).Select(i => Math.Pow(3, i % 23) / (7 + i))];
    static readonly double[] ys = [.. xs.Reverse()], results = new double[Usual];
    static readonly double[] zeros = [.. xs.Select((_, i) => i == 60 ? double.NaN : i % 13 == 12 ? -0.0 : 0.0)];
    static readonly float[] singles = [.. xs.Select(x => (float)x)];
    static readonly int[] numbers = [.. Enumerable.Range(0, Usual).Select(i => i * 1234567891)];
    static readonly long[] edges =
        [0, 1, -1, long.MinValue, long.MaxValue, (1L << 53) + 1, -(1L << 53) - 3, uint.MaxValue, 1L << 32, -(1L << 32),
         long.MinValue + 1025, long.MinValue + 1024, (1L << 62) + 513, (1L << 62) + 512, int.MinValue, -2048];

    static long Bits(double value) => BitConverter.DoubleToInt64Bits(value);

    // explain Program.Harmonic has: loop vectorized.*done in order
    [MethodImpl(NoInlining)]
    static long Harmonic(int n)
    {
        double sum = 0;
        for (int i = 1; i <= n; i++) sum += 1.0 / i;
        return Bits(sum);
    }

    // explain Program.WideCounter has: loop vectorized.*done in order
    [MethodImpl(NoInlining)]
    static long WideCounter(long first, int n)
    {
        double sum = 0;
        for (long i = 0; i < n; i++) sum += 1e18 / (first + 3 * i);
        return Bits(sum);
    }

    // explain Program.Converted has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Converted(long[] source, double[] target)
    {
        for (int i = 0; i < source.Length; i++) target[i] = (double)source[i] - 3 * (double)(ulong)source[i];
        return 0;
    }

    // One carried value feeds the vectors, and they feed the other.
    // explain Program.Stepped has: loop vectorized.*done in order
    [MethodImpl(NoInlining)]
    static long Stepped(double step, int n)
    {
        double area = 0, x = 0;
        for (int i = 0; i < n; i++) { area += Math.Sqrt(1 - x * x); x += step; }
        return Bits(area) ^ Bits(x);
    }

    // explain Program.Compensated has: loop vectorized.*done in order
    [MethodImpl(NoInlining)]
    static long Compensated(double[] x, double[] y, int n)
    {
        double sum = 0, lost = 0, term = 0;
        for (int i = 0; i < n; i++)
        {
            term = x[i] / y[i] - lost;
            double next = sum + term;
            (lost, sum) = (next - sum - term, next);
        }
        return Bits(sum) ^ Bits(lost) ^ Bits(term);
    }

    // Neither value comes from itself within one iteration.
    // explain Program.Swapped has: loop vectorized.*done in order
    [MethodImpl(NoInlining)]
    static long Swapped(float[] x, int n)
    {
        float even = 1, odd = 2;
        for (int i = 0; i < n; i++) (even, odd) = (odd - MathF.Sqrt(x[i]), even * 0.5f);
        return Bits(even) ^ Bits(odd) << 1;
    }

    // explain Program.Smoothed has: loop vectorized.*done in order
    [MethodImpl(NoInlining)]
    static long Smoothed(double[] source, double[] target, int shift, int n)
    {
        double level = 1;
        for (int i = 0; i < n - shift; i++) target[i + shift] = Math.Sqrt(level = level * 0.9 + source[i]);
        return Bits(level);
    }

    // explain Program.Hashed has: loop vectorized.*done in order
    [MethodImpl(NoInlining)]
    static long Hashed(int[] values, int modulus, int n)
    {
        int hash = 17, total = 0;
        for (int i = 0; i < n; i++) { hash = hash * 31 + values[i] % modulus; total += hash >> 3; }
        return (long)hash << 32 ^ total;
    }

    // explain Program.Dot has: loop not vectorized: a floating-point result depends on the order
    [MethodImpl(NoInlining)]
    static long Dot(double[] x, double[] y, int n)
    {
        double sum = 0;
        for (int i = 0; i < n; i++) sum += x[i] * y[i];
        return Bits(sum);
    }

    // explain Program.Positives has: loop vectorized.*done in order
    [MethodImpl(NoInlining)]
    static long Positives(double[] x, double limit, int n)
    {
        double sum = -0.0;
        int count = 0;
        for (int i = 0; i < n; i++)
            if (x[i] * x[i] > limit) { sum += x[i]; count++; }
        return Bits(sum) + count;
    }

    // explain Program.Bounds has: loop vectorized: 8 lanes$
    [MethodImpl(NoInlining)]
    static long Bounds(double[] x, int first, int n)
    {
        double low = x[first], high = low;
        for (int i = first; i < n; i++) (low, high) = (Math.Min(low, x[i]), Math.Max(x[i], high));
        return double.IsNaN(low) && double.IsNaN(high) ? 1 : Bits(low) * 3 + Bits(high);
    }

    // explain Program.Residual has: loop vectorized: 8 lanes$
    [MethodImpl(NoInlining)]
    static long Residual(double[] x, float start, int n)
    {
        float worst = start;
        for (int i = 0; i < n; i++)
        {
            float change = MathF.Abs((float)x[i] - 1);
            if (change > worst) worst = change;
        }
        return Bits(worst);
    }

    // Its partial results are seen, so they cannot be gathered lane by lane.
    [MethodImpl(NoInlining)]
    static long RunningHigh(double[] x, double[] target, int n)
    {
        double high = 0;
        for (int i = 0; i < n; i++) target[i] = high = Math.Max(high, x[i]);
        return Bits(high);
    }

    static long Digest(double[] values) => values.Aggregate(0L, (digest, value) => digest * 31 + Bits(value));

    static void Check(string name, Func<int, long> loop)
    {
        long digest = 0;
        for (int round = 0; round < 3000; round++) digest += loop(Usual);
        for (int n = 0; n <= Usual; n++) digest = digest * 1000003 + loop(n);
        Console.WriteLine($"{name} {digest}");
    }

    static void Main()
    {
        Check("harmonic", Harmonic);
        Check("wide counter", n => WideCounter(long.MaxValue - 100, n) + WideCounter(-50, n));
        Check("converted", n => Converted(edges, results) + Digest(results));
        Check("stepped", n => Stepped(1.0 / 71, n));
        Check("compensated", n => Compensated(xs, ys, n));
        Check("swapped", n => Swapped(singles, n));
        Check("smoothed", n => Smoothed(xs, results, 0, n) + Digest(results));
        Check("smoothed in place", n => Smoothed(results, results, n % 6, n) + Digest(results));
        Check("hashed", n => Hashed(numbers, 1000 + n, n));
        Check("positives", n => Positives(xs, 1e6, n) + Positives(ys, n == Usual ? 1e6 : 1e99, n));
        Check("bounds", n => Bounds(xs, n / 3, n) + Bounds(zeros, n / 2, n) * 5);
        Check("residual", n => Residual(xs, 0, n) + Residual(zeros, -0f, n) * 3 + Residual(ys, float.NaN, n));
        Check("running high", n => RunningHigh(xs, results, n) + Digest(results));
        Check("dot", n => Dot(xs, ys, n));
    }
}
