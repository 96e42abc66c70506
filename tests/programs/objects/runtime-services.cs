// Default struct equality, cloning, interning, synchronized methods, array creation and environment variables.
using System;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

struct Plain { public int A, B; }
struct Padded { public byte A; public long B; }
struct Real { public double Value; }
struct Mixed { public string First; public Real Second; }
struct Loose { public int Value; public override bool Equals(object other) => true; public override int GetHashCode() => 1; }
struct HoldsLoose { public Loose Inner; }
struct Seeded { public int Value = 7; public Seeded() { } }
[InlineArray(2)] struct Two { int first; }
class Lazy { static Lazy() => Console.WriteLine("class constructor"); }

class Program
{
    [MethodImpl(MethodImplOptions.Synchronized)] bool Holds<T>(T value) => value is string ? throw new FormatException() : Monitor.IsEntered(this);
    [MethodImpl(MethodImplOptions.Synchronized)] static bool HoldsType() => Monitor.IsEntered(typeof(Program));

    static string Try(Func<object> test)
    {
        try { return "" + test(); }
        catch (Exception e) { return e.GetType().Name; }
    }

    static string Compare(object left, object right) => $"{left.Equals(right)}/{left.GetHashCode() == right.GetHashCode()}";
    static int Depth() => RuntimeHelpers.TryEnsureSufficientExecutionStack() ? Depth() + 1 : 0;

    static void Main()
    {
        Console.WriteLine(string.Join(" ", Compare(new Plain { A = 1 }, new Plain { A = 1 }), Compare(new Plain { B = 1 }, new Plain()),
            Compare(new Padded { B = 1 }, new Padded()), Compare(new Real { Value = -0.0 }, new Real()),
            Compare(new Mixed { Second = { Value = 1 } }, new Mixed()), Compare(new Mixed { First = "a" }, new Mixed { First = new('a', 1) }),
            Compare(new HoldsLoose { Inner = { Value = 1 } }, new HoldsLoose()), Try(() => new Two().Equals(new Two()))));

        var grid = Array.CreateInstance(typeof(string), [2, 3], [-1, 5]);
        grid.SetValue("corner", 0, 7);
        var copy = (string[,])grid.Clone();
        var seeded = new Seeded[2];
        seeded.Initialize();
        Console.WriteLine($"{copy[0, 7]} {copy.GetLowerBound(1)} {seeded[1].Value} {Array.CreateInstanceFromArrayType(typeof(int[,]), 1, 4).Length}");
        foreach (Type type in new[] { typeof(void), typeof(Span<int>), typeof(Nullable<>), typeof(int).MakeByRefType(), typeof(int*) })
            Console.Write(Try(() => Array.CreateInstance(type, 1)) + " ");
        int huge = 70000;
        Console.WriteLine($"{Try(() => Array.CreateInstance(typeof(int), [2], [int.MaxValue]))} {Try(() => new byte[huge, huge])} {Try(() => new int[1, -huge])}");

        string made = new('q', 3);
        Console.WriteLine($"{string.IsInterned(made) == null} {(object)string.Intern(made) == made} {(object)string.Intern(new('q', 3)) == made}");
        var program = new Program();
        Console.WriteLine($"{program.Holds(1)} {Try(() => program.Holds(""))} {Monitor.IsEntered(program)} {HoldsType()} {Monitor.IsEntered(typeof(Program))}");
        RuntimeHelpers.RunClassConstructor(typeof(Lazy).TypeHandle);
        Console.WriteLine($"{RuntimeHelpers.SizeOf(typeof(Padded).TypeHandle)} {RuntimeHelpers.SizeOf(typeof(string).TypeHandle)} {Depth() > 10000}");

        const string Name = "TEST_VARIABLE_É";
        foreach (string value in new[] { "short", "", new string('ü', 127), new string('€', 128), "a=b", null })
        {
            Environment.SetEnvironmentVariable(Name, value);
            Console.Write($"{Environment.GetEnvironmentVariable(Name) == value}/{(string)Environment.GetEnvironmentVariables()[Name] == value} ");
        }
        Console.WriteLine($"{Environment.GetEnvironmentVariable("") == null} {Environment.ProcessorCount} {System.Diagnostics.Debugger.IsAttached}");
        Environment.ExitCode = 9;
    }
}
