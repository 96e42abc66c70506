// Accessors of automatic properties, which are replaced with their field accesses, and near misses that must be called.
using System;
using System.Threading;

struct Wide
{
    public long A { get; set; }
    public long B, C, D, E;
}

struct Counted
{
    static Counted() => Console.WriteLine("initialized");
    public int Value { get; set; }
}

class Shape
{
    int hidden = 300;
    public sbyte Small { get; set; }
    public Wide Wide { get; set; }
    public string Name { get; init; }
    public virtual int Sides { get; set; } = 1;
    public byte Cut => (byte)hidden;
    public object Loose => Name;
}

sealed class Square : Shape
{
    public override int Sides { get => base.Sides + 3; set => base.Sides = value * 2; }
}

static class Program
{
    static long Replace(Shape shape) => (shape.Wide = new Wide { A = 9 }).A;

    static long Add(Wide wide, long amount) => wide.A + wide.E + amount;

    static void Main()
    {
        Shape shape = new Square { Name = "square", Small = -3, Sides = 2, Wide = new Wide { A = 4, E = 1 } };
        Console.WriteLine($"{shape.Name} {shape.Small} {shape.Sides} {shape.Cut} {shape.Loose}");
        Console.WriteLine(Add(shape.Wide, Replace(shape)));
        Console.WriteLine(new Counted { Value = 5 }.Value);
        Shape slot = null;
        Console.WriteLine($"{Interlocked.CompareExchange(ref slot, shape, null)} {Interlocked.Exchange(ref slot, null).Name}");
        try
        {
            slot.Small = 1;
        }
        catch (NullReferenceException)
        {
            Console.WriteLine("null");
        }
    }
}
