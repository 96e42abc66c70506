// What an exception's stack trace holds after a throw, a rethrow and an ExceptionDispatchInfo, and while a filter runs.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;

static class Program
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    [MethodImpl(Kept)] static void Origin() => throw new InvalidOperationException("origin");

    [MethodImpl(Kept)] static void Rethrow() { try { Origin(); } catch { throw; } }

    [MethodImpl(Kept)] static void ThrowAnew() { try { Origin(); } catch (Exception error) { throw error; } }

    [MethodImpl(Kept)]
    static void Forward()
    {
        ExceptionDispatchInfo captured = null;
        try { Rethrow(); } catch (Exception error) { captured = ExceptionDispatchInfo.Capture(error); }
        try { captured.Throw(); } catch { }
        captured.Throw();
    }

    [MethodImpl(Kept)] static void Deep(int depth) { if (depth == 0) Origin(); else Deep(depth - 1); }

    [MethodImpl(Kept)] static void Watched() { try { Deep(1); } catch (Exception error) when (Show(error) == null) { } }

    [MethodImpl(Kept)] static void Generic<T>(T value) => Origin();

    [MethodImpl(Kept)] static void Fault(int[] values) => values[0]++;

    static Exception Show(Exception error)
    {
        Console.WriteLine($"{error.GetType().Name} from {error.TargetSite.Name} in {error.Source}\n{error.StackTrace}");
        return error;
    }

    [MethodImpl(Kept)]
    static Exception Catch(Action action)
    {
        try { action(); } catch (Exception error) { return error; }
        return null;
    }

    [MethodImpl(Kept)] static void CallGeneric() => Generic(1.5);

    [MethodImpl(Kept)] static void CallFault() => Fault(null);

    [MethodImpl(Kept)] static void VeryDeep() => Deep(1000);

    [MethodImpl(Kept)]
    static void PrintStack() => Console.WriteLine(string.Join(" ", new StackTrace().GetFrames().Select(frame => frame.GetMethod().Name)));

    [MethodImpl(Kept)]
    static void Main()
    {
        foreach (Action action in new Action[] { Origin, Rethrow, ThrowAnew, Forward, Watched, CallGeneric, CallFault })
            Show(Catch(action));
        Console.WriteLine(new StackTrace(Catch(VeryDeep)).FrameCount);
        Catch(PrintStack);

        int seen = 0;
        AppDomain.CurrentDomain.FirstChanceException += (_, arguments) => Console.WriteLine($"{++seen}: {arguments.Exception.Message}");
        Catch(Rethrow);
        Catch(CallFault);
    }
}
