// Loads and constructions that are refused, with the exceptions that programs catch; and the GUIDs that follow from names.
using System;
using System.Collections.Generic;
using System.IO;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

[assembly: AssemblyVersion("1.2.3.4")]

namespace Shapes
{
    class Outer { public struct Inner<T> { } }
    interface IMarker { }
    [Guid("01234567-89ab-CDEF-0123-456789abcdef")] class Labelled { }
}

static class Program
{
    static void Show(string name, Func<object> action, bool withMessage = true)
    {
        try { Console.WriteLine($"{name}: {action()}"); }
        catch (Exception e)
        {
            string file = (e as FileLoadException)?.FileName ?? (e as FileNotFoundException)?.FileName;
            Console.WriteLine($"{name}: {e.GetType().Name} [{Path.GetFileName(file)}] {(withMessage ? e.Message : e.InnerException?.GetType().Name)}");
        }
    }

    static ModuleBuilder Module(AssemblyBuilderAccess access) =>
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Emitted"), access).DefineDynamicModule("Emitted");

    static Assembly Resolved(Func<Assembly> answer)
    {
        var context = new AssemblyLoadContext("resolving");
        context.Resolving += (_, _) => answer();
        return context.LoadFromAssemblyName(new AssemblyName("Wanted"));
    }

    static void Main()
    {
        foreach (Type type in new[] { typeof(Shapes.Outer), typeof(Shapes.Outer.Inner<int>), typeof(Shapes.IMarker), typeof(Shapes.Labelled), typeof(string), typeof(Uri), typeof(List<>), typeof(int[]) })
            Console.WriteLine($"{type} {type.GUID}");

        Show("void", () => typeof(void).MakeArrayType());
        Show("span", () => typeof(Span<int>).MakeArrayType(2));
        Show("rank", () => typeof(int).MakeArrayType(33));
        Show("byref", () => typeof(int).MakeByRefType().MakeByRefType());
        Show("pointer", () => typeof(int).MakeByRefType().MakePointerType());
        Show("collectible base", () => Module(AssemblyBuilderAccess.Run).DefineType("Derived", 0,
            Module(AssemblyBuilderAccess.RunAndCollect).DefineType("Base", TypeAttributes.Public).CreateType()));

        Show("native", () => Assembly.LoadFile("/bin/sh"));
        Show("absent", () => Assembly.LoadFrom("/no/such.dll"));
        Show("folder", () => Assembly.LoadFrom("/usr"));
        Show("second core", () => new AssemblyLoadContext("core").LoadFromAssemblyPath(typeof(object).Assembly.Location), false);
        var reference = new PersistedAssemblyBuilder(new AssemblyName("Reference"), typeof(object).Assembly,
            [new(typeof(ReferenceAssemblyAttribute).GetConstructor([]), [])]);
        reference.DefineDynamicModule("Reference");
        reference.Save("Reference.dll");
        try { Assembly.LoadFrom("Reference.dll"); }
        catch (BadImageFormatException e) { Console.WriteLine(e.Message.Contains("Reference assemblies cannot be loaded for execution")); }

        Show("throwing handler", () => Resolved(() => throw new FormatException()), false);
        Show("handler's file", () => Resolved(() => throw new FileNotFoundException()), false);
        Show("handler's image", () => Resolved(() => throw new BadImageFormatException()), false);
        Show("wrong name", () => Resolved(() => typeof(Program).Assembly), false);
        AppDomain.CurrentDomain.AssemblyResolve += (_, e) => throw (e.Name.StartsWith("Quiet") ? new FileNotFoundException() : new FormatException());
        Show("domain handler", () => Assembly.Load("Wanted"), false);
        Show("optional type", () => Type.GetType("Some, Quiet") is null, false);
    }
}
