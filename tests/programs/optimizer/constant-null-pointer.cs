// Accesses through a pointer that the optimizer knows to be null must throw inside the right try region.
using System;
using System.Runtime.CompilerServices;

class Holder
{
    public int Count;
    public long Total;
}

static class Program
{
    static void Update(ref int value) => value += 3;

    static int ThroughRef()
    {
        try { Update(ref Unsafe.NullRef<int>()); }
        catch (NullReferenceException) { return 1; }
        return 0;
    }

    static long ThroughFields()
    {
        Holder holder = null;
        try { holder.Total = holder.Count + holder.Total; }
        catch (NullReferenceException) { return 2; }
        return 0;
    }

    static int BeforeAnotherCheck(Holder other)
    {
        Holder holder = null;
        int stage = 0;
        try
        {
            stage = holder.Count;
            stage += other.Count + holder.Count;
        }
        catch (NullReferenceException) { return stage + 3; }
        return 0;
    }

    static void Main()
    {
        long sum = 0;
        for (int round = 0; round < 300; round++) sum += ThroughRef() + ThroughFields() + BeforeAnotherCheck(new Holder());
        Console.WriteLine(sum);
    }
}
