// Reading and writing fields, invoking every kind of method, and the metadata behind members.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;

struct Pair
{
    public string Name;
    public long Number;
    public void Bump(int by) => Number += by;
    public override string ToString() => $"{Name}:{Number}";
}

unsafe class Holder
{
    public static Pair SharedPair;
    public static int? SharedNullable;
    [ThreadStatic] public static string PerThread;
    public static readonly int Fixed = Environment.ProcessorCount > 0 ? 3 : 0;
    public const DayOfWeek Day = DayOfWeek.Friday;
    public Pair OwnPair;
    public double? OwnNullable;
    public int *Pointer;
    public volatile byte Flag;
    [MarshalAs(UnmanagedType.ByValArray, SizeConst = 4, ArraySubType = UnmanagedType.I2)] public short[] Marshalled;

    static int slot = 41;
    public static ref int Slot() => ref slot;
    public static ref int Nowhere() => ref System.Runtime.CompilerServices.Unsafe.NullRef<int>();
    public static int *Next(int *pointer) => pointer + 1;
    public static int? Twice(int? value, ref long? total) { total += value; return value * 2; }
    public static Pair Many(byte a, Pair b, float c, Pair d, double e, string f, long g, int h, short i, decimal j) =>
        new() { Name = $"{a}{b}{c}{d}{e}{f}{g}{h}{i}{j}", Number = 1 };
    public static string Defaults(int number = 4, string text = "x", DayOfWeek day = DayOfWeek.Monday, object none = null) => $"{number}{text}{day}{none}";
    [DllImport("libc", EntryPoint = "abs", SetLastError = true)] public static extern int Absolute(int value);

    public static int Guarded(int value)
    {
        try { return 10 / value; }
        catch (DivideByZeroException) when (value == 0) { return -1; }
        finally { slot++; }
    }
}

class Failing { public static int Value = 1; static Failing() => throw new InvalidOperationException(); }

interface IShape { int Sides { get; } string Describe() => "shape"; static virtual int Make() => 0; T Echo<T>(T value); }
class Base : IShape { public virtual int Sides => 3; public T Echo<T>(T value) => value; public virtual event Action Changed { add { } remove { } } }
class Derived : Base { public override int Sides => 4; public override event Action Changed { add { } remove { } } }
class Generic<T> { public T Item { get; set; } }
class Hiding : Generic<int> { public new int Item { get; set; } }

[AttributeUsage(AttributeTargets.All, AllowMultiple = true, Inherited = false)]
class Note(object value, Type type, DayOfWeek[] days) : Attribute
{
    public object Extra { get; set; }
    public string[] Words;
    static string Show(object item) => item is Array array ? $"{item.GetType().Name}{{{string.Join(",", array.Cast<object>().Select(Show))}}}" : $"{item}";
    public override string ToString() => $"{Show(value)} {type} {Show(days)} {Show(Extra)} {Show(Words)}";
}

[Note(new object[] { 1.5, "text", typeof(List<int[]>), DayOfWeek.Sunday, new[] { 'a' }, null }, null, null, Extra = 7L)]
[Note(null, typeof(Dictionary<,>), new[] { DayOfWeek.Monday }, Words = new[] { "é", null }, Extra = null)]
unsafe class Program
{
    static string Try(Func<object> action)
    {
        try { return "" + (action() ?? "null"); }
        catch (Exception e) { return e.GetType().Name + "/" + e.InnerException?.GetType().Name; }
    }

