// Writes one small assembly for each of many rules of ECMA-335 II.22 and II.23, and prints what loading it does.
// test: library libraries/Rows.cs
using System;

static class Program
{
    const int Second = 0x02000002, Third = 0x02000003, Spec = 0x1B000001, FirstMethod = 0x06000001, Reference = 0x0A000001;
    static Rows A => new();
    static void Try(string name, Rows rows) => Console.WriteLine($"{name}: {rows.Outcome()}");

    static void Main()
    {
        Assemblies();
        Types();
        Enums();
        Delegates();
        Fields();
        Methods();
        Signatures();
        Variables();
        Overrides();
        Operands();
    }

    static void Assemblies()
    {
        Try("plain", A.Class());
        Try("no Assembly row", new Rows(null).Class());
        Try("assembly name with a slash", new Rows("a/b").Class());
        Try("no types", new Rows(hasGlobalType: false));
        Try("two types of one name", A.Type(1, name: "X").Type(1, name: "X"));
        Try("global abstract method in use", A.Bodiless(0x416, "00 00 01").Function("00 00 01").Runs("FE06 02000006 26"));
    }

    static void Types()
    {
        foreach (int flags in new[] { 0x19, 0x30001, 0x40001, 0x801, 0x1001, 0x1009, 0x181, 0x7F000041, 2, 7 })
            Try($"class with flags {flags:X}", A.Type(flags));
        foreach (int flags in new[] { 0x21, 0x1A1, 0xA9, 0xB1, 0xB9, 0x10A1 })
            Try($"interface with flags {flags:X}", A.Type(flags, 0));
        foreach (int flags in new[] { 9, 0x119, 0x30101, 0x1101, 0x1109 })
            Try($"struct with flags {flags:X}", A.Struct(flags).Field("06 08"));
        Try("interface below Object", A.Type(0xA1));
        Try("interface below a class", A.Class().Type(0xA1, Second));
        Try("interface below ValueType", A.Type(0xA1, Rows.ValueType));
        Try("interface below nothing known", A.Type(0xA1, Rows.Absent));
        Try("empty name", A.Type(1, name: ""));
        Try("long name", A.Type(1, name: new string('n', 1100)));
        Try("no parent", A.Type(1, 0));
        foreach (int parent in new[] { 0x02000001, Second, 0x1B000063, Rows.List, Rows.Absent })
            Try($"parent {parent:X8}", A.Type(1, parent));
        foreach (string parent in new[] { "1C", "08", "1D 08", "15 11 19 01 08", "15 12 19 02 08 08",
            "15 12 19 00", "15 12 05 01 08", "15 12 19 01 01", "15 12 19 01 13 00", "" })
            Try($"parent signature {parent}", A.Spec(parent).Type(1, Spec));
        Try("generic below open parent", A.Class().Variable().Type(1, Second).Variable());
        Try("nested", A.Class().Type(2).Nested(Second));
        Try("nested in the global type", A.Type(2).Nested(0x02000001));
        Try("nested twice", A.Class().Class().Type(2).Nested(Second).Nested(Third));
        Try("nested in what cannot load", A.Type(1, 0).Type(2).Nested(Second));
        Try("imported class with a field", A.Type(0x1001).Field("06 08"));
        Try("imported class with a body", A.Type(0x1001).Method(6));
        Try("imported interface with a body", A.Type(0x10A1, 0).Method(0x146));
        Try("imported class below another", A.Class().Type(0x1001, Second));
        Try("imported class with a runtime method", A.Type(0x1001).Bodiless(0x1886, name: ".ctor", implementation: 0x1003));
        Try("packing of automatic class", A.Class().Layout(3, 0));
        Try("packing of 256", A.Struct().Layout(256, 0));
        Try("size of automatic struct", A.Struct(0x101).Layout(0, 0xFFFFFFFF));
        Try("size of 4 GB", A.Struct().Layout(0, 0xFFFFFFFF));
        Try("size below the fields", A.Struct().Layout(0, 1).Field("06 0A"));
        Try("interface named twice", A.Abstract().Implements(Rows.Disposable).Implements(Rows.Disposable));
        foreach (int token in new[] { Rows.Object, Rows.Absent })
            Try($"implements {token:X8}", A.Abstract().Implements(token));
        Try("implements an array", A.Spec("1D 08").Abstract().Implements(Spec));
    }

