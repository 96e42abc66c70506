// Objects that the collector must track one by one: finalizable, weakly referenced, pinned, and keys of a weak table.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

sealed class Resource(int size) : IDisposable
{
    static long leaked;
    public readonly byte[] Buffer = new byte[size];

    ~Resource() => Interlocked.Increment(ref leaked);

    public void Dispose() => GC.SuppressFinalize(this);
}

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(415);
        var open = new Resource[4096];
        var watchers = new WeakReference<Resource>[open.Length];
        var notes = new ConditionalWeakTable<Resource, string>();
        long checksum = 0;
        for (int step = 0; step < rounds * 100_000; step++)
        {
            int slot = random.Next(open.Length);
            if (watchers[slot] != null && watchers[slot].TryGetTarget(out Resource former))
            {
                checksum = checksum * 31 + former.Buffer.Length + (notes.TryGetValue(former, out string note) ? note.Length : 0);
                if (step % 4 != 0) former.Dispose();
            }
            Resource resource = open[slot] = new Resource(16 + random.Next(100));
            watchers[slot] = new(resource);
            if (step % 8 == 0) notes.Add(resource, step.ToString());
            GCHandle.Alloc(resource.Buffer, GCHandleType.Pinned).Free();
        }
        GC.KeepAlive(open);
        Console.WriteLine($"checksum {checksum}");
    }
}
