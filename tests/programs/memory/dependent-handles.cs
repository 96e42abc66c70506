// A dependent lives exactly as long as its target, through chains and cycles; strings of every small length are whole.
using System;
using System.Linq;
using System.Runtime;
using System.Threading;

static class Program
{
    static object root;

    // A thread of its own leaves no stale word on a stack. One would keep the whole ring.
    static T Apart<T>(Func<T> work)
    {
        T result = default;
        var thread = new Thread(() => result = work());
        thread.Start();
        thread.Join();
        return result;
    }

    // Each link is made before the one that keeps its target, and the last refers back to the first.
    static DependentHandle[] Chain(int length)
    {
        object[] links = [.. Enumerable.Range(0, length).Select(index => (object)new[] { index })];
        root = links[^1];
        return [.. Enumerable.Range(0, length).Select(index => new DependentHandle(links[index], links[(index + length - 1) % length]))];
    }

    static int Alive(DependentHandle[] handles) => Apart(() => handles.Count(handle => handle.TargetAndDependent is (int[], int[])));

    static void Main()
    {
        DependentHandle[] handles = Apart(() => Chain(50));
        for (int generation = 0; generation <= 2; generation++)
        {
            GC.Collect(generation);
            Console.Write($"{Alive(handles)} ");
        }
        root = null;
        GC.Collect();
        Console.WriteLine($"{Alive(handles)} {handles[0].Dependent == null} {handles[0].IsAllocated}");
        handles[0].Dispose();
        Console.WriteLine(handles[0].IsAllocated);

        // Neighbours in memory, so a size that is rounded wrongly shows.
        string[] texts = [.. Enumerable.Range(0, 5000).Select(index => new string((char)('a' + index % 26), index % 50 == 0 ? index : index % 13))];
        GC.Collect();
        Console.WriteLine(texts.Sum(text => text.Sum(letter => (long)letter) + Terminator(text)));
    }

    static unsafe int Terminator(string text)
    {
        fixed (char* units = text) return units[text.Length];
    }
}
