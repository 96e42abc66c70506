// Structs that need conversion, arrays, builders, by-reference strings, statuses, custom marshalers and callbacks.
// test: library libraries/shapes.c
using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Text;

struct Small
{
    public bool Flag;
    public float Weight;
    public double Size;
    public override string ToString() => $"({Flag} {Weight} {Size})";
}
struct Floats
{
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 3)] public float[] Values;
    public char Letter;
}
struct Large
{
    public string Name;
    public Small Inner;
    [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 4)] public string Code;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 2)] public short[] Numbers;
    public Visit Visit;
    public override string ToString() => $"{Name} {Inner} {Code} {string.Join(",", Numbers)} {Visit(1)}";
}
[StructLayout(LayoutKind.Sequential, Pack = 1)] record struct Unaligned(byte Tag, int Value);
record struct Triple(long First, long Second, long Third);
record struct Split(double Real, int Whole);
[StructLayout(LayoutKind.Sequential)] class Flagged { public bool Flag; public float Weight; }
[StructLayout(LayoutKind.Sequential)] class Sized : Flagged { public double Size; }
[StructLayout(LayoutKind.Explicit, Size = 20)] struct Overlaid { [FieldOffset(0)] public bool Flag; [FieldOffset(2)] public short Half; }
struct Nested { public byte First; public Sized Inline; public decimal Money; public DateTime When; }
struct Unfit { public int[] Numbers; }
delegate int Visit(int value);
delegate Small Transform(Small value);
delegate void Work([In, Out, MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 1)] int[] numbers, int count, out string text);
[UnmanagedFunctionPointer(CallingConvention.Cdecl, SetLastError = true, CharSet = CharSet.Unicode)] delegate int Fail(int code);

class Token() : CriticalHandle(0)
{
    public override bool IsInvalid => handle == 0;
    public nint Value => handle;
    protected override bool ReleaseHandle() => true;
}

class Offset(int amount) : ICustomMarshaler
{
    public static ICustomMarshaler GetInstance(string cookie) => new Offset(int.Parse(cookie));
    public nint MarshalManagedToNative(object value) => int.Parse((string)value) + amount;
    public object MarshalNativeToManaged(nint value) => "got " + value;
    public void CleanUpNativeData(nint value) => Console.Write($"[cleaned {value}] ");
    public void CleanUpManagedData(object value) { }
    public int GetNativeDataSize() => -1;
}

