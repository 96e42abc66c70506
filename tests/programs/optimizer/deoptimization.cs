// Each method runs until it is optimized, and then takes a path that it has never taken, with something in flight that
// baseline code must find just as it was.
// explain Program.Objects has: deoptimizes if the guards fail.*happened (once|[1-9])
// explain Program.Objects has: allocation removed: .*Cell
// explain Program.Byrefs has: deoptimizes .*happened (once|[1-9])
// explain Program.Constructing has: deoptimizes .*happened (once|[1-9])
// explain Program.Handlers has: deoptimizes .*happened (once|[1-9])
// explain Program.Locks has: lock removed
// explain Program.Locks has: deoptimizes .*happened (once|[1-9])
// explain Program.Vectors has: deoptimizes .*happened (once|[1-9])
// explain Program.UnseenPath has: deoptimizes if it is reached.*happened (once|[1-9])
// explain Program.Shifting has: guarded: .*Step6 for
using System;
using System.Diagnostics;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Runtime.Intrinsics;
using System.Threading;

class Cell
{
    public long Value;
    public Cell Other;
    public double[] Samples;
}

class Step
{
    public virtual int Next(int value) => value + 1;
    public virtual int Visit(Cell cell) => (int)cell.Value;
    public virtual int Touch(ref long slot) => (int)++slot;
    public virtual int Inspect(object gate) => 0;
}

class Surprise : Step
{
    public static Cell Seen;

    public override int Next(int value)
    {
        GC.Collect();
        return value < 0 ? throw new InvalidOperationException(Callers()) : value * 7;
    }

    public override int Visit(Cell cell) => (int)((Seen = cell).Other.Value += 100);
    public override int Touch(ref long slot) => (int)(slot *= 10);
    public override int Inspect(object gate) => Monitor.IsEntered(gate) ? 500 : -500;

    static string Callers() =>
        string.Join(' ', new StackTrace().GetFrames().Select(frame => frame.GetMethod().Name).Where(name => name == "Handlers"));
}

class Step2 : Step { public override int Next(int value) => value + 2; }
class Step3 : Step { public override int Next(int value) => value + 3; }
class Step4 : Step { public override int Next(int value) => value + 4; }
class Step5 : Step { public override int Next(int value) => value + 5; }
class Step6 : Step { public override int Next(int value) => value + 6; }

struct Wide
{
    public long A, B, C, D, E;
    public Wide(Step step, int seed) { A = seed; B = step.Next(seed); C = A + B; D = 4; E = 5; }
}

struct Pair
{
    public byte Small;
    public long Large;
    public int Advance(Step step) => Small++ + step.Touch(ref Large) + Small;
}

static unsafe class Program
{
    const MethodImplOptions Alone = MethodImplOptions.NoInlining;
    static int cleanups;

    // Two removed objects, one reached through the other, and an array.
    [MethodImpl(Alone)]
    static long Objects(Step step, int seed)
    {
        var inner = new Cell { Value = seed, Samples = [seed, 0.5] };
        var outer = new Cell { Value = 2, Other = inner };
        ref double sample = ref inner.Samples[seed & 1];
        long result = seed * 3 + step.Visit(outer);
        sample += 2;
        return result + inner.Value + (long)(inner.Samples[0] + inner.Samples[1]) + (outer.Other == inner ? 1 : 0);
    }

    // A pointer to a variable that is about to be overwritten, and byrefs into a promoted struct and a removed object.
    [MethodImpl(Alone)]
    static long Byrefs(Step step, int seed)
    {
        long overwritten = 1;
        long* pointer = &overwritten;
        var pair = new Pair { Small = 255, Large = seed };
        var cell = new Cell { Value = seed };
        ref long field = ref cell.Value;
        long result = pair.Advance(step) + step.Touch(ref field);
        overwritten = seed;
        field++;
        return result + *pointer + pair.Large + pair.Small + cell.Value;
    }

    static Wide MakeWide(Step step, int seed) => new(step, seed);

    [MethodImpl(Alone)]
    static double Constructing(Step step, int seed) => seed * 0.25f + MakeWide(step, seed).C * 1.5;

    static int WithCleanup(Step step, int seed)
    {
        try { return step.Next(seed); }
        finally { cleanups++; }
    }

    [MethodImpl(Alone)]
    static long Handlers(Step step, int seed)
    {
        int stage = 1;
        try
        {
            stage = 2;
            stage += WithCleanup(step, seed);
            return stage;
        }
        catch (InvalidOperationException error) when (stage == 2)
        {
            Console.WriteLine(error.Message);
            return -stage - cleanups;
        }
    }

    [MethodImpl(Alone)]
    static long Locks(Step step, int seed)
    {
        var gate = new Cell();
        lock (gate)
            lock (gate)
                return seed + step.Inspect(gate);
    }

    [MethodImpl(Alone)]
    static long Vectors(Step step, int seed)
    {
        var wide = Vector256.Create(seed) * Vector256.Create(1, 2, 3, 4, 5, 6, 7, 8);
        var constant = Vector128.Create(9, 8, 7, 6);
        return step.Next(seed) + Vector256.Sum(wide) + constant[seed & 3];
    }

    [MethodImpl(Alone)] static int Rare(int value) => value * 11;

    [MethodImpl(Alone)]
    static long UnseenPath(int count)
    {
        long sum = 0;
        for (int index = 0; index < count; index++)
            sum += index + (index % 5000 == 4999 ? Rare(index) : 1);
        return sum;
    }

    // A new class takes over again and again while one loop runs.
    [MethodImpl(Alone)]
    static long Shifting(Step[] steps)
    {
        long sum = 0;
        for (int index = 0; index < steps.Length * 3000; index++) sum += steps[index / 3000].Next(index);
        return sum;
    }

    static void Main()
    {
        Step usual = new(), surprise = new Surprise();
        Func<Step, int, long>[] cases = [Objects, Byrefs, (step, seed) => (long)Constructing(step, seed), Handlers, Locks, Vectors];
        foreach (var run in cases)
        {
            long total = 0;
            for (int seed = 0; seed < 600; seed++) total += run(usual, seed);
            Console.WriteLine($"{total} {run(surprise, 3)} {run(usual, 4)} {run(surprise, 6)}");
        }
        Console.WriteLine($"{Handlers(surprise, -1)} {Surprise.Seen.Value} {Surprise.Seen.Other.Samples[0]}");
        Console.WriteLine(UnseenPath(40000));
        Console.WriteLine(Shifting([new Step(), new Step2(), new Step3(), new Step4(), new Step5(), new Step6()]));
    }
}