    static void Enums()
    {
        foreach (int flags in new[] { 0x101, 1, 0x109, 0x111, 0x181 })
            Try($"enum with flags {flags:X}", A.Enumeration(flags));
        Try("enum with a method", A.Enumeration().Function("00 00 01"));
        Try("enum with an interface", A.Interface().Enumeration().Implements(Second));
        Try("enum with a static", A.Enumeration().Static("06 08"));
        Try("enum with two fields", A.Enumeration().Field("06 08"));
        Try("enum without a field", A.Type(0x101, Rows.Enum));
        foreach (string signature in new[] { "06 08", "06 03", "06 18", "06 0F 08", "06 11 1D", "06 1C" })
            Try($"enum of {signature}", A.Type(0x101, Rows.Enum).Field(signature));
        Try("enum of an enum", A.Enumeration().Type(0x101, Rows.Enum).Field("06 11 08"));
        Try("enum of a variable", A.Class().Variable().Type(0x102, Rows.Enum).Nested(Second).Variable().Field("06 13 00"));
    }

    static void Delegates()
    {
        Try("delegate", A.BareDelegate().New().Invoke());
        Try("delegate without constructor", A.BareDelegate().Invoke());
        Try("delegate with other constructor", A.BareDelegate().New("20 00 01").Invoke());
        Try("delegate with two constructors", A.BareDelegate().New().New("20 00 01").Invoke());
        Try("delegate with constructor in IL", A.BareDelegate().Method(0x1886, "20 02 01 1C 18", ".ctor").Invoke());
        Try("Invoke in IL", A.BareDelegate().New().Method(0x1C6, name: "Invoke"));
        Try("Invoke twice", A.BareDelegate().New().Invoke().Invoke(signature: "20 00 08"));
        Try("static Invoke", A.BareDelegate().New().Invoke(0x96, "00 00 01"));
        Try("plain Invoke", A.BareDelegate().New().Invoke(0x86));
        Try("abstract Invoke", A.Type(0x181, Rows.Delegate).New().Invoke(0x5C6));
        Try("Invoke as internal call", A.BareDelegate().New().Bodiless(0x1C6, name: "Invoke", implementation: 0x1003));
        Try("other runtime method", A.BareDelegate().New().Invoke().Invoke(name: "Other"));
        Try("delegate with a field", A.BareDelegate().New().Invoke().Field("06 08"));
    }

    static void Fields()
    {
        foreach (int flags in new[] { 0, 7, 0x17, 0x76, 0x56, 0x46, 0x406, 0x1006, 0x2006, 0x8006, 0x106, 0x156 })
            Try($"field with flags {flags:X}", A.Class().Field("06 08", flags));
        Try("field without a name", A.Class().Field("06 08", name: ""));
        Try("two fields alike", A.Class().Field("06 08").Field("06 08"));
        Try("instance field in an interface", A.Interface().Field("06 08"));
        Try("instance literal in an interface", A.Interface().Field("06 08", 0x46));
        foreach (string signature in new[] { "26 08", "06 08 08", "06 16", "06 12 21", "06 12 1D", "06 1D 10 08",
            "06 0F 01", "06 1D 13 00", "06 14 08 00" })
        {
            Try($"field {signature}", A.Class().Field(signature));
            Try($"static {signature}", A.Class().Static(signature));
            Try($"literal {signature}", A.Class().Field(signature, 0x56));
        }
        Try("data", A.Class().Field("06 08", 0x116).Data());
        Try("data of an instance field", A.Class().Field("06 08", 0x106).Data());
        Try("data outside the file", A.Class().Field("06 08", 0x116).Data(0x1000000));
        Try("data in a generic class", A.Class().Variable().Field("06 08", 0x116).Data());
        Try("instance field for each thread", A.Class().Field("06 08").PerThread());
        Try("static of its own struct", A.Struct().Static("06 11 08"));
        Try("offset in a sequential struct", A.Struct().Field("06 08").Offset(4));
    }

