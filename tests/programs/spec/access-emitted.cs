// What emitted code may see: dynamic methods with and without an owner, friends, and IgnoresAccessChecksTo.
// test: library libraries/Cases.cs libraries/Guarded.cs
using System;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace System.Runtime.CompilerServices
{
    public class IgnoresAccessChecksToAttribute(string name) : Attribute
    {
        public string Name => name;
    }
}

class Program
{
    const BindingFlags Statics = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;
    static readonly string[] Members = ["Public", "Internal", "Private", "Family", "PrivateField", "Closed"];
    static int typeCount;

    static void Reach(ILGenerator il, string member)
    {
        if (member == "Closed")
            il.Emit(OpCodes.Sizeof, typeof(Open).Assembly.GetType("ClosedValue"));
        else if (member == "PrivateField")
            il.Emit(OpCodes.Ldsfld, typeof(Open).GetField(member, Statics));
        else
            il.Emit(OpCodes.Call, typeof(Open).GetMethod(member, Statics));
        il.Emit(OpCodes.Ret);
    }

    static void TryDynamic(string title, Func<DynamicMethod> create)
    {
        foreach (string member in Members)
        {
            DynamicMethod method = create();
            Reach(method.GetILGenerator(), member);
            Cases.Show(title + " " + member, () => method.CreateDelegate<Func<int>>()(), true);
        }
    }

    static void TryModule(string title, ModuleBuilder module)
    {
        foreach (string member in Members)
        {
            TypeBuilder type = module.DefineType("T" + typeCount++);
            Reach(type.DefineMethod("F", MethodAttributes.Public | MethodAttributes.Static, typeof(int), null).GetILGenerator(), member);
            Cases.Show(title + " " + member, () => type.CreateType().GetMethod("F").CreateDelegate<Func<int>>()(), true);
        }
        Cases.Show(title + " base", () => module.DefineType("T" + typeCount++, 0, typeof(Open).Assembly.GetType("Closed")).CreateType(), true);
    }

    static ModuleBuilder Define(string name) =>
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.Run).DefineDynamicModule(name);

    [UnsafeAccessor(UnsafeAccessorKind.StaticMethod, Name = "Private")]
    static extern int CallPrivate(Open _);

    static void Main()
    {
        TryDynamic("anonymous", () => new DynamicMethod("D", typeof(int), null));
        TryDynamic("anonymous, skipping", () => new DynamicMethod("D", typeof(int), null, true));
        TryDynamic("owner", () => new DynamicMethod("D", typeof(int), null, typeof(Open)));
        TryDynamic("derived owner", () => new DynamicMethod("D", typeof(int), null, typeof(Sibling)));
        TryDynamic("foreign owner", () => new DynamicMethod("D", typeof(int), null, typeof(Program)));
        TryDynamic("foreign owner, skipping", () => new DynamicMethod("D", typeof(int), null, typeof(Program), true));
        TryDynamic("module", () => new DynamicMethod("D", typeof(int), null, typeof(Open).Module));
        TryDynamic("foreign module", () => new DynamicMethod("D", typeof(int), null, typeof(Program).Module));

        TryModule("friend", Define("access-friend"));
        ModuleBuilder stranger = Define("stranger");
        TryModule("stranger", stranger);
        // Proxy generators add the attribute when they first meet a hidden type.
        ((AssemblyBuilder)stranger.Assembly).SetCustomAttribute(
            new CustomAttributeBuilder(typeof(IgnoresAccessChecksToAttribute).GetConstructors()[0], ["guarded"]));
        TryModule("ignoring", stranger);
        Console.WriteLine(CallPrivate(null));
    }
}
