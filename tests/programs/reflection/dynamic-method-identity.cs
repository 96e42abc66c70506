// DynamicMethods with equal IL stay distinct while both live, and may call themselves and each other.
using System;
using System.Reflection.Emit;

class Program
{
    static DynamicMethod Constant(string text)
    {
        var method = new DynamicMethod("Constant", typeof(string), Type.EmptyTypes);
        ILGenerator il = method.GetILGenerator();
        il.Emit(OpCodes.Ldstr, text);
        il.Emit(OpCodes.Ret);
        return method;
    }

    static void Parity(DynamicMethod method, DynamicMethod other, int atZero)
    {
        ILGenerator il = method.GetILGenerator();
        Label more = il.DefineLabel();
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Brtrue, more);
        il.Emit(OpCodes.Ldc_I4, atZero);
        il.Emit(OpCodes.Ret);
        il.MarkLabel(more);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Call, other);
        il.Emit(OpCodes.Ret);
    }

    static void Main()
    {
        DynamicMethod first = Constant("same"), second = Constant("same");
        Func<string> one = first.CreateDelegate<Func<string>>(), two = second.CreateDelegate<Func<string>>();
        Console.WriteLine($"{one()} {two()} {one.Equals(two)} {one.Equals(first.CreateDelegate<Func<string>>())} {one.Method == first} {two.Method == second}");

        int total = 0;
        for (int round = 0; round < 300; round++)
        {
            total += Constant(new string('x', round % 3)).CreateDelegate<Func<string>>()().Length;
            if (round % 50 == 0)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
        Console.WriteLine($"{total} {one()} {two()}");

        var even = new DynamicMethod("Even", typeof(bool), new[] { typeof(int) }, typeof(Program));
        var odd = new DynamicMethod("Odd", typeof(bool), new[] { typeof(int) }, typeof(Program));
        Parity(even, odd, 1);
        Parity(odd, even, 0);
        Console.WriteLine($"{even.Invoke(null, new object[] { 10 })} {odd.CreateDelegate<Func<int, bool>>()(10)}");
    }
}
