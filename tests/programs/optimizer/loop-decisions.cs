// One method for each loop optimization: the comments assert the decision. Each method then meets every length around
// the vector sizes, and ranges that run off the end, which must throw after the same stores.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

class Buffer
{
    public int[] Items;
}

static class Program
{
    const int Usual = 70;

    static int[] a, b;
    static byte[] bytes;
    static float[] reals;
    static int[][] rows;
    static int[,] grid;

    // explain Program.Affine has: one test before the loop covers every iteration
    // explain Program.Affine lacks: range check kept
    [MethodImpl(NoInlining)]
    static long Affine(int[] target, int[] source, int offset, int n)
    {
        for (int i = 0; i < n / 2; i++) target[2 * i + 1] = source[offset - i] + i;
        return 0;
    }

    // explain Program.Spans has: one test before the loop covers every iteration
    // explain Program.Spans has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Spans(Span<int> target, ReadOnlySpan<int> source, int n)
    {
        for (int i = 0; i < n; i++) target[i] = source[i] * 3 + 1;
        return 0;
    }

    // explain Program.Pointers has: loop vectorized
    [MethodImpl(NoInlining)]
    static unsafe long Pointers(int[] target, int[] source, int n)
    {
        fixed (int* to = target, from = source)
            for (int i = 0; i < n; i++) to[i] += from[i] >> 2;
        return 0;
    }

    // explain Program.Limited has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Limited(float[] values, int n)
    {
        for (int i = 0; i < n; i++) values[i] = Math.Max(Math.Min(values[i], 0f), -900f);
        return 0;
    }

    // explain Program.Jagged has: one test before the loop covers every iteration
    [MethodImpl(NoInlining)]
    static long Jagged(int[][] jagged, int n)
    {
        for (int row = 0; row < jagged.Length; row++)
            for (int column = 0; column < n; column++) jagged[row][column] += row ^ column;
        return 0;
    }

    // explain Program.Rectangular has: one test before the loop covers every iteration
    // explain Program.Rectangular has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Rectangular(int[,] cells)
    {
        int sum = 0;
        for (int row = cells.GetLowerBound(0); row <= cells.GetUpperBound(0); row++)
            for (int column = 0; column < cells.GetLength(1); column++) sum += cells[row, column] += column;
        return sum;
    }

    // explain Program.InField has: one test before the loop covers every iteration
    // explain Program.InField has: hoisted out of the loop.*Items
    [MethodImpl(NoInlining)]
    static long InField(Buffer buffer, int n)
    {
        for (int i = 0; i < n; i++) buffer.Items[i] ^= i;
        return 0;
    }

    // explain Program.Unrolled has: loop unrolled
    // explain Program.Unrolled has: loop not vectorized: each iteration needs a value
    // explain Program.Unrolled has: index shared
    [MethodImpl(NoInlining)]
    static long Unrolled(int[] values, int n)
    {
        int hash = 0;
        for (int i = 0; i < n; i++) hash = hash * 31 + values[i];
        return hash;
    }

    // explain Program.Flattened has: loop replaced by copies of its body.*3 times
    [MethodImpl(NoInlining)]
    static long Flattened(int[] target, int[] source, int n)
    {
        for (int i = 1; i < n - 1; i++)
        {
            int sum = 0;
            for (int near = -1; near <= 1; near++) sum += source[i + near] * (near + 2);
            target[i] = sum;
        }
        return 0;
    }

    // explain Program.Column has: multiplication replaced by a running sum
    [MethodImpl(NoInlining)]
    static long Column(int[] flat, int width, int column, int n)
    {
        long sum = 0;
        for (int row = 0; row < n / 2; row++) sum += flat[row * width + column];
        return sum;
    }

    // explain Program.Shifted has: index shared
    // explain Program.Shifted has: loop not vectorized: a floating-point result depends on the order
    [MethodImpl(NoInlining)]
    static long Shifted(float[] values, int lag, int n)
    {
        float sum = 0;
        for (int i = lag; i < n; i++) sum += values[i] * values[i - lag];
        return BitConverter.SingleToInt32Bits(sum);
    }

    // explain Program.Stencil has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Stencil(int[] target, int[] source, int n)
    {
        for (int i = 1; i < n - 1; i++) target[i] = (source[i - 1] + 2 * source[i] + source[i + 1]) / 3;
        return 0;
    }

    // explain Program.Scaled has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Scaled(float[] values, int n)
    {
        for (int i = 0; i < n; i++) values[i] = values[i] * 0.3f + 1.1f;
        return 0;
    }

    // explain Program.Reduced has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Reduced(int[] values, int n)
    {
        long sum = 0;
        int largest = int.MinValue, count = 0;
        for (int i = 0; i < n; i++)
        {
            sum += values[i];
            largest = Math.Max(largest, values[i]);
            if (values[i] > 0) count++;
        }
        return sum ^ largest ^ count;
    }

