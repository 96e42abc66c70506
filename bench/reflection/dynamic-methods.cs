// Emits distinct dynamic methods, calls each once and drops it: a million in 1,000 rounds.
using System;
using System.Reflection.Emit;

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        long sum = 0;
        for (int step = 0; step < rounds * 1000; step++)
        {
            var method = new DynamicMethod("Scale", typeof(int), [typeof(int)]);
            ILGenerator il = method.GetILGenerator();
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldc_I4, step);
            il.Emit(OpCodes.Mul);
            il.Emit(OpCodes.Ret);
            sum += method.CreateDelegate<Func<int, int>>()(3);
        }
        Console.WriteLine(sum);
    }
}
