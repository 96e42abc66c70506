// Methods that the optimizer inlines keep their frames, files and lines. Stock has them since it runs each only once.
// test: csc -debug:embedded
// test: explain-options --jit=optimized
// explain Program.Outer has: inlined.*Program.Inner
using System;
using System.Diagnostics;
using System.IO;
using System.Runtime.CompilerServices;

static class Program
{
    static int Inner(int[] values, int index) => values[index];

    static int Middle(int[] values, int index) => Inner(values, index) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Outer(int[] values, int index) => Middle(values, index) * 2;

    static void Main()
    {
        try
        {
            Outer(new int[1], 1);
        }
        catch (IndexOutOfRangeException error)
        {
            foreach (StackFrame frame in new StackTrace(error, true).GetFrames())
                if (frame.GetMethod().DeclaringType == typeof(Program))
                    Console.WriteLine($"{frame.GetMethod().Name} {Path.GetFileName(frame.GetFileName())}:{frame.GetFileLineNumber()}");
        }
    }
}
