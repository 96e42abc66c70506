// A loop that walks a long list goes on in a continuation, above its baseline frame. That frame must not keep the node
// that the loop had reached then, and so all later ones. The walks allocate nothing and the lists come from another thread,
// so no reference to a node ever reaches the runtime's own frames but by being saved for the walk.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

class Node(Node next)
{
    public readonly Node Next = next;
}

struct Cursor
{
    public Node Node;
    public int Count;
}

static class Program
{
    const int Length = 100_000;
    static Node first;
    static WeakReference late;
    static bool isGone;

    static void Apart(Action work)
    {
        var thread = new Thread(() => work());
        thread.Start();
        thread.Join();
    }

    static void Build()
    {
        for (int index = 0; index < Length; index++)
        {
            first = new Node(first);
            if (index == 100) late = new WeakReference(first);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Node Take() => Interlocked.Exchange(ref first, null);

    // Never optimized, so that its rare branch makes no caller leave optimized code.
    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization)]
    static void Pass(int count)
    {
        if (count == Length) Check();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Check()
    {
        GC.Collect();
        isGone = !late.IsAlive;
    }

    static void WalkLocal()
    {
        int count = 0;
        for (Node node = Take(); node != null; node = node.Next) Pass(++count);
    }

    static void WalkStruct()
    {
        Cursor cursor = default;
        for (cursor.Node = Take(); cursor.Node != null; cursor.Node = cursor.Node.Next) Pass(++cursor.Count);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void WalkArgument(Node node)
    {
        int count = 0;
        for (node ??= Take(); node != null; node = node.Next) Pass(++count);
    }

    static void Main()
    {
        foreach (Action walk in new Action[] { WalkLocal, WalkStruct, () => WalkArgument(null) })
        {
            Apart(Build);
            Apart(walk);
            Console.WriteLine(isGone);
        }
    }
}
