// The corners of the System V convention, against what a C compiler makes of them.
// test: library libraries/convention.c
using System;
using System.Numerics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

record struct Mixed(float Real, int Whole, double Wide);
[InlineArray(4)] struct Floats { float first; }
[StructLayout(LayoutKind.Explicit)] struct Either { [FieldOffset(0)] public double Real; [FieldOffset(0)] public long Whole; }
unsafe struct Bytes { public fixed byte Items[3]; }

static unsafe class Program
{
    const string Library = "convention";
    [DllImport(Library)] static extern Vector3 turn_three(Vector3 value);
    [DllImport(Library)] static extern Mixed run_out_of_vectors(Floats a, Vector4 b, Floats c, double d, Floats spilled, double last, Mixed mixed);
    [DllImport(Library)] static extern Either add_bytes(Either either, Bytes bytes);
    [DllImport(Library)] static extern double sum_variadic(int count, double a, double b);
    [DllImport(Library, EntryPoint = "with_high_bits")] static extern sbyte AsSigned(int value);
    [DllImport(Library, EntryPoint = "with_high_bits")] static extern ushort AsShort(int value);
    [DllImport(Library, EntryPoint = "with_high_bits")] static extern uint AsInt(int value);
    [DllImport(Library, EntryPoint = "with_high_bits")] [return: MarshalAs(UnmanagedType.U1)] static extern bool AsBool(int value);
    [DllImport(Library, EntryPoint = "same_int")] static extern int FromSigned(sbyte value);
    [DllImport(Library, EntryPoint = "same_int")] static extern int FromShort(ushort value);
    [DllImport(Library)] static extern int call_with_high_bits(delegate* unmanaged<sbyte, ushort, int, int> callback);
    [DllImport(Library)] static extern int misalignment();
    [DllImport(Library)] static extern int keeps_state(delegate* unmanaged<void> callback);

    [UnmanagedCallersOnly]
    static int Widen(sbyte small, ushort medium, int large) => small + medium + (int)((ulong)(uint)large >> 28);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Fail(long a, long b, long c, long d, object nothing) => a * misalignment() + b * misalignment() + c * d * nothing.GetHashCode();

    [UnmanagedCallersOnly]
    static void ThrowAndCatch()
    {
        try
        {
            try { Fail(1, 2, 3, 4, null); }
            finally { Console.Write(misalignment()); }
        }
        catch (NullReferenceException) when (misalignment() == 0)
        {
            Console.Write(misalignment());
        }
    }

    static int AfterStackAllocation(int size)
    {
        byte* block = stackalloc byte[size];
        return misalignment() + *block;
    }

    static void Main(string[] arguments)
    {
        Floats floats = default;
        for (int index = 0; index < 4; index++)
            floats[index] = 1 << index;
        Bytes bytes = default;
        bytes.Items[0] = 3;
        bytes.Items[2] = 40;
        int large = 0x1FF80 + arguments.Length;
        Console.WriteLine(turn_three(new Vector3(1, 2, 3)));
        Console.WriteLine(run_out_of_vectors(floats, new Vector4(10, 20, 30, 40), floats, 0.5, floats, 0.25, new Mixed(5, 6, 7)));
        Console.WriteLine(add_bytes(new Either { Whole = 500 }, bytes).Whole);
        Console.WriteLine($"{(long)AsSigned(0x80)} {(long)AsShort(0x80)} {(long)AsInt(0x80)} {AsBool(0)} {AsBool(2) == AsBool(1)}");
        Console.WriteLine($"{FromSigned((sbyte)large)} {FromShort((ushort)large)} {call_with_high_bits(&Widen)}");
        Console.WriteLine($"{keeps_state(&ThrowAndCatch)} {AfterStackAllocation(large % 127)}");
        Console.WriteLine(sum_variadic(2, 1.5, 2.25));
    }
}
