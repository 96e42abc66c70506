// The order of an interface map, the flags that emitted pseudo-attributes set, and names in the runtime's own messages.
using System;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

interface IMixed
{
    static abstract int Create();
    int Default() => 1;
    static void Plain() { }
    void Run();
}

class Mixed : IMixed
{
    public class Nested { }
    public static int Create() => 1;
    public void Run() { }
}

static class Program
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;

    static void Show(Func<object> action)
    {
        try { Console.WriteLine(action()); }
        catch (Exception e) { Console.WriteLine($"{e.GetType().Name}: {e.Message}"); }
    }

    static CustomAttributeBuilder Attribute<T>(object argument, params (string Name, object Value)[] fields) =>
        new(typeof(T).GetConstructor([argument.GetType()]), [argument],
            fields.Select(field => typeof(T).GetField(field.Name)).ToArray(), fields.Select(field => field.Value).ToArray());

    static void PseudoAttributes(ModuleBuilder module)
    {
        TypeBuilder type = module.DefineType("Flags", TypeAttributes.Public);
        type.DefineMethod("Imported", Static).SetCustomAttribute(Attribute<DllImportAttribute>("libc",
            ("BestFitMapping", true), ("ThrowOnUnmappableChar", true), ("CharSet", CharSet.Unicode), ("SetLastError", true)));
        type.DefineMethod("NoConstructor", Static | MethodAttributes.RTSpecialName).GetILGenerator().Emit(OpCodes.Ret);
        MethodBuilder locked = type.DefineMethod("Locked", Static);
        locked.GetILGenerator().Emit(OpCodes.Ret);
        locked.SetImplementationFlags(MethodImplAttributes.Synchronized);
        locked.SetCustomAttribute(Attribute<MethodImplAttribute>(MethodImplOptions.NoInlining));

        Type made = type.CreateType();
        var import = made.GetMethod("Imported").GetCustomAttribute<DllImportAttribute>();
        Console.WriteLine($"{import.BestFitMapping} {import.ThrowOnUnmappableChar} {import.CharSet} {import.SetLastError}");
        Console.WriteLine($"{import.ExactSpelling} {import.CallingConvention} {made.GetMethod("Locked").MethodImplementationFlags}");
    }

    static void Main()
    {
        Show(() => string.Join(", ", typeof(Mixed).GetInterfaceMap(typeof(IMixed)).TargetMethods.Select(method => method.Name)));

        var assembly = AssemblyBuilder.DefineDynamicAssembly(new AssemblyName("Emitted"), AssemblyBuilderAccess.Run);
        ModuleBuilder module = assembly.DefineDynamicModule("Emitted");
        PseudoAttributes(module);
        module.DefineType(".Dotted", TypeAttributes.Public).CreateType();
        Show(() => assembly.GetType(".Dotted").Name);

        Show(() => { Array.Copy(new object[] { new Mixed.Nested() }, new string[1], 1); return "copied"; });
        Show(() => Array.CreateInstance(typeof(int), new int[33]));
        Show(() => typeof(int).MakeByRefType().MakeArrayType());
        var signal = new ManualResetEvent(true);
        Show(() => WaitHandle.WaitAll([signal, signal]));
        Show(() => WaitHandle.SignalAndWait(new Mutex(), signal));
    }
}
