// A dependent lives exactly as long as its target, through chains and cycles; strings of every small length are whole.
using System;
using System.Linq;
using System.Runtime;
using System.Threading;

static class Program
{
    const int Rings = 20, Length = 50;

    static readonly object[] roots = new object[Rings];

    // Each link is made before the one that keeps its target, and the last refers back to the first.
    static DependentHandle[] Ring(int number)
    {
        object[] links = [.. Enumerable.Range(0, Length).Select(index => (object)new[] { index })];
        roots[number] = links[^1];
        return [.. Enumerable.Range(0, Length).Select(index => new DependentHandle(links[index], links[(index + Length - 1) % Length]))];
    }

    static int Alive(DependentHandle[] ring) => ring.Count(handle => handle.TargetAndDependent is (int[], int[]));

    // A thread of its own leaves fewer stale words on a stack. One keeps a whole ring, so only most rings must die.
    static T Apart<T>(Func<T> work)
    {
        T result = default;
        var thread = new Thread(() => result = work());
        thread.Start();
        thread.Join();
        return result;
    }

    static void Main()
    {
        DependentHandle[][] rings = Apart(() => Enumerable.Range(0, Rings).Select(Ring).ToArray());
        for (int generation = 0; generation <= 2; generation++)
        {
            GC.Collect(generation);
            Console.Write($"{Apart(() => rings.Sum(Alive))} ");
        }
        Array.Clear(roots);
        GC.Collect();
        DependentHandle[][] dead = [.. rings.Where(ring => Alive(ring) == 0)];
        Console.WriteLine($"{dead.Length > Rings / 2} {rings.All(ring => Alive(ring) is 0 or Length)}");
        DependentHandle[] handles = dead[0];
        Console.WriteLine($"{handles[0].Dependent == null} {handles[0].IsAllocated}");
        handles[0].Dispose();
        Console.WriteLine(handles[0].IsAllocated);

        // A handle that is made again after one was freed starts afresh.
        using (var again = new DependentHandle(roots, null)) Console.WriteLine($"{again.Target == roots} {again.Dependent == null}");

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
