// Dynamic assemblies: types that refer to each other, pseudo-attributes, global members, and references between modules.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;

class Program
{
    const MethodAttributes Static = MethodAttributes.Public | MethodAttributes.Static;

    static ModuleBuilder Module(string name) =>
        AssemblyBuilder.DefineDynamicAssembly(new AssemblyName(name), AssemblyBuilderAccess.Run).DefineDynamicModule(name);

    static CustomAttributeBuilder Attribute<T>(params object[] arguments) =>
        new(typeof(T).GetConstructor(arguments.Select(argument => argument.GetType()).ToArray()), arguments);

    static void MutualTypes(ModuleBuilder module)
    {
        TypeBuilder left = module.DefineType("Trees.Left", TypeAttributes.Public);
        TypeBuilder right = left.DefineNestedType("Right", TypeAttributes.NestedPublic);
        FieldBuilder child = left.DefineField("Child", right, FieldAttributes.Public);
        left.DefineField("Children", typeof(List<>).MakeGenericType(right), FieldAttributes.Public);
        right.DefineField("Parent", left, FieldAttributes.Public);
        ConstructorBuilder makeRight = right.DefineDefaultConstructor(MethodAttributes.Public);
        ILGenerator il = left.DefineMethod("Grow", MethodAttributes.Public | MethodAttributes.Virtual, right, Type.EmptyTypes).GetILGenerator();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Newobj, makeRight);
        il.Emit(OpCodes.Stfld, child);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldfld, child);
        il.Emit(OpCodes.Ret);
        Type made = left.CreateType();
        Console.WriteLine(right.CreateType().FullName);
        Console.WriteLine($"{made.GetMethod("Grow").Invoke(Activator.CreateInstance(made), null)} {made.GetNestedTypes().Length} {made.GetField("Children").FieldType}");
    }

    static void NestedValue(ModuleBuilder module)
    {
        TypeBuilder holder = module.DefineType("Holder", TypeAttributes.Public);
        TypeBuilder value = module.DefineType("Value", TypeAttributes.Public | TypeAttributes.Sealed, typeof(ValueType));
        value.DefineField("Number", typeof(long), FieldAttributes.Public);
        holder.DefineField("Value", value, FieldAttributes.Public);
        AppDomain.CurrentDomain.TypeResolve += (_, request) => request.Name == "Value" ? value.CreateType().Assembly : null;
        Console.WriteLine(holder.CreateType().GetField("Value").FieldType.IsValueType);
    }

    static void Layouts(ModuleBuilder module)
    {
        TypeBuilder union = module.DefineType("Union", TypeAttributes.Public | TypeAttributes.Sealed, typeof(ValueType));
        union.SetCustomAttribute(Attribute<StructLayoutAttribute>(LayoutKind.Explicit));
        union.SetCustomAttribute(Attribute<ObsoleteAttribute>("old"));
        union.DefineField("Whole", typeof(int), FieldAttributes.Public).SetOffset(0);
        union.DefineField("High", typeof(short), FieldAttributes.Public).SetCustomAttribute(Attribute<FieldOffsetAttribute>(2));
        union.DefineField("Name", typeof(string), FieldAttributes.Public | FieldAttributes.Static | FieldAttributes.Literal).SetConstant("text");
        Type made = union.CreateType();
        object box = Activator.CreateInstance(made);
        made.GetField("Whole").SetValue(box, 0x50001);
        Console.WriteLine($"{made.GetField("High").GetValue(box)} {made.IsExplicitLayout} {made.GetField("Name").GetValue(null)} " +
                          string.Join(",", made.GetCustomAttributesData()));

        EnumBuilder color = module.DefineEnum("Color", TypeAttributes.Public, typeof(byte));
        color.DefineLiteral("Red", (byte)3);
        Console.WriteLine(Enum.ToObject(color.CreateType(), 3));
    }

    static MethodInfo Globals(ModuleBuilder module)
    {
        FieldBuilder data = module.DefineInitializedData("Data", new byte[] { 5, 6, 7, 8 }, FieldAttributes.Public);
        MethodBuilder absolute = module.DefinePInvokeMethod("abs", "libc", Static, CallingConventions.Standard, typeof(int),
            new[] { typeof(int) }, CallingConvention.Cdecl, CharSet.Ansi);
        absolute.SetImplementationFlags(MethodImplAttributes.PreserveSig);
        ILGenerator il = module.DefineGlobalMethod("First", Static, typeof(int), Type.EmptyTypes).GetILGenerator();
        il.Emit(OpCodes.Ldsflda, data);
        il.Emit(OpCodes.Ldind_U1);
        il.Emit(OpCodes.Neg);
        il.Emit(OpCodes.Call, absolute);
        il.Emit(OpCodes.Ret);
        module.CreateGlobalFunctions();
        return module.GetMethod("First");
    }

    static void AcrossModules(ModuleBuilder home, ModuleBuilder user)
    {
        TypeBuilder box = home.DefineType("Box`1", TypeAttributes.Public);
        GenericTypeParameterBuilder item = box.DefineGenericParameters("T")[0];
        item.SetInterfaceConstraints(typeof(IComparable));
        MethodBuilder describe = box.DefineMethod("Describe", Static, typeof(string), new Type[] { item });
        describe.DefineParameter(1, ParameterAttributes.None, "value");
        ILGenerator il = describe.GetILGenerator();
        LocalBuilder text = il.DeclareLocal(typeof(string));
        il.BeginExceptionBlock();
        il.Emit(OpCodes.Ldarga_S, (byte)0);
        il.Emit(OpCodes.Constrained, item);
        il.Emit(OpCodes.Callvirt, typeof(object).GetMethod("ToString"));
        il.Emit(OpCodes.Stloc, text);
        il.BeginCatchBlock(typeof(NullReferenceException));
        il.Emit(OpCodes.Pop);
        il.Emit(OpCodes.Ldstr, "nothing");
        il.Emit(OpCodes.Stloc, text);
        il.EndExceptionBlock();
        il.Emit(OpCodes.Ldloc, text);
        il.Emit(OpCodes.Ret);
        MethodInfo exact = box.CreateType().MakeGenericType(typeof(string)).GetMethod("Describe");

        TypeBuilder caller = user.DefineType("Caller", TypeAttributes.Public);
        il = caller.DefineMethod("Run", Static, typeof(string), Type.EmptyTypes).GetILGenerator();
        il.Emit(OpCodes.Ldnull);
        il.Emit(OpCodes.Call, exact);
        il.Emit(OpCodes.Ret);
        Type made = caller.CreateType();
        Console.WriteLine($"{made.GetMethod("Run").Invoke(null, null)} {exact.GetParameters()[0]} {made.Assembly.FullName} {made.Assembly.IsDynamic} {made.Module.Name}");
    }

    static void Main()
    {
        ModuleBuilder module = Module("First");
        MutualTypes(module);
        NestedValue(module);
        Layouts(module);
        Console.WriteLine(Globals(module).Invoke(null, null));
        AcrossModules(module, Module("Second"));
    }
}
