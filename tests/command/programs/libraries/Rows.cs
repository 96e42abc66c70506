// Writes an assembly row by row, as no assembler would. Flags and signatures are given as they lie in the file.
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Runtime.Loader;

public class Rows
{
    // The TypeRef rows. In a signature, row N is 4N + 1.
    public const int Object = 0x01000001, ValueType = 0x01000002, Enum = 0x01000003, Delegate = 0x01000004,
        Disposable = 0x01000005, List = 0x01000006, Guid = 0x01000007, Absent = 0x01000008, ThreadStatic = 0x01000009, ByRefLike = 0x0100000A;
    public readonly MetadataBuilder Tables = new();
    readonly BlobBuilder code = new(), data = new();
    int type, method, field, entry;

    public Rows(string name = "rules", bool hasGlobalType = true, string key = "", int flags = 0)
    {
        Tables.AddModule(0, Text("rules.dll"), Tables.GetOrAddGuid(new Guid(1, 2, 3, new byte[8])), default, default);
        if (name != null)
            Tables.AddAssembly(Text(name), new Version(1, 0), default, Blob(key), (AssemblyFlags)flags, default);
        var core = Tables.AddAssemblyReference(Text("System.Private.CoreLib"), new Version(0, 0), default, default, 0, default);
        foreach (string each in "Object ValueType Enum MulticastDelegate IDisposable List`1 Guid Absent ThreadStaticAttribute".Split())
            Tables.AddTypeReference(core, Text(each == "List`1" ? "System.Collections.Generic" : "System"), Text(each));
        Tables.AddTypeReference(core, Text("System.Runtime.CompilerServices"), Text("IsByRefLikeAttribute"));
        data.WriteBytes(0, 16);
        if (hasGlobalType)
            Type(0, 0, "<Module>");
    }

    StringHandle Text(string text) => Tables.GetOrAddString(text);
    BlobHandle Blob(string hex) => Tables.GetOrAddBlob(Convert.FromHexString(hex.Replace(" ", "")));
    static EntityHandle Handle(int token) => token == 0 ? default(TypeDefinitionHandle) : MetadataTokens.EntityHandle(token);
    static int Token(EntityHandle handle) => MetadataTokens.GetToken(handle);
    Rows Done(object row) => this;

    public Rows Type(int flags, int parent = Object, string name = null, string space = "") => Done(type = Token(Tables.AddTypeDefinition(
        (TypeAttributes)flags, Text(space), Text(name ?? "T" + (type & 0xFFFFFF)), Handle(parent),
        MetadataTokens.FieldDefinitionHandle((field & 0xFFFFFF) + 1), MetadataTokens.MethodDefinitionHandle((method & 0xFFFFFF) + 1))));
    public Rows Class() => Type(1);
    public Rows Abstract() => Type(0x81);
    public Rows Interface() => Type(0xA1, 0);
    public Rows Struct(int flags = 0x109) => Type(flags, ValueType);
    public Rows Enumeration(int flags = 0x101) => Type(flags, Enum).Field("06 08", 0x606, "value__");
    public Rows BareDelegate() => Type(0x101, Delegate);
    public Rows New(string signature = "20 02 01 1C 18") => Bodiless(0x1886, signature, ".ctor", 3);
    public Rows Invoke(int flags = 0x1C6, string signature = "20 00 01", string name = "Invoke") => Bodiless(flags, signature, name, 3);
    public Rows Nested(int enclosing, int nested = 0)
    {
        Tables.AddNestedType((TypeDefinitionHandle)Handle(nested == 0 ? type : nested), (TypeDefinitionHandle)Handle(enclosing));
        return this;
    }
    public Rows Layout(int packing, uint size)
    {
        Tables.AddTypeLayout((TypeDefinitionHandle)Handle(type), (ushort)packing, size);
        return this;
    }
    public Rows Implements(int token) => Done(Tables.AddInterfaceImplementation((TypeDefinitionHandle)Handle(type), Handle(token)));
    public Rows Spec(string signature) => Done(Tables.AddTypeSpecification(Blob(signature)));
    public Rows Reference(int parent, string name, string signature) => Done(Tables.AddMemberReference(Handle(parent), Text(name), Blob(signature)));
    public Rows Instantiation(int generic, string signature) => Done(Tables.AddMethodSpecification(Handle(generic), Blob(signature)));

