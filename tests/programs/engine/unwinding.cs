// Handlers that throw, filters that throw or catch, and values kept in registers across an unwind.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    static string log = "";

    static bool Note(string text, bool verdict = true)
    {
        log += text + " ";
        return verdict;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Throw(string message) => throw new InvalidOperationException(message);

    static bool FilterThatThrows()
    {
        try { Throw("in filter"); }
        finally { Note("filter's finally"); }
        return true;
    }

    static bool FilterThatCatches()
    {
        try { Throw("in filter"); }
        catch (Exception inner) when (Note("nested filter")) { Note(inner.Message); }
        return true;
    }

    static void Filters()
    {
        try
        {
            try
            {
                try { Throw("first"); }
                finally { Note("finally"); }
            }
            catch (Exception) when (FilterThatThrows()) { Note("wrong"); }
        }
        catch (Exception error) when (FilterThatCatches()) { Note(error.Message); }
    }

    static void FinallyReplacesException()
    {
        try
        {
            try
            {
                try { Throw("lost"); }
                finally { throw new ArgumentException("replacement"); }
            }
            catch (InvalidOperationException) { Note("wrong"); }
            finally { Note("outer finally"); }
        }
        catch (ArgumentException error) { Note(error.Message); }
    }

    static void FinallyHandlesItsOwn()
    {
        try
        {
            try { Throw("outer"); }
            finally
            {
                try
                {
                    try { Throw("inner"); }
                    finally { Note("inner finally"); }
                }
                catch (Exception error) { Note(error.Message); }
            }
        }
        catch (Exception error) { Note(error.Message); }
    }

    // Only the middle activation accepts, although all of them run the same code.
    static int Recurse(int depth)
    {
        try { return depth == 0 ? (int)Throw("bottom") : Recurse(depth - 1) + 10; }
        catch (Exception) when (depth == 3) { return depth; }
        finally { Note(depth.ToString()); }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Identity(long value) => value;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long FillRegisters(long seed, int depth)
    {
        long a = Identity(seed + 1), b = Identity(seed * 3), c = Identity(seed ^ 5), d = Identity(~seed), e = Identity(-seed);
        long below = depth == 0 ? Throw("deep") : depth == 3 ? Catch(seed) : FillRegisters(seed * 7, depth - 1);
        return ((a * 31 + b) * 31 + c) * 31 + d * e + below;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Catch(long seed)
    {
        try { return FillRegisters(seed + 9, 2); }
        catch (InvalidOperationException) { return seed; }
    }

    static unsafe int StackAllocationSurvives(int length)
    {
        int* values = stackalloc int[length];
        for (int i = 0; i < length; i++) values[i] = i;
        try { Throw("x"); }
        catch (Exception) { Identity(FillRegisters(1, 5)); }
        int sum = 0;
        for (int i = 0; i < length; i++) sum += values[i];
        return sum;
    }

    // Each catch must give the stack back, or this overflows.
    static int CatchOften()
    {
        var error = new Exception();
        int caught = 0;
        for (int i = 0; i < 30_000; i++)
        {
            try { throw error; }
            catch (Exception) { caught++; }
        }
        return caught;
    }

    static void Main()
    {
        for (int round = 0; round < 400; round++)
        {
            log = "";
            Filters();
            FinallyReplacesException();
            FinallyHandlesItsOwn();
            Note(Recurse(5) + " " + FillRegisters(round, 6) + " " + StackAllocationSurvives(100));
            if (round % 133 == 0) Console.WriteLine(log);
        }
        Console.WriteLine(CatchOften());
    }
}
