// Embedded resources, satellite assemblies, the order of the resolve events, and symbols that come with an assembly's
// bytes. The assemblies are written here.
using System;
using System.Diagnostics;
using System.Globalization;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;
using System.Reflection.PortableExecutable;
using System.Resources;
using System.Runtime.Loader;

class Context(string name) : AssemblyLoadContext(name)
{
    protected override Assembly Load(AssemblyName name)
    {
        if (name.Name is "Texts.resources" or "Absent")
            Console.WriteLine($"  Load {name.Name} [{name.CultureName}]");
        return null;
    }
}

static class Program
{
    static byte[] Serialize(ManagedPEBuilder builder)
    {
        var bytes = new BlobBuilder();
        builder.Serialize(bytes);
        return bytes.ToArray();
    }

    static byte[] WithText(string name, string culture, string greeting)
    {
        var stream = new MemoryStream();
        var writer = new ResourceWriter(stream);
        writer.AddResource("Greeting", greeting);
        writer.Generate();
        var resources = new BlobBuilder();
        resources.WriteInt32((int)stream.Length);
        resources.WriteBytes(stream.ToArray());

        var assembly = new PersistedAssemblyBuilder(new AssemblyName(name) { CultureName = culture }, typeof(object).Assembly);
        assembly.DefineDynamicModule(name);
        MetadataBuilder metadata = assembly.GenerateMetadata(out BlobBuilder il, out _);
        string file = culture == "" ? "Words.resources" : $"Words.{culture}.resources";
        metadata.AddManifestResource(ManifestResourceAttributes.Public, metadata.GetOrAddString(file), default, 0);
        return Serialize(new(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata), il, managedResources: resources));
    }

    static (byte[], byte[]) WithSymbols()
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName("Lines"), typeof(object).Assembly);
        ModuleBuilder module = assembly.DefineDynamicModule("Lines");
        TypeBuilder type = module.DefineType("Api");
        ILGenerator code = type.DefineMethod("Fail", MethodAttributes.Public | MethodAttributes.Static).GetILGenerator();
        code.MarkSequencePoint(module.DefineDocument("script.txt"), 17, 3, 17, 9);
        code.ThrowException(typeof(FormatException));
        type.CreateType();
        MetadataBuilder metadata = assembly.GenerateMetadata(out BlobBuilder il, out _, out MetadataBuilder symbols);
        var pdb = new PortablePdbBuilder(symbols, metadata.GetRowCounts(), default);
        var pdbBytes = new BlobBuilder();
        var directory = new DebugDirectoryBuilder();
        directory.AddCodeViewEntry("Lines.pdb", pdb.Serialize(pdbBytes), pdb.FormatVersion);
        return (Serialize(new(PEHeaderBuilder.CreateLibraryHeader(), new MetadataRootBuilder(metadata), il, debugDirectoryBuilder: directory)), pdbBytes.ToArray());
    }

    static void Satellites()
    {
        Directory.CreateDirectory("fr");
        File.WriteAllBytes("Texts.dll", WithText("Texts", "", "hello"));
        File.WriteAllBytes("fr/Texts.resources.dll", WithText("Texts.resources", "fr", "bonjour"));
        var context = new Context("texts");
        context.Resolving += (_, name) =>
        {
            Console.WriteLine($"  Resolving {name.Name} [{name.CultureName}]");
            return name.CultureName == "de" ? context.LoadFromStream(new MemoryStream(WithText("Texts.resources", "de", "hallo"))) : null;
        };
        AppDomain.CurrentDomain.AssemblyResolve += (_, e) =>
        {
            Console.WriteLine($"  AssemblyResolve {e.Name} for {e.RequestingAssembly?.GetName().Name}");
            return null;
        };
        Assembly texts = context.LoadFromAssemblyPath(Path.GetFullPath("Texts.dll"));
        Console.WriteLine($"{string.Join(' ', texts.GetManifestResourceNames())} {texts.GetManifestResourceInfo("Words.resources").ResourceLocation}");
        var words = new ResourceManager("Words", texts);
        foreach (string culture in new[] { "", "fr-CA", "de", "es" })
            Console.WriteLine($"[{culture}] {words.GetString("Greeting", new CultureInfo(culture))}");
        Console.WriteLine(texts.GetSatelliteAssembly(new CultureInfo("fr")).FullName);
        try { context.LoadFromAssemblyName(new AssemblyName("Absent")); }
        catch (FileNotFoundException e) { Console.WriteLine(e.FileName); }

        AppDomain.CurrentDomain.ResourceResolve += (_, e) => e.Name == "Words.resources" ? texts : null;
        AppDomain.CurrentDomain.TypeResolve += (_, e) => e.Name == "System.Uri" ? typeof(Uri).Assembly : null;
        Assembly self = typeof(Program).Assembly;
        Console.WriteLine($"{self.GetManifestResourceStream("Words.resources")?.Length} {self.GetManifestResourceStream("Other") is null} {Type.GetType("System.Uri")}");
    }

    static void Main()
    {
        Satellites();
        var (image, symbols) = WithSymbols();
        foreach (Assembly assembly in new[] { Assembly.Load(image, symbols), Assembly.Load(image) })
        {
            try { assembly.GetType("Api").GetMethod("Fail").Invoke(null, null); }
            catch (TargetInvocationException e)
            {
                StackFrame frame = new StackTrace(e.InnerException, true).GetFrame(0);
                Console.WriteLine($"{frame.GetFileName()}:{frame.GetFileLineNumber()}:{frame.GetFileColumnNumber()}");
            }
        }
    }
}
