// How each kind of call site is guarded from its profile. Every site then meets a receiver that it has not seen.
// explain Program.OneClass has: guarded: .*Shape1 for Shape1.Size
// explain Program.OneClass has: deoptimizes if the guards fail
// explain Program.FourClasses has: guarded: .*Shape4 for Shape4.Size
// explain Program.TwelveClasses has: guarded: .*Shape1 for
// explain Program.TwelveClasses has: guarded: .*Shape12 for
// explain Program.SharedMethod has: guarded by method: .*Shape.Corners
// explain Program.SharedThroughInterface has: guarded: .*classes, which share a method.*Shape.Corners
// explain Program.SmallStruct has: inlined: .*Shape2.Bounds
// explain Program.LargeStruct has: inlined: .*Shape1.Outline
// explain Program.Delegates has: guarded: the profile says that this target is likely
// explain Program.Pointers has: guarded: the profile says that this target is likely: Program.Twice
// explain Program.GenericVirtual has: guarded: .*Shape1 for Shape1.Pick<int>
// explain Program.Unpredictable has: selected without a branch: .*3 bodies
// explain Program.UnpredictableFields has: selected without a branch
// explain Program.LongRuns lacks: selected without a branch
// explain Program.Casts has: type test guarded: .*Shape1
// explain Program.TwoCalls has: IL_0010 +deoptimizes if the guards fail
// explain Program.TwoCalls has: IL_0016 +inlined: .*Shape1.Bounds
// explain Program.TwoCalls lacks: IL_0016 +(deoptimizes|call kept)
// explain Program.Invariant has: (?i)test.* (before|out of) the loop
// explain Program.LargeBodies has: call kept: its likely targets would not be inlined
// explain Program.LargeBodies lacks: ^ *\S+ +guarded
using System;
using System.Runtime.CompilerServices;

interface ISized
{
    int Size();
    int Corners();
}

record struct Outline(long A, long B, long C, long D, long E);

abstract class Shape : ISized
{
    public int Scale = 2;
    public abstract int Size();
    public virtual int Corners() => Scale + 2;
    public virtual (int, double) Bounds() => (Scale, 0.5);
    public virtual Outline Outline() => default;
    public virtual T Pick<T>(T first, T second) => second;
    public virtual long Weight(Shape other) => 1;
    [MethodImpl(MethodImplOptions.NoInlining)] public virtual int Slow() => Scale;
}

class Shape1 : Shape
{
    public override int Size() => 1;
    public override (int, double) Bounds() => (1, Scale);
    public override Outline Outline() => new(1, 2, 3, 4, Scale);
    public override T Pick<T>(T first, T second) => first;
}

class Shape2 : Shape
{
    public long Far1 = 5, Far2 = 6, Far3 = 7;
    public override int Size() => 2;
    public override (int, double) Bounds() => (2, 2.5);
    public override long Weight(Shape other) => Far3 * 3;
}

class Shape3 : Shape
{
    public override int Size() => 3;
    public override long Weight(Shape other) => other.Scale;
}

class Shape4 : Shape { public override int Size() => 4; }
class Shape5 : Shape { public override int Size() => 5; }
class Shape6 : Shape { public override int Size() => 6; }
class Shape7 : Shape { public override int Size() => 7; }
class Shape8 : Shape { public override int Size() => 8; }
class Shape9 : Shape { public override int Size() => 9; }
class Shape10 : Shape { public override int Size() => 10; }
class Shape11 : Shape { public override int Size() => 11; }
class Shape12 : Shape { public override int Size() => 12; }

class Stranger : Shape
{
    public override int Size() => 1000;
    public override int Corners() => 2000;
    public override Outline Outline() => new(9, 9, 9, 9, 9);
}

static unsafe class Program
{
    const MethodImplOptions Alone = MethodImplOptions.NoInlining;
    static long total;

    static int Twice(int value) => value * 2;
    static int Negated(int value) => -value;