    public Rows Field(string signature, int flags = 6, string name = "f") =>
        Done(field = Token(Tables.AddFieldDefinition((FieldAttributes)flags, Text(name), Blob(signature))));
    public Rows Static(string signature) => Field(signature, 0x16);
    public Rows Offset(int offset)
    {
        Tables.AddFieldLayout((FieldDefinitionHandle)Handle(field), offset);
        return this;
    }
    public Rows Data(int offset = 0)
    {
        Tables.AddFieldRelativeVirtualAddress((FieldDefinitionHandle)Handle(field), offset);
        return this;
    }
    Rows Attribute(int target, int attribute) => Done(Tables.AddCustomAttribute(Handle(target),
        Tables.AddMemberReference(Handle(attribute), Text(".ctor"), Blob("20 00 01")), Blob("01 00 00 00")));
    public Rows PerThread() => Attribute(field, ThreadStatic);
    public Rows RefStruct(int flags) => Struct(flags).Attribute(type, ByRefLike);

    public Rows Method(int flags, string signature = "20 00 01", string name = "F", int implementation = 0, string il = "14 7A", string locals = null)
    {
        int offset = -1;
        if (il != null)
        {
            byte[] bytes = Convert.FromHexString(il.Replace(" ", ""));
            code.Align(4);
            var body = new MethodBodyStreamEncoder(code).AddMethodBody(bytes.Length, 8, 0, true,
                locals == null ? default : Tables.AddStandaloneSignature(Blob(locals)));
            new BlobWriter(body.Instructions).WriteBytes(bytes);
            offset = body.Offset;
        }
        return Done(method = Token(Tables.AddMethodDefinition((MethodAttributes)flags, (MethodImplAttributes)implementation,
            Text(name), Blob(signature), offset, MetadataTokens.ParameterHandle(1))));
    }
    public Rows Bodiless(int flags, string signature = "20 00 01", string name = "F", int implementation = 0) => Method(flags, signature, name, implementation, null);
    public Rows Function(string signature, int implementation = 0) => Method(0x16, signature, "F", implementation);
    public Rows Imported()
    {
        Tables.AddMethodImport((MethodDefinitionHandle)Handle(method), (MethodImportAttributes)0x100, Text("getpid"), Tables.AddModuleReference(Text("libc")));
        return this;
    }
    public Rows Overrides(int declaration, int body = 0) =>
        Done(Tables.AddMethodImplementation((TypeDefinitionHandle)Handle(type), Handle(body == 0 ? method : body), Handle(declaration)));
    public Rows Variable(int flags = 0, int number = 0) => Done(Tables.AddGenericParameter(Handle(type), (GenericParameterAttributes)flags, Text("V"), number));
    public Rows MethodVariable(int flags = 0, int number = 0) => Done(Tables.AddGenericParameter(Handle(method), (GenericParameterAttributes)flags, Text("M"), number));
    public Rows Constraint(int token, int variable = 1) => Done(Tables.AddGenericParameterConstraint(MetadataTokens.GenericParameterHandle(variable), Handle(token)));
    // A class whose one method is called as well.
    public Rows Runs(string il, string locals = null) => Class().Method(0x16, "00 00 01", "Run", 0, il + "2A", locals).Done(entry = method);

    public Rows Times(int count, Func<Rows, int, Rows> add) => Enumerable.Range(0, count).Aggregate(this, add);

    public byte[] Image()
    {
        var image = new BlobBuilder();
        new ManagedPEBuilder(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(Tables, null, true), code, data,
            strongNameSignatureSize: 0, deterministicIdProvider: _ => default).Serialize(image);
        return image.ToArray();
    }

    // What loading the last type does, and calling the method of Runs.
    public string Outcome()
    {
        string stage = "the assembly";
        try
        {
            Module module = new AssemblyLoadContext(null).LoadFromStream(new MemoryStream(Image())).ManifestModule;
            stage = "the type";
            if ((type & 0xFFFFFF) > 1)
                module.ModuleHandle.ResolveTypeHandle(type);
            stage = "the call";
            if (entry != 0)
                module.ResolveMethod(entry).Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null);
            return "accepted";
        }
        catch (Exception exception)
        {
            return $"{exception.GetType().Name} from {stage}";
        }
    }
}
