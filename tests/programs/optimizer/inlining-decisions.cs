// Inlining, and devirtualization that needs no profile.
// explain Program.Folded has: inlined: .*Program.And
// explain Program.Folded lacks: not inlined
// explain Program.Forbidden has: not inlined: it is marked NoInlining
// explain Program.Factorial has: not inlined: it is recursive
// explain Program.Checked has: not inlined: it only throws
// explain Program.Exact has: devirtualized: the receiver's exact class is known: Dog.Legs
// explain Program.Sealed has: devirtualized: the receiver's class is sealed: Bird.Legs
// explain Program.Final has: devirtualized: the method is final: Dog.Tails
// explain Program.AfterInlining has: devirtualized: .*Dog.Legs
// explain Program.AfterInlining lacks: guarded
// explain Program.KnownDelegate has: devirtualized: the delegate's or pointer's target is known
// explain Program.ThroughBox has: box removed
// explain Program.ThroughBox lacks: allocation kept
// explain Program.KnownClass has: type test removed
// explain Program.ReadOnlyStatic has: load removed: the read-only static
using System;
using System.Runtime.CompilerServices;

class Animal
{
    public virtual int Legs() => 0;
    public virtual int Tails() => 0;
}

class Dog : Animal
{
    public override int Legs() => 4;
    public sealed override int Tails() => 1;
}

class Puppy : Dog
{
    public override int Legs() => 3;
}

sealed class Bird : Animal
{
    public override int Legs() => 2;
}

interface IScore
{
    int Score();
}

struct Points(int count) : IScore
{
    public int Score() => count * 3;
}

static class Program
{
    const MethodImplOptions Alone = MethodImplOptions.NoInlining;
    static readonly int Step = int.Parse("7");

    static int And(int left, int right) => left & right;
    static Animal Adopt() => new Dog();
    static int CountLegs(Animal animal) => animal.Legs();
    static void Refuse() => throw new ArgumentException();

    [MethodImpl(Alone)] static int Folded() => And(5, 4);
    [MethodImpl(Alone)] static int Forbidden() => Folded() + 1;
    [MethodImpl(Alone)] static int Exact() => new Dog().Legs();
    [MethodImpl(Alone)] static int Sealed(Bird bird) => bird.Legs();
    [MethodImpl(Alone)] static int Final(Dog dog) => dog.Tails();
    [MethodImpl(Alone)] static int AfterInlining() => CountLegs(Adopt());
    [MethodImpl(Alone)] static int KnownDelegate(int value) => new Func<int, int>(other => other + value)(1);
    [MethodImpl(Alone)] static int ThroughBox(int value) => Scored(new Points(value));
    [MethodImpl(Alone)] static int KnownClass(Dog dog) => IsAnimal(dog) ? 1 : 0;
    [MethodImpl(Alone)] static int ReadOnlyStatic(int value) => value * Get<int>();

    static int Get<T>() => Step;
    static int Scored(IScore score) => score.Score();
    static bool IsAnimal(object value) => value is Animal;
    static long Factorial(int count) => count < 2 ? 1 : count * Factorial(count - 1);

    [MethodImpl(Alone)]
    static int Checked(int value)
    {
        if (value < 0) Refuse();
        return value;
    }

    static void Main()
    {
        long total = 0;
        Dog[] dogs = [new Dog(), new Puppy()];
        for (int turn = 0; turn < 900; turn++)
        {
            total += Forbidden() + Exact() + Sealed(new Bird()) + Final(dogs[turn % 2]) + AfterInlining();
            total += KnownDelegate(turn) + ThroughBox(turn) + KnownClass(turn % 3 == 0 ? null : dogs[0]);
            total += ReadOnlyStatic(turn) + Factorial(turn % 9) + Checked(turn);
        }
        Console.WriteLine($"{Folded()} {total}");
    }
}