    static void Methods()
    {
        foreach (int flags in new[] { 0, 7, 0x26, 0x106, 0x206, 0x446, 0x406, 0x1006, 0x1806, 0x2006, 0x2046,
            0x4006, 0xE })
        {
            Try($"method with flags {flags:X}", A.Abstract().Method(flags));
            Try($"method with flags {flags:X} and no body", A.Abstract().Bodiless(flags));
        }
        foreach (int flags in new[] { 0x16, 0x36, 0x116, 0x416, 0x456, 0x56, 0x1816, 0x2016 })
        {
            Try($"static with flags {flags:X} and no body", A.Abstract().Bodiless(flags, "00 00 01"));
            Try($"interface static with flags {flags:X}", A.Interface().Method(flags, "00 00 01"));
            Try($"interface static with flags {flags:X} and no body", A.Interface().Bodiless(flags, "00 00 01"));
        }
        foreach (int implementation in new[] { 1, 2, 3, 4, 5, 7, 0x10, 0x1000, 0x1003, 0x1001, 0x2000, 0x108 })
        {
            Try($"implementation {implementation:X}", A.Class().Function("00 00 01", implementation));
            Try($"implementation {implementation:X} and no body", A.Class().Bodiless(0x16, "00 00 01", implementation: implementation));
            Try($"import with implementation {implementation:X}", A.Class().Bodiless(0x2016, "00 00 01", implementation: implementation).Imported());
            Try($"abstract with implementation {implementation:X}", A.Interface().Bodiless(0x5C6, implementation: implementation));
        }
        Try("abstract in a plain class", A.Class().Bodiless(0x5C6));
        Try("abstract static in a plain class", A.Class().Bodiless(0x416, "00 00 01"));
        Try("abstract and final", A.Abstract().Bodiless(0x5E6));
        Try("abstract in an interface that is not", A.Type(0x21, 0).Bodiless(0x5C6));
        Try("method without a name", A.Class().Method(0x46, name: ""));
        Try("long method name", A.Class().Method(6, name: new string('n', 1100)));
        Try("two methods alike", A.Class().Method(6).Method(6));
        Try("two virtual methods alike", A.Class().Method(0x146).Method(0x146));
        Try("virtual constructor", A.Class().Method(0x1846, name: ".ctor"));
        Try("virtual constructor without flags", A.Class().Method(0x46, name: ".ctor"));
        Try("constructor without flags", A.Class().Method(6, name: ".ctor"));
        Try("static constructor named as instance", A.Class().Method(0x1816, "00 00 01", ".ctor"));
        Try("instance constructor named as static", A.Class().Method(0x1806, name: ".cctor"));
        Try("constructor in an interface", A.Interface().Method(0x1806, name: ".ctor"));
        foreach (string signature in new[] { "00 00 01", "00 00 08", "05 00 01" })
            Try($"initializer {signature}", A.Class().Method(0x1816, signature, ".cctor"));
        Try("generic initializer", A.Class().Method(0x1816, "10 01 00 01", ".cctor").MethodVariable());
        Try("two initializers", A.Class().Method(0x1816, "00 00 01", ".cctor").Method(0x1816, "00 00 01", ".cctor"));
        foreach (string name in new[] { "_VtblGap", "_VtblGap1_4", "_VtblGap7" })
        {
            Try($"gap {name}", A.Type(0x10A1, 0).Bodiless(0x1806, name: name, implementation: 3));
            Try($"abstract gap {name}", A.Interface().Bodiless(0x1DC6, name: name).Class().Implements(Second));
        }
        Try("import with a body", A.Class().Method(0x2016, "00 00 01").Imported());
        Try("instance import", A.Class().Bodiless(0x2006).Imported());
        Try("generic import", A.Class().Bodiless(0x2016, "10 01 00 01").Imported().MethodVariable());
    }

    static void Signatures()
    {
        foreach (string signature in new[] { "00 00", "00 01 01", "05 00 01", "06 08", "80 00 01", "00 00 01 08",
            "10 00 00 01", "10 01 00 01" })
            Try($"static signature {signature}", A.Class().Function(signature));
        foreach (string type in new[] { "01", "17", "00", "41 08", "45 08", "46 08", "10 01", "10 10 08", "10 16",
            "0F 01", "1D 01", "1D 10 08", "12 00", "12 7D", "12 0C", "12 10", "12 06", "12 07", "12 21", "11 05",
            "13 00", "1E 00", "1F 7D 08", "20 05", "14 08 00", "14 08 00 00 00", "14 08 01 02 01 01 00",
            "14 08 21 00 00", "14 08 81 00 00 00", "14 01 01 00 00", "15 12 19 00", "15 12 19 01 01",
            "15 08 01 08", "15 12 19 02 08 08", "1B 00 00 01", "1B 06 00 01", "1B 0C 00 01", "1B 40 00 01",
            "1B 00 01 01 01", "1B 05 01 01 41 08", "1B 10 01 00 01", "21 0000000000000000" })
        {
            Try($"result {type}", A.Class().Function("00 00" + type));
            Try($"last parameter {type}", A.Class().Function("00 01 01" + type));
        }
    }

