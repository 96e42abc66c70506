// Native memory that was read before a call may be gone after it. Only the program's own reads may touch it then.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

static unsafe class Program
{
    // So large that freeing it unmaps it.
    static int* Allocate()
    {
        var block = (int*)NativeMemory.Alloc(64 << 20);
        *block = 3;
        return block;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Release(int* block)
    {
        NativeMemory.Free(block);
        return 0;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int InLoop(int* block, int count, int last)
    {
        int sum = *block;
        for (int i = 0; i < count; i++)
        {
            sum += *block ^ i;
            if (i == last)
                count = Release(block);
        }
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int AtJoin(int* block, int left, bool releases)
    {
        int sum = *block;
        if (releases)
            left = Release(block);
        if (left > 0)
            sum += *block * left;
        return sum;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int BeforeLoop(int* block, int mask, bool releases)
    {
        int sum = *block;
        if (releases)
            mask = Release(block);
        for (int i = 0; i < 50; i++)
        {
            if ((sum & mask) != 0)
                sum += *block;
            sum += i;
        }
        return sum;
    }

    static long Run(Func<nint, bool, int> use, int period)
    {
        long total = 0;
        int* block = Allocate();
        for (int round = 1; round <= 20000; round++)
        {
            total += use((nint)block, round % period == 0);
            if (round % period == 0)
                block = Allocate();
        }
        Release(block);
        return total;
    }

    static void Main()
    {
        Console.WriteLine(Run((block, releases) => InLoop((int*)block, 50, releases ? 40 : -1), 20));
        Console.WriteLine(Run((block, releases) => AtJoin((int*)block, 5, releases), 20));
        Console.WriteLine(Run((block, releases) => BeforeLoop((int*)block, 5, releases), 5));
    }
}
