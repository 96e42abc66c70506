// Vectors as values: in calls, fields, handlers and hot loops, overlaid with their lanes, and behind delegates.
using System;
using System.Linq;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

static unsafe class Program
{
    struct Mixed
    {
        public byte Tag;
        public Vector256<int> Wide;
        public string Name;
        public Vector4 Narrow;
    }

    [StructLayout(LayoutKind.Explicit)]
    struct Union
    {
        [FieldOffset(0)] public Vector128<byte> Bytes;
        [FieldOffset(3)] public int Stray;
        [FieldOffset(8)] public double Upper;
    }

    sealed class Holder
    {
        public byte Before = 1;
        public Vector256<long> Value;
        public Matrix4x4 Matrix = Matrix4x4.Identity;
    }

    static readonly Vector128<short> Steps = Vector128.CreateSequence<short>(3, 5);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Vector256<int> Many(Vector256<int> a, double b, Vector128<int> c, Vector256<int> d, Vector256<int> e, float f,
        Vector256<int> g, Vector256<int> h, Vector256<int> i, int j, Vector128<int> k, Vector256<int> l) =>
        a * (int)b + Vector256.Create(c, k) - d + (e << j) + g * (int)f + (h ^ i) - l * 3;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Mixed Step(Mixed mixed)
    {
        mixed.Wide += Vector256<int>.Indices;
        mixed.Narrow.Y += mixed.Narrow.W + mixed.Tag++;
        return mixed;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Overlaid(Vector256<int> vector, short lane)
    {
        Unsafe.Add(ref Unsafe.As<Vector256<int>, short>(ref vector), 11) = lane;
        Unsafe.Add(ref Unsafe.As<Vector256<int>, float>(ref vector), 2) = lane;
        Unsafe.Add(ref Unsafe.As<Vector256<int>, double>(ref vector), 3) += 1;
        return Unsafe.Add(ref Unsafe.As<Vector256<int>, sbyte>(ref vector), 22) + Vector256.Sum(vector) +
            Unsafe.Add(ref Unsafe.As<Vector256<int>, long>(ref vector), 1);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Stray(Vector128<int> vector)
    {
        Unsafe.As<byte, int>(ref Unsafe.Add(ref Unsafe.As<Vector128<int>, byte>(ref vector), 6)) = -2;
        return Vector128.Sum(vector);
    }

    static Vector256<float> AcrossHandlers(int count)
    {
        Vector256<float> total = Vector256<float>.Zero;
        for (int index = 0; index < count; index++)
        {
            try
            {
                total += Vector256<float>.Indices;
                total = total.WithElement(index % 1000 == 0 ? 8 : index % 8, index);
            }
            catch (ArgumentOutOfRangeException)
            {
                total *= 0.5f;
            }
        }
        return total;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Immediates(Vector128<float> left, Vector128<float> right, byte immediate)
    {
        byte later = 27;
        if (immediate > 200)
            later = 27;
        string text = $"{Sse.Shuffle(left, right, immediate)} {Sse2.Shuffle(left.AsInt32(), later).AsSingle()}";
        return Avx.IsSupported ? $"{text} {Avx.Compare(left, right, (FloatComparisonMode)(immediate % 32)).AsInt32()}" : text;
    }

    static void Attempt(Action action)
    {
        try
        {
            action();
            Console.WriteLine("done");
        }
        catch (Exception exception)
        {
            Console.WriteLine(exception.GetType().Name);
        }
    }

    static void Main()
    {
        Console.WriteLine($"{sizeof(Vector<int>) / Vector<int>.Count} {Vector128.IsHardwareAccelerated} {Vector64.IsHardwareAccelerated}");
        var mixed = new Mixed { Name = "mixed", Narrow = new Vector4(1, 2, 3, 4) };
        var holder = new Holder();
        Vector256<int> sum = Vector256<int>.One;
        Vector3 position = Vector3.UnitX;
        Quaternion turn = Quaternion.CreateFromYawPitchRoll(0.01f, 0.02f, 0.03f);
        long total = 0;
        for (int index = 0; index < 30000; index++)
        {
            Vector256<int> next = Vector256.Create(index);
            sum = Many(sum, 3, next.GetLower(), next, sum, 5, next, sum, ~next, index, Steps.AsInt32(), sum + next);
            mixed = Step(mixed);
            total += Overlaid(sum, (short)index) + Stray(sum.GetUpper());
            holder.Value += sum.AsInt64();
            holder.Matrix = Matrix4x4.Transpose(holder.Matrix) * Matrix4x4.CreateTranslation(index % 2, 0, 0) * 0.5f;
            holder.Matrix.M44 = 1;
            position = Vector3.Normalize(Vector3.Transform(position, turn) + Vector3.Cross(position, Vector3.UnitZ) / 64);
        }
        Console.WriteLine($"{sum} {mixed.Wide} {mixed.Narrow} {mixed.Name} {total} {holder.Value} {holder.Before} {position}");
        Console.WriteLine(holder.Matrix);
        Console.WriteLine(AcrossHandlers(20000));

        var union = new Union { Bytes = Vector128<byte>.Indices, Stray = -1, Upper = 1 };
        Console.WriteLine(union.Bytes);
        Console.WriteLine(Vector512.Sum(Vector512<int>.Indices * Vector512.Create(Vector256.Create(3), sum)));
        Console.WriteLine(string.Join(" ", new object[] { Steps, Vector64.Create(1, 2) * 3, new Plane(1, 2, 3, 4) }));
        Console.WriteLine(Enumerable.Range(0, 9).Select<int, Vector128<int>>(Vector128.Create).Aggregate(Sse2.Add));

        Vector128<float> left = Vector128.Create(1, 2, float.NaN, 4), right = Vector128.Create(5f, 2, 7, -8);
        for (int immediate = 0; immediate < 256; immediate += 23)
            Console.WriteLine(Immediates(left, right, (byte)immediate));
        Func<Vector128<float>, Vector128<float>, byte, Vector128<float>> blend = Sse41.Blend;
        Console.WriteLine(blend(left, right, 5));
        Console.WriteLine(typeof(Sse41).GetMethod("MinHorizontal").Invoke(null, new object[] { Steps.AsUInt16() }));

        Attempt(() => Console.WriteLine(Vector128<char>.Zero));
        Attempt(() => Console.WriteLine(Vector<decimal>.Count));
        Attempt(() => Console.WriteLine(Vector128.Load((int*)null)));
        Attempt(() => Sse2.StoreNonTemporal((int*)null, 1));
        Attempt(() => Sse.Prefetch0(null));
        Attempt(() => Console.WriteLine(Vector128.Create(new[] { 1, 2, 3 })));
        Attempt(() => Console.WriteLine(System.Runtime.Intrinsics.Arm.AdvSimd.Add(left, right)));
    }
}