static class Program
{
    const string Shapes = "shapes";
    [DllImport(Shapes)] static extern Small flip_small(Small value);
    [DllImport(Shapes)] static extern Floats rotate_floats(Floats value);
    [DllImport(Shapes)] static extern Unaligned bump_unaligned(Unaligned value);
    [DllImport(Shapes)] static extern Large renew_large(Large value);
    [DllImport(Shapes)] static extern void update_large(ref Large value);
    [DllImport(Shapes)] static extern Triple spill(int a, int b, int c, int d, Split first, Split second, Triple third, double last);
    [DllImport(Shapes, CharSet = CharSet.Unicode)] static extern int wide_upper(StringBuilder text);
    [DllImport(Shapes, CharSet = CharSet.Unicode)] static extern int wide_upper(char[] text);
    [DllImport(Shapes)] static extern int wide_upper([MarshalAs(UnmanagedType.BStr)] string text);
    [DllImport(Shapes)] static extern void double_text(ref string text);
    [DllImport(Shapes)] static extern void make_words([MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 1)] out string[] words, out int count);
    [DllImport(Shapes)] static extern void flip_all([In, Out] Small[] values, int count);
    [DllImport(Shapes, EntryPoint = "flip_all")] static extern void FlipCopies(Small[] values, int count);
    [DllImport(Shapes)] static extern void flip_all([In, Out] Sized value, int count);
    [DllImport(Shapes, PreserveSig = false)] static extern long status_of(int status);
    [DllImport(Shapes)] static extern long identity(HandleRef handle);
    [DllImport(Shapes)] static extern Token identity(long value);
    [DllImport(Shapes)] static extern long identity(Token token);
    [DllImport(Shapes)] static extern long identity(Unfit value);
    [DllImport(Shapes)] static extern long identity(int[][] value);
    [DllImport(Shapes)] [return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Offset), MarshalCookie = "0")]
    static extern string identity([MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Offset), MarshalCookie = "100")] string value);
    [DllImport(Shapes)] static extern double same_real(DateTime value);
    [DllImport(Shapes)] static extern int first_int([MarshalAs(UnmanagedType.LPStruct)] Guid value);
    [DllImport(Shapes)] static extern int first_int(int[,] values);
    [DllImport(Shapes)] static extern int first_int([In, Out] ArrayWithOffset values);
    #pragma warning disable CS0618
    [DllImport(Shapes, EntryPoint = "wide_upper")] static extern int UpperAny([In, Out, MarshalAs(UnmanagedType.AsAny)] object text);
    [DllImport(Shapes)] static extern string call_on_new_thread(Work work, out int total);
    [DllImport(Shapes)] static extern Small call_with_small(Transform work);
    [DllImport("known-by-another-name", EntryPoint = "identity")] static extern long Resolved(long value);

    static string Try(Func<object> test)
    {
        try { return "" + test(); }
        catch (Exception e) { return e.GetType().Name; }
    }

    static void Structs()
    {
        var small = new Small { Flag = true, Weight = 2, Size = 3 };
        Floats floats = rotate_floats(new() { Values = [1, 2, 3], Letter = 'a' });
        Console.WriteLine($"{flip_small(small)} {string.Join(",", floats.Values)}{floats.Letter} {bump_unaligned(new(1, 2))} {Try(() => rotate_floats(new() { Values = [1] }))}");
        var large = new Large { Name = "héllo", Inner = small, Code = "truncated", Numbers = [0, 9], Visit = n => n * 10 };
        Console.WriteLine(renew_large(large));
        update_large(ref large);
        Console.WriteLine($"{large} {spill(1, 2, 3, 4, new(1, 5), new(2, 6), new(0, 0, 8), 10)}");
        Small[] many = [small, default];
        var sized = new Sized { Weight = 4, Size = 5 };
        FlipCopies(many, 2);
        flip_all(many, 1);
        flip_all(sized, 1);
        Console.WriteLine($"{many[0]} {many[1]} {sized.Flag} {sized.Weight} {sized.Size}");
        Console.WriteLine($"{Marshal.SizeOf<Large>()} {Marshal.SizeOf<Sized>()} {Marshal.SizeOf<Overlaid>()} {Marshal.SizeOf<Nested>()} {Marshal.OffsetOf<Nested>("When")} {Try(() => Marshal.SizeOf<Unfit>())}");
        nint memory = Marshal.AllocHGlobal(Marshal.SizeOf<Nested>());
        Marshal.StructureToPtr(new Nested { Inline = sized, Money = 12, When = new(2001, 2, 3) }, memory, false);
        Nested nested = Marshal.PtrToStructure<Nested>(memory);
        Console.WriteLine($"{nested.Inline.Size} {nested.Money} {nested.When.DayOfYear}");
    }

    static void Others()
    {
        var builder = new StringBuilder("wide");
        char[] letters = ['o', 'k', '\0'];
        string text = "é";
        double_text(ref text);
        make_words(out string[] words, out _);
        Console.WriteLine($"{wide_upper(builder)} {builder} {wide_upper(letters)} {letters[1]} {wide_upper("counted")} {text.Length} {string.Join(",", words)}");
        Console.WriteLine($"{status_of(1)} {Try(() => status_of(unchecked((int)0x80070057)))} {Try(() => status_of(-5))} {Try(() => identity(new Unfit()))} {Try(() => identity(new int[1][]))}");
        Console.WriteLine($"{identity(new HandleRef(text, 5))} {identity(identity(6))} {identity("7")} {same_real(new(1900, 1, 1))}");
        short[] units = [(short)'a', 0];
        Console.WriteLine($"{UpperAny(units)} {units[0]} {UpperAny("abcd")} {Marshal.ReadInt32(new[] { false, true }, 4)}");
        Console.WriteLine($"{first_int(new Guid(8, 0, 0, new byte[8]))} {first_int(new[,] { { 9 } })} {first_int(new ArrayWithOffset(new[] { 1, 10 }, 4))}");
    }

    static void Callbacks(nint library)
    {
        string text = call_on_new_thread((int[] numbers, int count, out string result) => { numbers[2] += 100; GC.Collect(); result = $"saw {numbers.Length}"; }, out int total);
        Console.WriteLine($"{text} {total} {call_with_small(value => value with { Size = value.Flag ? value.Weight * 2 : 0 })}");
        Fail fail = Marshal.GetDelegateForFunctionPointer<Fail>(NativeLibrary.GetExport(library, "fail_with"));
        Console.WriteLine($"{fail(33)} {Marshal.GetLastPInvokeError()} {fail.Method.Name} {Marshal.GetFunctionPointerForDelegate(fail) == NativeLibrary.GetExport(library, "fail_with")}");
        double sum = 0;
        for (int round = 0; round < 20000; round++)
        {
            int captured = round;
            sum += call_with_small(value => value with { Size = captured }).Size;
            if (round % 5000 == 0)
                GC.Collect();
        }
        Console.WriteLine(sum);
    }

    static void Main()
    {
        Assembly assembly = typeof(Program).Assembly;
        nint library = NativeLibrary.Load(Shapes, assembly, null);
        NativeLibrary.SetDllImportResolver(assembly, (name, _, _) => name == Shapes ? 0 : library);
        Console.WriteLine($"{Resolved(4)} {NativeLibrary.TryLoad("libshapes", assembly, null, out _)} {NativeLibrary.TryLoad("absent", assembly, null, out _)}");
        Structs();
        Others();
        Callbacks(library);
    }
}
