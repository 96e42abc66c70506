// Sizes and offsets under each kind of layout, and that the collector finds the references in them.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;

struct Plain { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Sequential, Pack = 2)] struct Packed { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Auto)] struct Sorted { public byte A; public long B; public short C; }
[StructLayout(LayoutKind.Auto)] struct ThreeBytes { public byte A, B, C; }
[StructLayout(LayoutKind.Sequential, Size = 13)] struct Sized { public int A; }
struct WithReference { public byte A; public Plain B; public string C; public short D; }
struct Aligned { public byte A; public Int128 B; public byte C; public Vector256<int> D; }
struct Empty { }
unsafe struct Buffer { public byte A; public fixed int B[5]; }
[InlineArray(3)] struct Three<T> { T element; }

[StructLayout(LayoutKind.Explicit)]
struct Union
{
    [FieldOffset(0)] public long Whole;
    [FieldOffset(4)] public int High;
    [FieldOffset(8)] public string Text;
    [FieldOffset(8)] public object Same;
}

[StructLayout(LayoutKind.Explicit)]
struct Overlapped { [FieldOffset(0)] public string Text; [FieldOffset(4)] public int Number; }

class Base { public byte First; }
class Derived : Base { public long Wide; public string Text; public byte Small; public short Medium; }
class Holder { public Three<WithReference> Items; public Union Union; }

static class Program
{
    static Three<Union> shared;

    static long Distance<T, U>(ref T from, ref U to) => Unsafe.ByteOffset(ref Unsafe.As<T, byte>(ref from), ref Unsafe.As<U, byte>(ref to));
    static void Size<T>(string name) => Console.WriteLine(name + " " + Unsafe.SizeOf<T>() + " " + RuntimeHelpers.IsReferenceOrContainsReferences<T>());
    static string Fresh(int number) => "text" + number;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int SizeOfOverlapped() => Unsafe.SizeOf<Overlapped>();

    static void Main()
    {
        Size<Plain>("plain");
        Size<Packed>("packed");
        Size<Sorted>("sorted");
        Size<ThreeBytes>("three bytes");
        Size<Sized>("sized");
        Size<WithReference>("with reference");
        Size<Aligned>("aligned");
        Size<Empty>("empty");
        Size<Buffer>("buffer");
        Size<Three<Packed>>("inline array");
        Size<Three<WithReference>>("inline array of references");
        Size<Union>("union");
        Size<Sized?>("nullable");

        Packed packed = default;
        Sorted sorted = default;
        WithReference mixed = default;
        Aligned aligned = default;
        var derived = new Derived();
        Console.WriteLine(Distance(ref packed, ref packed.B) + " " + Distance(ref sorted, ref sorted.A));
        Console.WriteLine(Distance(ref mixed, ref mixed.A) + " " + Distance(ref mixed, ref mixed.B) + " " + Distance(ref mixed, ref mixed.D));
        Console.WriteLine(Distance(ref aligned, ref aligned.B) + " " + Distance(ref aligned, ref aligned.D));
        Console.WriteLine(Distance(ref derived.First, ref derived.Small) + " " + Distance(ref derived.First, ref derived.Medium) + " " +
                          Distance(ref derived.First, ref derived.Text) + " " + Distance(ref derived.First, ref derived.Wide));

        var holder = new Holder();
        for (int index = 0; index < 3; index++)
        {
            holder.Items[index].C = Fresh(index);
            shared[index].Text = Fresh(10 + index);
        }
        holder.Union.Whole = 7L << 32;
        holder.Union.Text = Fresh(20);
        GC.Collect();
        Console.WriteLine(holder.Items[2].C + " " + shared[2].Same + " " + holder.Union.Same + " " + holder.Union.High);

        try { Console.WriteLine(SizeOfOverlapped()); }
        catch (TypeLoadException exception) { Console.WriteLine(exception.Message); }
    }
}
