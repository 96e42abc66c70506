// Writes assemblies that each hold one huge method, and runs them. The C# compiler would take far longer to make these.
//   write COUNT SHAPE...   saves SHAPE-COUNT.dll for each shape, or for all if none is named
//   run CALLS FILE...      prints a checksum of that many calls to each file's method
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

public struct Point
{
    public int X, Y;
}

public class Item
{
    public static int Total;
    public int Number { get; set; }
    public string Text;
    public virtual int Work(int x) => x + Number;
    public static int Small(int x) => x * 5 + 1;
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Far(int x) => x * 3 + 7;
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void Change(ref int x) => x += 3;
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Weigh(object value) => value is Array array ? array.Length : ((Item)value).Number;
    public static int Sum(Point point) => point.X + point.Y;
    public static bool Matches(string text, string other) => text == other;
}

public sealed class Special : Item
{
    public override int Work(int x) => x ^ 21;
}

// A method is its head, `count / Weight` copies of its piece, and its tail. It takes an int[], an Item and a string.
// In a piece: a, b and c are three of twelve locals; `own` is the piece's local, and `old` and `following` are those of
// other pieces; # is its number; labels that start with a dot are its own; .previous, .this and .next mark the pieces.
record Shape(int Weight, string Piece, string Head = "", string Tail = "");

static class Program
{
    const string Mix = "ldloc a; ldloc b; ldc.i4 #; xor; add; stloc a;";
    const string Element = "ldarg.0; ldloc b; ldc.i4 31; and; ldelem.i4; ldloc a; add; stloc a;";
    const string Loop = "ldc.i4 0; stloc i; br .test; .body:; ldloc a; ldarg.0; ldloc i; ldelem.i4; add; stloc a;" +
        "ldloc i; ldc.i4 1; add; stloc i; .test:; ldloc i;";
    const string Dispatch = "again:; ldloc i; ldc.i4 7919; mul; ldc.i4 pieces; rem.un; switch; br join;";
    const string Repeat = "join:; ldloc i; ldc.i4 1; add; dup; stloc i; ldc.i4 20000; blt again;";

