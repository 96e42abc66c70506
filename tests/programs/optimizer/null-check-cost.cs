// A null check is the access itself, or else one instruction that faults: never a test and a branch.
// test: explain-options --jit=optimized --asm
// explain Program.Read has: mov +eax, .*\[rdi
// explain Program.Read lacks: \bj[a-z]+\s
// explain Program.Call lacks: \bj[a-z]+\s
using System;
using System.Runtime.CompilerServices;

sealed class Cell
{
    public int Value = 7;
    public int Constant() => 8;
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)] static int Read(Cell cell) => cell.Value;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Call(Cell cell) => cell.Constant();

    static void Main()
    {
        foreach (Func<Cell, int> use in new[] { Read, Call })
        {
            Console.WriteLine(use(new Cell()));
            try { use(null); }
            catch (NullReferenceException) { Console.WriteLine("null"); }
        }
    }
}
