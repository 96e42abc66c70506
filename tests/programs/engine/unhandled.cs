// The event comes first, then the report, then the finally blocks, and then the process aborts.
// test: compare-stderr
using System;
using System.Runtime.CompilerServices;

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fail() => throw new InvalidOperationException("nobody catches this", new Exception("cause"));

    static void Main()
    {
        AppDomain.CurrentDomain.UnhandledException += (_, e) => Console.Error.WriteLine($"event {e.IsTerminating}");
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.Error.WriteLine("exit");
        try { Fail(); }
        catch (ArgumentException) { Console.Error.WriteLine("wrong"); }
        finally { Console.Error.WriteLine("finally"); }
    }
}
