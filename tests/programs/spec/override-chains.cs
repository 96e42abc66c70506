// Every way in which three methods that override by name, and a new one, can also take the parent's three slots
// explicitly (ECMA-335 II.10.3.4). Each line gives the explicit overriders, then the methods that the slots reach.
using System;
using System.Reflection;
using System.Reflection.Emit;

public class Parent
{
    public virtual int M0() => 7;
    public virtual int M1() => 8;
    public virtual int M2() => 9;
}

static class Program
{
    const int Slots = 3, Methods = 4;

    // A choice past the methods leaves the slot alone.
    static Parent Derive(ModuleBuilder module, int[] choices)
    {
        var type = module.DefineType("Child" + string.Concat(choices), TypeAttributes.Public, typeof(Parent));
        for (int number = 0; number < Methods; number++)
        {
            var method = type.DefineMethod("M" + number, MethodAttributes.Public | MethodAttributes.Virtual, typeof(int), []);
            method.GetILGenerator().Emit(OpCodes.Ldc_I4, number);
            method.GetILGenerator().Emit(OpCodes.Ret);
            for (int slot = 0; slot < Slots; slot++)
                if (choices[slot] == number) type.DefineMethodOverride(method, typeof(Parent).GetMethod("M" + slot));
        }
        return (Parent)Activator.CreateInstance(type.CreateType());
    }

    static void Main()
    {
        var module = AssemblyBuilder.DefineDynamicAssembly(new("chains"), AssemblyBuilderAccess.Run).DefineDynamicModule("chains");
        for (int code = 0; code < 125; code++)
        {
            int[] choices = [code / 25, code / 5 % 5, code % 5];
            Parent child = Derive(module, choices);
            Console.WriteLine($"{string.Concat(choices)} {child.M0()}{child.M1()}{child.M2()}");
        }
    }
}
