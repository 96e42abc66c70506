// What every generated program shares. tools/hunt_miscompiles.py puts this file in front of them.
using System;
using System.Buffers.Binary;
using System.Collections.Generic;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Threading;
using static Support;

interface IWorker
{
    int Work(int x);
}

sealed class Thrown(int code) : Exception
{
    public readonly int Code = code;
}

sealed class Cell<T>(T value)
{
    public T Value = value;
}

sealed class Scope(int code) : IDisposable
{
    public void Dispose() => Note(code);
}

record struct Pair<T>(T First, T Second)
{
    public readonly Pair<T> Swapped() => new(Second, First);
}

sealed class Holder<T>
{
    public T Value;
    public Holder<T> Next;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public void Pass() => (Value, Next.Value) = (Next.Value, Value);
}

sealed class Link(int value, Link next) : IWorker
{
    public readonly int Value = value;
    public readonly Link Next = next;

    public int Work(int x) => x * Value;
}

[Flags]
enum Marks : short
{
    Low = 1,
    High = 32,
}

// Each program has its own, and the digest shows when it was initialized.
static class Late<T>
{
    public static readonly int Limit;
    public static readonly int[] Table = [5, -3, 8, 0, 2, 7, 1];
    public static readonly IWorker Worker = new Link(3, null);
    public static int Total;

    static Late() => Note(Total = Limit = Draw(40));
}

[InlineArray(6)]
struct Six<T>
{
    T element;
}

[StructLayout(LayoutKind.Explicit)]
struct Union
{
    [FieldOffset(0)] public long Whole;
    [FieldOffset(0)] public int Low;
    [FieldOffset(4)] public uint High;
    [FieldOffset(2)] public short Middle;
    [FieldOffset(6)] public ushort Top;
    [FieldOffset(1)] public byte Second;
    [FieldOffset(7)] public sbyte Last;
}

static class Support
{
    // The warm-up is long enough for the optimizer to trust its profile.
    const int WarmRounds = 208, Rounds = 240, RoundsPerReset = 32;

    static readonly long[] Edges =
    [
        0, 1, -1, 2, -2, 7, 8, 31, 32, 63, 64, 127, 128, -128, 255, 256, 32767, 32768, -32768, 65535, 65536, 1 << 30,
        int.MaxValue, int.MaxValue - 1, int.MinValue, int.MinValue + 1, uint.MaxValue, 1L << 32, long.MaxValue,
        long.MinValue,
    ];

    static readonly double[] RealEdges =
    [
        0.0, -0.0, 0.5, -1.5, double.NaN, double.PositiveInfinity, double.NegativeInfinity, double.Epsilon, 2147483648.0,
        -2147483649.0, 4294967296.0, 9223372036854775808.0, 1e30, -1e300,
    ];

    static readonly string[] Texts =
    [
        "abcd", "abcdE", "abcdefgh", "ABCDEFGHI", "abcdefghijklmnopq", "abcdefghijklmnopQ", "xabcde", "ab{d", null, "",
        "a", "z", "aB", "abc", "ab[", "\u0161bcd",
    ];

    static ulong digest, state;

    // Whether the warm-up is over. Values are small until then, so most checks pass and many branches go one way.
    public static bool IsWild;

    public static void Note(long value) => digest = (digest ^ (ulong)value) * 0x100000001B3 + (digest >> 41);

    public static void Note(ulong value) => Note((long)value);

    public static void Note(bool value) => Note(value ? 1 : 0);

    // Which NaN an operation gives is not defined.
    public static void Note(double value) => Note(value != value ? 1 : BitConverter.DoubleToInt64Bits(value));

    public static void Note(string text) => Note(text == null ? -1 : text.Length);

    public static void Note<T>(Vector128<T> vector) => Note(vector.AsInt64()[0] * 31 + vector.AsInt64()[1]);

    public static void Note<T>(Vector256<T> vector) => Note(vector.GetLower().AsInt64() * 7 + vector.GetUpper().AsInt64());

    public static int Noted(int value)
    {
        Note(value);
        return value;
    }

    public static void Note(Exception exception) => Note(exception switch
    {
        Thrown thrown => thrown.Code,
        IndexOutOfRangeException => 101,
        NullReferenceException => 102,
        DivideByZeroException => 103,
        OverflowException => 104,
        InvalidCastException => 105,
        ArgumentException => 106,
        ArrayTypeMismatchException => 108,
        _ => 107,
    });

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Draw(int bound)
    {
        state = state * 6364136223846793005 + 1442695040888963407;
        return (int)((state >> 32) * (ulong)bound >> 32);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long AnyInteger() => (IsWild ? Draw(4) : 0) switch
    {
        0 => Draw(100) + 1,
        1 => Draw(80) - 20,
        2 => Edges[Draw(Edges.Length)],
        _ => (long)state >> Draw(64),
    };

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double AnyReal() => IsWild && Draw(4) == 0 ? RealEdges[Draw(RealEdges.Length)] : AnyInteger() * 0.37;

    public static string Text(int number) => Texts[number & (IsWild ? 15 : 7)];

    public static int AnyLength(int usual) => IsWild && Draw(3) == 0 ? Draw(usual + 20) : usual;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static T Opaque<T>(T value) => value;

    public static T Same<T>(T value) => value;

    public static T Reboxed<T>(T value) => (T)(object)value;

    public static ref T Either<T>(bool first, ref T one, ref T other) => ref first ? ref one : ref other;

    public static void Swap<T>(ref T one, ref T other) => (one, other) = (other, one);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void SetOpaquely<T>(ref T target, T value) => target = value;

    public static int WorkOn<T>(ref T worker, int x) where T : IWorker => worker.Work(x);

    public static T Twice<T>(T value) where T : INumber<T> => value + value;

    public static int Apply(Func<int, int> function, int x) => function(x);

    public static unsafe int Through(bool first, int x)
    {
        delegate*<int, int> function = first ? &Noted : &Twice<int>;
        return function(x);
    }

    public static T LastOf<T>(params ReadOnlySpan<T> values) => values[^1];

    public static IEnumerable<int> Count(int first, int count)
    {
        for (int i = 0; i < count; i++) yield return first + i;
    }

    public static IEnumerable<T> Closing<T>(T[] values, int count)
    {
        try { for (int i = 0; i < count; i++) yield return values[i]; }
        finally { Note(count); }
    }

    public static IEnumerable<U> Map<T, U>(IEnumerable<T> source, Func<T, U> change)
    {
        foreach (T item in source) yield return change(item);
    }

    public static IEnumerable<T> Filter<T>(IEnumerable<T> source, Func<T, bool> keeps)
    {
        foreach (T item in source) if (keeps(item)) yield return item;
    }

    public static IEnumerable<T> Take<T>(IEnumerable<T> source, int count)
    {
        foreach (T item in source)
        {
            if (count-- == 0) yield break;
            yield return item;
        }
    }

    // Resetting gives the statics new values and new objects, and once the warm-up is over, other shapes too.
    [MethodImpl(MethodImplOptions.NoOptimization)]
    public static void Drive(int number, Action reset, Action[] steps, Action observe)
    {
        digest = state = 1;
        for (int round = 0; round < Rounds; round++)
        {
            IsWild = round >= WarmRounds;
            if (round % (IsWild ? 2 : RoundsPerReset) == 0)
            {
                if (round > 0) observe();
                reset();
            }
            foreach (Action step in steps)
            {
                try { step(); }
                catch (Exception exception) { Note(exception); }
            }
        }
        observe();
        Console.WriteLine(number + " " + digest);
    }
}
