// Files and lines come from a portable PDB.
// test: csc -debug:portable
using System;
using System.Diagnostics;
using System.IO;
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Fail(int value)
    {
        if (value > 0)
            throw new InvalidOperationException();
    }

    [MethodImpl(MethodImplOptions.NoOptimization)]
    static void Main()
    {
        try
        {
            Fail(0);
            Fail(1);
        }
        catch (Exception error)
        {
            foreach (StackFrame frame in new StackTrace(error, true).GetFrames())
                Console.WriteLine($"{frame.GetMethod().Name} {Path.GetFileName(frame.GetFileName())}:{frame.GetFileLineNumber()}");
        }
    }
}
