// `huge-types COUNT SHAPE...` writes a type with that many of something, and prints what loading it does.
// `huge-types COUNT doubling FILE` saves an assembly whose signatures each mention the one before twice.
// test: library libraries/Rows.cs
using System;
using System.Collections.Generic;
using System.IO;

static class Program
{
    const int Second = 0x02000002, Third = 0x02000003, Spec = 0x1B000001, FirstMethod = 0x06000001, Reference = 0x0A000001;
    const int Explicit = 0x111, NewVirtual = 0x146, Override = 0x46, Abstract = 0x5C6, Final = 0x161;
    static int count;
    static Rows A => new();

    static string Number(int number) => number < 0x80 ? $"{number:X2}" : number < 0x4000 ? $"{number | 0x8000:X4}" : $"{number | 0xC0000000:X8}";
    static string Class(int token) => "12" + Number((token & 0xFFFFFF) << 2);
    static Rows Each(this Rows rows, Func<Rows, int, Rows> add) => rows.Times(count, add);
    static Rows Methods(this Rows rows, int flags) => rows.Each((r, n) => r.Method(flags, name: "F" + n));
    static Rows OverridesAll(this Rows rows, int first) => rows.Each((r, n) => r.Method(Final, name: "G" + n).Overrides(first + n));
    static Rows Fields(this Rows rows, string signature, int stride) => rows.Each((r, n) => r.Field(signature).Offset((count - 1 - n) * stride));
    static Rows Wide() => A.Interface().Each((r, n) => r.Bodiless(Abstract, name: "F" + n));
    static Rows Many() => A.Each((r, n) => r.Interface().Bodiless(Abstract, name: "F" + n));
    static Rows ImplementsAll(this Rows rows, int first) => rows.Each((r, n) => r.Implements(first + n));
    static Rows Variables(this Rows rows) => rows.Each((r, n) => r.Variable(0, n));

    static readonly Dictionary<string, Func<Rows>> Shapes = new()
    {
        ["fields"] = () => A.Class().Each((r, n) => r.Field(n % 2 == 0 ? "06 05" : "06 1C")),
        ["explicit-bytes"] = () => A.Struct(Explicit).Fields("06 05", 1),
        ["explicit-references"] = () => A.Struct(Explicit).Fields("06 1C", 8),
        ["explicit-byrefs"] = () => A.RefStruct(Explicit).Fields("06 10 08", 8),
        ["united-byrefs"] = () => A.RefStruct(Explicit).Fields("06 10 08", 0),
        ["nested-byrefs"] = () => A.RefStruct(Explicit).Fields("06 10 08", 8).RefStruct(Explicit).Field("06 11 08").Offset(0).Field("06 11 08").Offset(0),
        ["overlapped-byref"] = () => A.RefStruct(Explicit).Fields("06 10 08", 8).Field("06 05").Offset(3),
        ["overrides"] = () => A.Class().Methods(NewVirtual).Type(1, Second).Methods(Override),
        ["named-overrides"] = () => A.Class().Methods(NewVirtual).Type(1, Second).Each((r, n) => r.Method(Override, name: "F" + n).Overrides(FirstMethod + n)),
        ["implementations"] = () => Wide().Class().Implements(Second).Methods(NewVirtual),
        ["named-implementations"] = () => Wide().Class().Implements(Second).OverridesAll(FirstMethod),
        ["referenced-implementations"] = () => Wide().Each((r, n) => r.Reference(Second, "F" + n, "20 00 01")).Class().Implements(Second).OverridesAll(Reference),
        ["default-implementations"] = () => Wide().Interface().Implements(Second).OverridesAll(FirstMethod).Class().Implements(Third),
        ["interfaces"] = () => Many().Class().ImplementsAll(Second).Methods(NewVirtual),
        ["named-interfaces"] = () => Many().Class().ImplementsAll(Second).OverridesAll(FirstMethod),
        ["inherited-interfaces"] = () => Many().Abstract().ImplementsAll(Second).Methods(NewVirtual).Type(1, Second + count),
        ["generic-with-interfaces"] = () => Many().Class().Variable().ImplementsAll(Second).Methods(NewVirtual),
        ["instantiated-interfaces"] = () => A.Interface().Variable().Bodiless(Abstract).Each((r, n) => r.Class().Spec("15 12 08 01" + Class(Third + n))).Class().ImplementsAll(Spec).Method(NewVirtual),
        ["overloads"] = () => A.Each((r, n) => r.Class()).Class().Each((r, n) => r.Method(NewVirtual, "20 00" + Class(Second + n))).Type(1, Second + count).Each((r, n) => r.Method(Override, "20 00" + Class(Second + n))),
        ["variables"] = () => A.Class().Variables(),
        ["constraints"] = () => Many().Class().Variable().Each((r, n) => r.Constraint(Second + n)),
        ["nested-types"] = () => A.Class().Each((r, n) => r.Type(2).Nested(Second)),
    };

    // A modifier may name a TypeSpec.
    static Rows Doubling() => A.Spec("08")
        .Each((r, n) => r.Spec($"20 {Number((n + 1) << 2 | 2)} 20 {Number((n + 1) << 2 | 2)} 08"))
        .Runs($"D0 {count + 1:X2}00001B 26");

    static void Main(string[] arguments)
    {
        count = int.Parse(arguments[0]);
        if (arguments is [_, "doubling", string path])
            File.WriteAllBytes(path, Doubling().Image());
        else
            foreach (string shape in arguments[1..])
                Console.WriteLine($"{shape}: {Shapes[shape]().Outcome()}");
    }
}