    static void Variables()
    {
        foreach (int flags in new[] { 0xC })
        {
            Try($"variable with flags {flags:X}", A.Interface().Variable(flags));
            Try($"method variable with flags {flags:X}", A.Class().Function("10 01 00 01").MethodVariable(flags));
        }
        Try("variable out of order", A.Class().Variable(0, 1));
        Try("two variables of one number", A.Class().Variable().Variable());
        Try("method variable out of order", A.Class().Function("10 01 00 01").MethodVariable(0, 1));
        Try("more variables than the signature", A.Class().Function("10 01 00 01").MethodVariable().MethodVariable(0, 1));
        Try("fewer variables than the signature", A.Class().Function("10 02 00 01").MethodVariable());
        Try("variables of a plain method", A.Class().Function("00 00 01").MethodVariable());
        foreach (int token in new[] { Rows.Guid })
        {
            Try($"constraint {token:X8}", A.Class().Variable().Constraint(token));
            Try($"method constraint {token:X8}", A.Class().Function("10 01 00 01").MethodVariable().Constraint(token));
        }
        foreach (string signature in new[] { "01", "10 08", "0F 08", "1D 08" })
        {
            Try($"constraint {signature}", A.Spec(signature).Class().Variable().Constraint(Spec));
            Try($"method constraint {signature}", A.Spec(signature).Class().Function("10 01 00 01").MethodVariable().Constraint(Spec));
        }
        Try("constraints in a chain", A.Spec("13 01").Class().Variable().Variable(0, 1).Constraint(Spec));
        Try("constraint twice", A.Class().Variable().Constraint(Rows.Disposable).Constraint(Rows.Disposable));
    }

    static void Overrides()
    {
        static Rows Heir() => A.Class().Method(0x146).Type(1, Second);
        static Rows Implementer() => A.Interface().Bodiless(0x5C6).Class().Implements(Second);
        Try("override", Heir().Method(0x146, name: "G").Overrides(FirstMethod));
        Try("override twice", Heir().Method(0x146, name: "G").Overrides(FirstMethod).Overrides(FirstMethod));
        Try("two overrides", Heir().Method(0x146, name: "G").Overrides(FirstMethod).Method(0x146, name: "H").Overrides(FirstMethod));
        Try("implementation twice", Implementer().Method(0x146, name: "G").Overrides(FirstMethod).Overrides(FirstMethod));
        Try("body in the parent", Heir().Overrides(FirstMethod, FirstMethod));
        Try("implementation in the parent", A.Interface().Bodiless(0x5C6).Class().Method(0x146, name: "G").Type(1, Third).Implements(Second).Overrides(FirstMethod));
        Try("implementation in the parent by reference", A.Interface().Bodiless(0x5C6).Class().Method(0x146, name: "G").Reference(Third, "G", "20 00 01").Type(1, Third).Implements(Second).Overrides(FirstMethod, Reference));
        Try("implementation by reference", Implementer().Method(0x146, name: "G").Reference(Third, "G", "20 00 01").Overrides(FirstMethod, Reference));
        Try("declaration missing from the parent", Heir().Method(0x146).Reference(Second, "G", "20 00 01").Overrides(Reference));
    }

    static void Operands()
    {
        foreach (string locals in new[] { "07 00", "07 01 08", "06 08", "07 01 10 10 08", "07 01 45 45 08",
            "07 01 45 08", "07 01 41 08", "07 01 13 00", "07 01 11 05", "07 01 10 01" })
            Try($"locals {locals}", A.Runs("", locals));
        foreach (string type in new[] { "", "17", "08", "01", "10 01", "10 16", "0F 16", "1D 10 08", "1D 16",
            "1D 01", "45 08", "41 08", "12 05", "12 06", "11 05", "13 00", "1E 00", "14 08 00 00 00",
            "14 08 21 00 00", "15 12 19 00", "15 12 19 01 10 08", "15 12 19 01 0F 08", "15 12 19 01 16",
            "1B 06 00 01", "1B 00 01 01 01" })
            Try($"token of {type}", A.Spec(type).Runs("D0 0100001B 26"));
        foreach (string arguments in new[] { "0A 01 08", "0A 00", "0A 02 08 08", "07 01 08", "0A 01 01",
            "0A 01 10 08", "0A 01 0F 08", "0A 01 13 00" })
            Try($"instantiation {arguments}", A.Class().Method(0x16, "10 01 00 01", il: "2A").MethodVariable().Instantiation(FirstMethod, arguments).Runs("28 0100002B"));
        Try("instantiation of a plain method", A.Class().Method(0x16, "00 00 01", il: "2A").Instantiation(FirstMethod, "0A 01 08").Runs("28 0100002B"));
        foreach (string signature in new[] { "", "00", "00 00 17", "07 00", "06 08" })
            Try($"member with signature {signature}", A.Class().Function("00 00 01").Reference(Second, "F", signature).Runs("28 0100000A"));
    }
}