    static void Fields()
    {
        var holder = new Holder();
        var values = new Dictionary<string, object> {
            ["SharedPair"] = new Pair { Name = "s", Number = 1 }, ["SharedNullable"] = 5, ["PerThread"] = "mine", ["Fixed"] = 9,
            ["OwnPair"] = new Pair { Name = "o", Number = 2 }, ["OwnNullable"] = 2.5, ["Flag"] = (byte)200, ["Day"] = DayOfWeek.Monday,
        };
        foreach (var (name, value) in values)
        {
            FieldInfo field = typeof(Holder).GetField(name);
            foreach (object next in new[] { value, null, value })
                Console.Write(Try(() => { field.SetValue(holder, next); return field.GetValue(holder); }) + " ");
            Console.WriteLine(field.Attributes + " " + string.Join(",", field.GetRequiredCustomModifiers().AsEnumerable()));
        }
        FieldInfo pointer = typeof(Holder).GetField("Pointer");
        pointer.SetValue(holder, Pointer.Box((int *)64, typeof(int *)));
        Console.WriteLine($"{(long)holder.Pointer} {(long)Pointer.Unbox(pointer.GetValue(holder))} {Holder.PerThread} {Holder.SharedPair}");
        Console.WriteLine(Try(() => typeof(Failing).GetField("Value").GetValue(null)));
        var marshal = typeof(Holder).GetField("Marshalled").GetCustomAttribute<MarshalAsAttribute>();
        Console.WriteLine($"{marshal.Value} {marshal.SizeConst} {marshal.ArraySubType}");
        Console.WriteLine(string.Join(",", typeof(Holder).GetFields().Select(field => field.Name)));
        FieldInfo day = typeof(Holder).GetField("Day");
        Console.WriteLine(day.Module.ResolveField(day.MetadataToken).GetRawConstantValue());

        var pair = new Pair();
        typeof(Pair).GetField("Name").SetValueDirect(__makeref(pair), "direct");
        Console.WriteLine(typeof(Pair).GetField("Name").GetValueDirect(__makeref(pair)));
    }

    static object Call(string name, params object[] arguments) => typeof(Holder).GetMethod(name).Invoke(null, arguments);

    static void Calls()
    {
        var pair = new Pair { Name = "p", Number = 2 };
        for (int round = 0; round < 3; round++)
        {
            object[] twice = { 4, 10L };
            object boxed = pair;
            typeof(Pair).GetMethod("Bump").Invoke(boxed, new object[] { 5 });
            Console.WriteLine($"{Call("Slot")} {Try(() => Call("Nowhere"))} {(long)Pointer.Unbox(Call("Next", (nint)8))} " +
                              $"{Call("Twice", twice)} {twice[1]} {Call("Twice", null, null) == null} {boxed} {Call("Absolute", -3)}");
            Console.WriteLine(Call("Many", (byte)1, pair, 2f, pair, 3.0, "f", 4L, 5, (short)6, 7m));
            Console.WriteLine(Call("Defaults", Type.Missing, Type.Missing, Type.Missing, Type.Missing));
            Console.WriteLine($"{typeof(int?).GetMethod("GetValueOrDefault", Type.EmptyTypes).Invoke(8, null)} " +
                              $"{typeof(IShape).GetProperty("Sides").GetValue(new Derived())} " +
                              $"{typeof(IShape).GetMethod("Echo").MakeGenericMethod(typeof(Pair)).Invoke(new Base(), new object[] { pair })} " +
                              $"{Activator.CreateInstance(typeof(string), 'z', 3)} {Activator.CreateInstance(typeof(int[,]), 2, 3)}");
        }
    }

    static void Metadata()
    {
        MethodBody body = typeof(Holder).GetMethod("Guarded").GetMethodBody();
        Console.WriteLine($"{body.GetILAsByteArray().Length} {body.MaxStackSize} {body.InitLocals} {string.Join(";", body.LocalVariables)}");
        Console.WriteLine(string.Join("\n", body.ExceptionHandlingClauses));
        var import = typeof(Holder).GetMethod("Absolute").GetCustomAttribute<DllImportAttribute>();
        Console.WriteLine($"{import.Value} {import.EntryPoint} {import.SetLastError}");
        InterfaceMapping map = typeof(Derived).GetInterfaceMap(typeof(IShape));
        foreach (string line in map.InterfaceMethods.Zip(map.TargetMethods, (declared, target) => $"{declared} -> {target?.DeclaringType}.{target?.Name}").Order(StringComparer.Ordinal))
            Console.WriteLine(line);
        Console.WriteLine($"{typeof(Derived).GetProperty("Sides").GetMethod.GetBaseDefinition().DeclaringType} {typeof(Derived).GetEvents().Length} " +
                          $"{typeof(Derived).GetProperties().Length} {typeof(Derived).GetMethods().Length} {typeof(Hiding).GetProperties().Length}");
        foreach (Note note in typeof(Program).GetCustomAttributes<Note>())
            Console.WriteLine(note);
        Console.WriteLine(typeof(Program).GetCustomAttributesData().First(data => data.AttributeType == typeof(Note)).ConstructorArguments.Count);
    }

    static void Main()
    {
        Fields();
        Calls();
        Metadata();
    }
}