    [MethodImpl(Alone)] static void OneClass(Shape[] shapes) { foreach (var shape in shapes) total += shape.Size(); }
    [MethodImpl(Alone)] static void FourClasses(ISized[] shapes) { foreach (var shape in shapes) total += shape.Size(); }
    [MethodImpl(Alone)] static void TwelveClasses(Shape[] shapes) { foreach (var shape in shapes) total += shape.Size(); }
    [MethodImpl(Alone)] static void SharedMethod(Shape[] shapes) { foreach (var shape in shapes) total += shape.Corners(); }
    [MethodImpl(Alone)] static void SharedThroughInterface(ISized[] all) { foreach (var shape in all) total += shape.Corners(); }
    [MethodImpl(Alone)] static void SmallStruct(Shape[] all) { foreach (var shape in all) total += (long)(shape.Bounds().Item2 * 2); }
    [MethodImpl(Alone)] static void LargeStruct(Shape[] shapes) { foreach (var shape in shapes) total += 3 * shape.Outline().E; }
    [MethodImpl(Alone)] static void GenericVirtual(Shape[] shapes) { foreach (var shape in shapes) total += shape.Pick(3, 4); }
    [MethodImpl(Alone)] static void Unpredictable(Shape[] shapes) { foreach (var shape in shapes) total += shape.Size(); }
    [MethodImpl(Alone)] static void LongRuns(Shape[] shapes) { foreach (var shape in shapes) total += shape.Size(); }
    [MethodImpl(Alone)] static void Casts(object[] values) { foreach (var value in values) total += value is ISized ? 1 : 0; }
    [MethodImpl(Alone)] static void TwoCalls(Shape[] all) { foreach (var shape in all) total += shape.Size() + shape.Bounds().Item1; }
    [MethodImpl(Alone)] static void LargeBodies(Shape[] shapes) { foreach (var shape in shapes) total += shape.Slow(); }
    [MethodImpl(Alone)] static void Invariant(Shape shape, int[] sums) { for (int at = 0; at < sums.Length; at++) sums[at] += shape.Size(); }
    [MethodImpl(Alone)] static void Delegates(Func<int, int> step) { for (int at = 0; at < 600; at++) total += step(at); }
    [MethodImpl(Alone)] static void Pointers(delegate*<int, int> step) { for (int at = 0; at < 600; at++) total += step(at); }

    [MethodImpl(Alone)]
    static void UnpredictableFields(Shape[] shapes, Shape other)
    {
        foreach (var shape in shapes) total += shape.Weight(other);
    }

    static Shape Make(int number) => (Shape)Activator.CreateInstance(Type.GetType($"Shape{number + 1}"));

    static Shape[] Fill(Func<int, int> kind)
    {
        var shapes = new Shape[600];
        for (int at = 0; at < shapes.Length; at++) shapes[at] = Make(kind(at));
        return shapes;
    }

    static void Main()
    {
        var random = new Random(5);
        Shape[] one = Fill(_ => 0), two = Fill(at => at % 2), four = Fill(at => at % 4), twelve = Fill(at => at % 12);
        Shape[] mixed = Fill(_ => random.Next(3)), runs = Fill(at => at / 200);
        var sums = new int[600];
        for (int turn = 0; turn < 12; turn++)
        {
            if (turn == 8)
                foreach (var shapes in new[] { one, two, four, twelve, mixed, runs }) shapes[301] = new Stranger();
            OneClass(one);
            FourClasses(four);
            TwelveClasses(twelve);
            SharedMethod(twelve);
            SharedThroughInterface(four);
            SmallStruct(two);
            LargeStruct(one);
            GenericVirtual(one);
            Unpredictable(mixed);
            UnpredictableFields(mixed, one[0]);
            if (turn < 8) LongRuns(runs);
            Casts(one);
            TwoCalls(one);
            LargeBodies(four);
            Invariant(one[301], sums);
            Delegates(turn < 8 ? value => value + turn : Negated);
            Pointers(turn < 8 ? &Twice : &Negated);
            Console.WriteLine($"{total} {sums[7]}");
            if (turn != 6) continue;
            // Only the class that reads the null argument may throw, though its load is made for all.
            UnpredictableFields(two, null);
            try { UnpredictableFields(mixed, null); }
            catch (NullReferenceException) { Console.WriteLine($"null at {total}"); }
        }
    }
}