    // explain Program.Capitals has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Capitals(byte[] text, int n)
    {
        for (int i = 0; i < n; i++)
        {
            byte c = text[i];
            if (c >= 'a' && c <= 'z') c -= 32;
            text[i] = c;
        }
        return 0;
    }

    // explain Program.Running has: load removed: the iteration before has the value
    // explain Program.Running has: operations regrouped
    [MethodImpl(NoInlining)]
    static long Running(int[] values, int n)
    {
        for (int i = 1; i < n; i++) values[i] = values[i - 1] + values[i] + i;
        return 0;
    }

    // explain Program.Find has: loop vectorized as a search
    [MethodImpl(NoInlining)]
    static long Find(byte[] text, int wanted, int n)
    {
        for (int i = 0; i < n; i++)
            if (text[i] == wanted) return i;
        return -1;
    }

    // explain Program.Gaps has: loop vectorized as a search
    [MethodImpl(NoInlining)]
    static long Gaps(byte[] text, int n)
    {
        long digest = 0;
        for (int i = 0, last = 0; i < n; i++)
        {
            if (text[i] < 245) continue;
            digest = digest * 31 + (i - last) / (text[i] - 240);
            last = i;
        }
        return digest;
    }

    // explain Program.Merge has: its sides do the same with different values
    [MethodImpl(NoInlining)]
    static long Merge(int[] target, int[] source, int n)
    {
        int left = 0, right = n / 2, next = 0;
        while (left < n / 2 && right < n)
        {
            if ((source[left] ^ source[right]) >= 0) target[next++] = source[left++];
            else target[next++] = source[right++];
        }
        return next;
    }

    // explain Program.Rectified has: loop vectorized
    [MethodImpl(NoInlining)]
    static long Rectified(float[] values, int n)
    {
        for (int i = 0; i < n; i++)
        {
            float value = values[i];
            if (value < 0) values[i] = -0f;
            else values[i] = value * 3;
        }
        return 0;
    }

    // explain Program.Gathered has: loop not vectorized
    // explain Program.Gathered has: range check kept
    [MethodImpl(NoInlining)]
    static long Gathered(int[] values, byte[] picks, int n)
    {
        long sum = 0;
        for (int i = 0; i < n; i++) sum += values[picks[i] & 63];
        return sum;
    }

    [MethodImpl(NoInlining)]
    static int Opaque(int x) => x;

    // explain Program.Calling has: loop not vectorized: it makes a call
    [MethodImpl(NoInlining)]
    static long Calling(int[] values, int n)
    {
        for (int i = 0; i < n; i++) values[i] = Opaque(i);
        return 0;
    }

    static uint state = 1;

    static int Next() => (int)(state = state * 1664525 + 1013904223);

    [MethodImpl(NoOptimization)]
    static long Try(Func<int, long> loop, int length, int n, bool overlaps)
    {
        (a, bytes, reals) = (new int[length], new byte[length], new float[length]);
        b = overlaps ? a : new int[length];
        for (int i = 0; i < length; i++) (a[i], b[i], bytes[i], reals[i]) = (Next(), Next(), (byte)(Next() >> 24), Next() / 1e6f);
        if (length > 9) (reals[length - 9], reals[3]) = (0, overlaps ? float.NaN : -0f);
        rows = [a, b];
        grid = overlaps ? (int[,])Array.CreateInstance(typeof(int), [2, length], [-1, n - length]) : new int[2, length];
        long digest;
        try { digest = loop(n); }
        catch (Exception exception) { digest = exception.GetType().Name.Length; }
        for (int i = 0; i < length; i++) digest = digest * 31 + a[i] + b[i] * 3L + bytes[i] + BitConverter.SingleToInt32Bits(reals[i]);
        return digest;
    }

    static void Main()
    {
        Func<int, long>[] loops =
        [
            n => Affine(a, b, a.Length - 1, n), n => Spans(a.AsSpan(a == b ? 3 : 0), b, n), n => Jagged(rows, n),
            n => Rectangular(grid), n => InField(new Buffer { Items = a }, n), n => Unrolled(a, n), n => Flattened(a, b, n),
            n => Column(a, 2, 1, n), n => Shifted(reals, 2 + n % 3, n), n => Stencil(a, b, n), n => Rectified(reals, n),
            n => Scaled(reals, n),
            n => Reduced(a, n), n => Capitals(bytes, n), n => Running(a, n), n => Find(bytes, a == b ? 256 + 77 * (n & 1) : 77, n),
            n => Gaps(bytes, n), n => Merge(a, b, n), n => Gathered(a, bytes, n), n => Calling(a, n),
            n => Pointers(a, n % 5 == 1 ? null : b, Math.Min(n, a.Length)), n => Limited(reals, n),
        ];
        foreach (var loop in loops)
        {
            long digest = 0;
            for (int round = 0; round < 220; round++) digest = digest * 31 + Try(loop, Usual, Usual, false);
            for (int length = 0; length < Usual; length++)
                digest = digest * 31 + Try(loop, length, length + length % 3 - 1, false) + Try(loop, length, length + length % 4 - 2, true);
            Console.WriteLine(digest);
        }
    }
}
