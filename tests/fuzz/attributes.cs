// A start for the fuzzer, with what the test programs seldom have: every kind of attribute argument, attributes that
// the loader itself reads, constants, marshalling descriptors, forwarded types and an embedded PDB.
// test: csc -debug:embedded
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

[assembly: InternalsVisibleTo("Friend")]
[assembly: TypeForwardedTo(typeof(Dictionary<,>))]
[assembly: Any(Size.Large, Value = typeof(int[]))]

enum Size : long { Small, Large = 1L << 40 }

[AttributeUsage(AttributeTargets.All, AllowMultiple = true, Inherited = false)]
class AnyAttribute(params object[] values) : Attribute
{
    public object Value = values;
    public Size[] Sizes { get; set; }
    public Type[] Types { get; set; }
    public string Text { get; set; }
}

class FixedAttribute(bool flag, char letter, double real, string text, Type type, Size size, int[] numbers) : Attribute
{
    public object[] All = [flag, letter, real, text, type, size, numbers];
}

class GenericAttribute<T>(T value) : Attribute
{
    public T Value = value;
}

[InlineArray(4)]
struct Four<T> { T first; }

[StructLayout(LayoutKind.Explicit, Size = 32), Any(1, "two", 3.0f, null)]
struct Overlaid
{
    [FieldOffset(0), Any(new object[] { new object[] { 'x' }, new[] { Size.Small } })] public int Number;
    [FieldOffset(8), MarshalAs(UnmanagedType.ByValArray, SizeConst = 4, ArraySubType = UnmanagedType.I2)] public short[] Items;
}

[Guid("01234567-89ab-cdef-0123-456789abcdef"), Any(Sizes = [Size.Large], Types = [typeof(List<Overlaid>), null])]
interface IMarked
{
    [Any(Text = "event")] event Action Changed;
    [Generic<Size>(Size.Large)] int this[[Any] int index] { get; }
}

[UnmanagedFunctionPointer(CallingConvention.Cdecl, CharSet = CharSet.Unicode, SetLastError = true)]
delegate void Callback([MarshalAs(UnmanagedType.LPArray, SizeParamIndex = 1)] int[] items, int count);

[Fixed(true, 'c', 1.5, "text", typeof(Dictionary<string, int[,]>), Size.Large, [1, 2])]
static unsafe class Program
{
    const string Name = "name";
    const Size Constant = Size.Large;
    [ThreadStatic] static Four<string> perThread;
    [FixedAddressValueType] static Overlaid fixedInPlace;
    static delegate* unmanaged[Cdecl]<int, int> pointer = &Twice;

    [DllImport("libc"), DefaultDllImportSearchPaths(DllImportSearchPath.SafeDirectories), SuppressGCTransition]
    [UnmanagedCallConv(CallConvs = [typeof(CallConvCdecl)])]
    static extern int abs(int number);

    [DllImport("libc")]
    static extern void qsort(ref Overlaid items, [MarshalAs(UnmanagedType.LPUTF8Str)] string name, Callback callback);

    [UnmanagedCallersOnly(CallConvs = [typeof(CallConvCdecl)], EntryPoint = "twice")]
    static int Twice(int number) => 2 * number;

    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_size")]
    static extern ref int SizeOf(List<int> list);

    [UnsafeAccessor(UnsafeAccessorKind.StaticMethod, Name = "Concat")]
    static extern string Concat([UnsafeAccessorType("System.String")] object owner, string left, string right);

    [return: Generic<string[]>(["a", null])]
    static int Main([Any(Value = (byte)7)] string[] arguments)
    {
        Optional<int>();
        return abs(SizeOf([])) + Concat(null, Name, perThread[1]).Length + fixedInPlace.Number + pointer(0);
    }

    static void Optional<[Any] T>(decimal price = 1.5m, string text = "default", Size size = Constant) { }
}