    static readonly Dictionary<string, Shape> Shapes = new()
    {
        ["line"] = new(3, Mix + Element + "ldsfld Total; ldloc c; add; stsfld Total;"),
        ["branches"] = new(3, $"ldloc b; ldloc c; bgt .else; {Mix} br .next; .else:; {Element}"),
        ["returns"] = new(2, $"{Mix} ldloc a; ldc.i4 #; bne.un .next; ldloc b; ret;"),
        ["ladder"] = new(2, $"ldloc c; ldc.i4 #; bne.un .next; {Mix} br end;"),
        ["conditions"] = new(1, "ldloc a; ldc.i4 #; beq end;", Tail: Mix),
        ["choices"] = new(1, "ldloc a; ldloc b; ldloc c; blt .else; ldloc b; br .join; .else:; ldc.i4 #; .join:; add; stloc a;"),
        ["locals"] = new(10, $"ldloc a; ldloc old; add; stloc own; ldloc b; ldc.i4 #; blt .next; {Mix}"),
        ["locals-and-loop"] = new(10, $"ldloc b; ldc.i4 #; blt .next; ldloc a; stloc own;", Tail: $"{Loop} ldc.i4 3000; blt .body;"),
        ["shifts"] = new(
            10, "ldloc following; stloc own;", "top:;",
            $"{Mix} ldloc a; stloc own; ldloc b; ldloc own0; add; stloc b; ldloc i; ldc.i4 1; add; dup; stloc i; ldc.i4 50; blt top;"),
        ["held"] = new(10, "ldloc a; call Far; dup; stloc a; stloc own;", Tail: "all; stloc a;"),
        ["counters"] = new(10, "ldloc own; ldloc a; add; dup; stloc own; stloc b; br join;", Dispatch, Repeat),
        ["guarded-locals"] = new(10, $"try; {Element} ldloc old; ldloc a; add; stloc own; catch; pop; {Mix} end;"),
        ["escapes"] = new(
            5, "newobj .ctor; stloc o; ldloc a; ldc.i4 #; bne.un .next; ldloc o; call Weigh; stloc b;"),
        ["backwards"] = new(3, $"{Mix} ldloc a; brtrue .previous; br end;", "br last; .previous:; br end;", "last:; br .previous;"),
        ["addresses"] = new(10, "ldloca own; call Change; ldloc a; ldloc own; add; stloc a;", Tail: $"{Loop} ldc.i4 64; blt .body;"),
        ["calls"] = new(2, "ldloc b; call Small; stloc a; ldloc c; call Far; stloc b;"),
        ["virtuals"] = new(1, "ldarg.1; ldloc b; callvirt Work; stloc a;"),
        ["casts"] = new(2, "ldarg.1; stloc o; ldloca o; volatile.; ldind.ref; castclass Item; ldloc b; callvirt Work; stloc a;"),
        ["structs"] = new(3, "ldloca p; ldloc a; stfld X; ldloca p; ldc.i4 #; stfld Y; ldloc p; call Sum; stloc b;"),
        ["catches"] = new(10, $"try; {Element} ldloc a; call Far; stloc c; catch; pop; {Mix} end;"),
        ["finallys"] = new(10, $"try; {Element} finally; {Mix} end;"),
        ["filters"] = new(20, $"try; {Element} filter; pop; ldloc c; ldc.i4 1; and; filtered; pop; {Mix} end;"),
        ["leaves"] = new(3, $"{Element} ldloc a; ldc.i4 #; bne.un .next; leave end;", "try;", $"finally; {Mix} end;"),
        ["loops"] = new(5, $"{Loop} ldc.i4 3; blt .body;"),
        ["long-loops"] = new(50, $"{Loop} ldarg.0; ldlen; conv.i4; blt .body;"),
        ["retries"] = new(3, $"{Mix} ldloc a; ldloc i; or; ldc.i4 #; bne.un .next; ldc.i4 -1; stloc i; br top;", "top:;"),
        ["array"] = new(1, "dup; ldc.i4 #; ldstr; stelem.ref;", "ldc.i4 pieces; newarr String;", "call Weigh; stloc a;"),
        ["objects"] = new(
            3, "dup; ldc.i4 #; newobj .ctor; dup; ldloc a; callvirt set_Number; dup; ldstr; stfld Text; stelem.ref;",
            "ldc.i4 pieces; newarr Item;", "call Weigh; stloc a;"),
        ["temporaries"] = new(3, "newobj .ctor; dup; ldloc a; callvirt set_Number; ldloc b; callvirt Work; stloc c;"),
        ["switch"] = new(10, $"{Mix} br join;", Dispatch, Repeat),
        ["switch-of-calls"] = new(10, "ldloc b; call Small; stloc a; ldloc a; brfalse end; br join;", Dispatch, Repeat),
        ["switch-of-gaps"] = new(10, $"{Mix} br join;", Dispatch.Replace("switch", "switch join"), Repeat),
        ["machine"] = new(
            10, $"{Mix} ldc.i4 #; ldc.i4 1; add; stloc i; br again;", "again:; ldloc i; switch; br end;"),
        ["texts"] = new(10, $"ldarg.2; ldstr; call Matches; brfalse .next; {Mix} br end;"),
    };

    static void Main(string[] args)
    {
        int number = int.Parse(args[1]);
        if (args[0] == "write")
        {
            foreach (string name in args.Length > 2 ? args[2..] : Shapes.Keys.ToArray())
                Write($"{name}-{number}", Shapes[name], number / Shapes[name].Weight);
            return;
        }
        foreach (string file in args[2..])
        {
            var method = Assembly.LoadFrom(file).GetType("Huge").GetMethod("Run").CreateDelegate<Func<int[], Item, string, int>>();
            Console.WriteLine($"{Path.GetFileName(file)} {Run(method, number)}");
        }
    }

    static int Run(Func<int[], Item, string, int> method, int calls)
    {
        int[] numbers = new int[3000];
        int sum = 0;
        for (int call = 0; call < calls; call++)
        {
            for (int index = 0; index < 64; index++)
                numbers[index] = (index * index + call) * 7919 + 1000000;
            sum = sum * 31 + method(numbers, call % 8 == 7 ? new Special() : new Item { Number = call }, $"text {call}");
        }
        return sum + Item.Total;
    }

    static void Write(string name, Shape shape, int pieces)
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName(name), typeof(object).Assembly);
        TypeBuilder type = assembly.DefineDynamicModule(name).DefineType("Huge", TypeAttributes.Public);
        MethodBuilder method = type.DefineMethod(
            "Run", MethodAttributes.Public | MethodAttributes.Static, typeof(int), [typeof(int[]), typeof(Item), typeof(string)]);
        var writer = new Writer(method.GetILGenerator(), pieces);
        for (int index = 0; index < 12; index++)
            writer.Add($"ldarg.0; ldc.i4 {index}; ldelem.i4; stloc v{index};");
        writer.Add(shape.Head);
        for (; writer.Piece < pieces; writer.Piece++)
            writer.Add($".this:; {shape.Piece}");
        writer.Add($".this:; {shape.Tail} end:; ldloc v0;");
        for (int index = 1; index < 12; index++)
            writer.Add($"ldloc v{index}; add;");
        writer.Add("ret");
        type.CreateType();
        assembly.Save(name + ".dll");
    }
}

