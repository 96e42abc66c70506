// The SDK's C# compiler, kept warm. Each line of input names a source file. It writes the assembly beside the file, or
// prints each error as "LINE MESSAGE", and then prints an empty line.
using System;
using System.IO;
using System.Linq;
using System.Runtime.Loader;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;

static class Program
{
    static void Main(string[] args)
    {
        AssemblyLoadContext.Default.Resolving += (context, name) =>
        {
            string path = Path.Combine(args[0], name.Name + ".dll");
            return File.Exists(path) ? context.LoadFromAssemblyPath(path) : null;
        };
        Serve(args[1]);
    }

    static void Serve(string referenceFolder)
    {
        string[] names = ["Runtime", "Collections", "Console", "Memory", "Threading", "Runtime.InteropServices",
            "Linq", "Numerics.Vectors", "Runtime.Intrinsics"];
        var references = names.Select(name => MetadataReference.CreateFromFile($"{referenceFolder}/System.{name}.dll")).ToArray();
        var options = new CSharpCompilationOptions(
            OutputKind.ConsoleApplication, optimizationLevel: OptimizationLevel.Release, warningLevel: 0, allowUnsafe: true,
            concurrentBuild: false);
        while (Console.ReadLine() is string path)
        {
            var compilation = CSharpCompilation.Create("batch", [CSharpSyntaxTree.ParseText(File.ReadAllText(path))], references, options);
            using (var output = File.Create(Path.ChangeExtension(path, "dll")))
            {
                foreach (var error in compilation.Emit(output).Diagnostics.Where(found => found.Severity == DiagnosticSeverity.Error))
                    Console.WriteLine($"{error.Location.GetLineSpan().StartLinePosition.Line + 1} {error.GetMessage()}");
            }
            Console.WriteLine();
        }
    }
}
