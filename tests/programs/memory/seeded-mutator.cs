// Eight threads rewrite a shared graph whose every node carries a checksum, with pins, weak references, finalizers and
// locks. Arguments: seconds to go on for, and a seed. A timed run has a graph large enough for background marking.
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Threading;

class Node
{
    public static int Damaged;
    public Node Next;
    public (long Number, Node Node) Pair;
    public readonly int[] Payload;
    readonly string name;
    readonly int value;

    public Node(Random random)
    {
        value = random.Next();
        Payload = new int[1 + random.Next(random.Next(3000) == 0 ? 30_000 : random.Next(100) == 0 ? 3000 : 20)];
        Array.Fill(Payload, value ^ Payload.Length);
        name = value.ToString();
    }

    public static void Expect(bool holds)
    {
        if (!holds) Interlocked.Increment(ref Damaged);
    }

    public void Check(int depth = 3)
    {
        Expect(int.Parse(name) == value && Payload[0] == (value ^ Payload.Length) && Payload[^1] == Payload[0]);
        if (depth > 0) (depth % 2 == 0 ? Next : Pair.Node)?.Check(depth - 1);
    }
}

sealed class Mortal(Random random) : Node(random)
{
    public static long Made, Finalized;

    ~Mortal()
    {
        Check();
        if (Interlocked.Increment(ref Finalized) % 8 == 0) Program.Slots[0] = this;
    }
}

sealed class Counter
{
    public long Count;
    public Node Last;
}

sealed class Mutator(int seed)
{
    static readonly ConditionalWeakTable<Node, Node> companions = new();
    readonly Random random = new(seed);
    readonly WeakReference<Node>[] weak = new WeakReference<Node>[32];
    readonly (GCHandle Handle, nint Address)[] pins = new (GCHandle, nint)[8];
    public long Counted;

    ref Node Slot() => ref Program.Slots[random.Next(random.Next(2) == 0 ? 200 : Program.Slots.Length)];

    Node Any() => Slot() ?? new Node(random);

    void Pin(ref (GCHandle Handle, nint Address) pin, int[] array)
    {
        if (pin.Handle.IsAllocated)
        {
            Node.Expect(pin.Handle.AddrOfPinnedObject() == pin.Address && Marshal.ReadInt32(pin.Address) == ((int[])pin.Handle.Target)[^1]);
            pin.Handle.Free();
        }
        if (array == null) return;
        pin.Handle = GCHandle.Alloc(array, GCHandleType.Pinned);
        pin.Address = pin.Handle.AddrOfPinnedObject();
    }

    unsafe void Step()
    {
        switch (random.Next(100))
        {
        case < 35: Slot() = new Node(random); break;
        case < 40: Interlocked.Exchange(ref Slot(), new Node(random))?.Check(); break;
        case < 48: Any().Next = random.Next(2) == 0 ? Any() : null; break;
        case < 54: Any().Pair = (random.NextInt64(), random.Next(2) == 0 ? Any() : null); break;
        case < 72: Any().Check(); break;
        case < 82:
            Counter counter = Program.Counters[random.Next(Program.Counters.Length)];
            lock (counter)
            {
                long count = counter.Count;
                counter.Last = new Node(random);
                counter.Count = count + 1;
            }
            Counted++;
            break;
        case < 86:
            ref WeakReference<Node> reference = ref weak[random.Next(weak.Length)];
            if (reference != null && reference.TryGetTarget(out Node target)) target.Check();
            reference = new(Any(), random.Next(2) == 0);
            break;
        case < 88: Pin(ref pins[random.Next(pins.Length)], Any().Payload); break;
        case < 90:
            fixed (int* first = Any().Payload)
            {
                int before = *first;
                Slot() = new Node(random);
                Node.Expect(*first == before);
            }
            break;
        case < 93:
            Interlocked.Increment(ref Mortal.Made);
            Slot() = new Mortal(random);
            break;
        case < 95: companions.GetValue(Any(), _ => new Node(random)).Check(); break;
        case < 97:
            Node node = Any();
            int hash = node.GetHashCode();
            lock (node) Node.Expect(node.GetHashCode() == hash);
            break;
        default:
            Array.Copy(Program.Slots, random.Next(400), Program.Slots, random.Next(400), 20);
            if (random.Next(Program.Slots.Length / 40) == 0) GC.Collect(random.Next(3));
            break;
        }
    }

    public void Run()
    {
        for (int step = 0; step < 20_000; step++) Step();
        for (int index = 0; index < pins.Length; index++) Pin(ref pins[index], null);
    }
}

static class Program
{
    public static Node[] Slots;
    public static readonly Counter[] Counters = [.. Enumerable.Range(0, 16).Select(_ => new Counter())];

    static int Main(string[] args)
    {
        int seconds = args.Length > 0 ? int.Parse(args[0]) : 0, seed = args.Length > 1 ? int.Parse(args[1]) : 1;
        Slots = new Node[seconds == 0 ? 20_000 : 100_000];
        long counted = 0;
        var largest = new long[2]; // The working set, in the first half of the time and in the second.
        var clock = Stopwatch.StartNew();
        do
        {
            Mutator[] mutators = [.. Enumerable.Range(0, 8).Select(_ => new Mutator(seed++))];
            Thread[] threads = [.. mutators.Select(mutator => new Thread(mutator.Run))];
            foreach (Thread thread in threads) thread.Start();
            foreach (Thread thread in threads) thread.Join();
            counted += mutators.Sum(mutator => mutator.Counted);
            ref long peak = ref largest[clock.Elapsed.TotalSeconds < seconds / 2 ? 0 : 1];
            peak = Math.Max(peak, Environment.WorkingSet);
        } while (clock.Elapsed.TotalSeconds < seconds);

        Array.Clear(Slots);
        GC.Collect();
        GC.WaitForPendingFinalizers();
        bool countsAgree = counted == Counters.Sum(counter => counter.Count);
        bool finalized = Mortal.Finalized > Mortal.Made * 0.9 && Mortal.Finalized <= Mortal.Made;
        bool level = largest[1] < (seconds == 0 ? 1L << 30 : largest[0] * 1.25);
        Console.WriteLine($"damaged {Node.Damaged}, counts agree {countsAgree}, finalized {finalized}, level {level}");
        if (seconds != 0)
        {
            Console.WriteLine(
                $"{GC.CollectionCount(0)} collections, {GC.CollectionCount(2)} full, the last in the background {GC.GetGCMemoryInfo(GCKind.Background).Index}; " +
                $"at most {largest[0] >> 20} MB in the first half and {largest[1] >> 20} MB in the second");
        }
        return Node.Damaged == 0 && countsAgree && finalized && level ? 0 : 1;
    }
}
