// Ends, or dispatches, in the way that its argument names.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

interface IShape { int Sides { get; } }
class Shape<T> : IShape { public int Sides => 3; }

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Ping(int depth) => Pong(depth + 1) + 1;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Pong(int depth) => Ping(depth + 1) + 1;

    static int CountSides(int classes)
    {
        IShape[] shapes = [new Shape<int>(), new Shape<long>(), new Shape<char>(), new Shape<byte>()];
        int sides = 0;
        for (int i = 0; i < 100 * classes; i++) sides += shapes[i % classes].Sides;
        return sides;
    }

    static void OnThread(ThreadStart start)
    {
        var thread = new Thread(start);
        thread.Start();
        thread.Join();
    }

    static unsafe void Main(string[] arguments)
    {
        try
        {
            switch (arguments[0])
            {
                case "overflow": Ping(0); break;
                case "overflow-on-thread": OnThread(() => Ping(0)); break;
                case "throw-on-thread": OnThread(() => throw new InvalidOperationException("on a thread")); break;
                case "fail-fast": Environment.FailFast("giving up"); break;
                case "wild-store": *(int*)0x7654321000 = 1; break;
                default: CountSides(arguments[0].Length - 1); break;
            }
        }
        finally { Console.WriteLine("finally"); }
    }
}