sealed class Writer(ILGenerator il, int pieces)
{
    static readonly Dictionary<string, OpCode> Codes =
        typeof(OpCodes).GetFields().Select(field => (OpCode)field.GetValue(null)).ToDictionary(code => code.Name);
    static readonly Dictionary<string, MemberInfo> Members = new MemberInfo[] { typeof(Item), typeof(string) }
        .Concat(typeof(Item).GetMembers()).Concat(typeof(Point).GetFields()).DistinctBy(member => member.Name)
        .ToDictionary(member => member.Name);
    readonly Dictionary<string, LocalBuilder> locals = [];
    readonly Dictionary<(string, int), Label> labels = [];
    public int Piece;

    Label LabelOf(string name, int piece)
    {
        var key = name switch
        {
            ".next" => (".this", piece + 1),
            ".previous" => (".this", piece - 1),
            _ => (name, name[0] == '.' ? piece : 0),
        };
        return labels.TryGetValue(key, out Label label) ? label : labels[key] = il.DefineLabel();
    }

    LocalBuilder LocalOf(string name)
    {
        name = name switch
        {
            "a" or "b" or "c" => $"v{(Piece * (name[0] * 2 - 193) + name[0] + Piece / 12 * name[0]) % 12}",
            "own" => $"own{Piece}",
            "following" => $"own{Piece + 1}",
            "old" => $"own{Piece / 2}",
            _ => name,
        };
        Type type = name == "p" ? typeof(Point) : name == "o" ? typeof(object) : typeof(int);
        return locals.TryGetValue(name, out LocalBuilder local) ? local : locals[name] = il.DeclareLocal(type);
    }

    public void Add(string text)
    {
        foreach (string line in text.Split(';', StringSplitOptions.TrimEntries | StringSplitOptions.RemoveEmptyEntries))
        {
            switch (line.Split(' '))
            {
                case [[.. var label, ':']]: il.MarkLabel(LabelOf(label, Piece)); break;
                case ["all"]: Add("ldc.i4 0;" + string.Concat(Enumerable.Range(0, pieces).Select(piece => $"ldloc own{piece}; add;"))); break;
                case ["try"]: il.BeginExceptionBlock(); break;
                case ["catch"]: il.BeginCatchBlock(typeof(Exception)); break;
                case ["filter"]: il.BeginExceptFilterBlock(); break;
                case ["filtered"]: il.BeginCatchBlock(null); break;
                case ["finally"]: il.BeginFinallyBlock(); break;
                case ["end"]: il.EndExceptionBlock(); break;
                case ["ldstr"]: il.Emit(OpCodes.Ldstr, $"text {Piece % 50000}"); break;
                case ["switch"]: il.Emit(OpCodes.Switch, [.. Enumerable.Range(0, pieces).Select(piece => LabelOf(".this", piece))]); break;
                case ["switch", var gap]:
                    il.Emit(OpCodes.Switch, [.. Enumerable.Range(0, pieces).Select(piece => LabelOf(piece % 2 == 0 ? ".this" : gap, piece))]);
                    break;
                case ["ldc.i4", var value]: il.Emit(OpCodes.Ldc_I4, value == "#" ? Piece : value == "pieces" ? pieces : int.Parse(value)); break;
                case [var code]: il.Emit(Codes[code]); break;
                case [var code, var operand]: Add(Codes[code], operand); break;
            }
        }
    }

    void Add(OpCode code, string operand)
    {
        switch (code.OperandType)
        {
            case OperandType.InlineVar: il.Emit(code, LocalOf(operand)); break;
            case OperandType.InlineBrTarget: il.Emit(code, LabelOf(operand, Piece)); break;
            case OperandType.InlineField: il.Emit(code, (FieldInfo)Members[operand]); break;
            case OperandType.InlineType: il.Emit(code, (Type)Members[operand]); break;
            case OperandType.InlineMethod when operand == ".ctor": il.Emit(code, (ConstructorInfo)Members[operand]); break;
            default: il.Emit(code, (MethodInfo)Members[operand]); break;
        }
    }
}
