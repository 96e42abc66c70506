// Delegate.CreateDelegate in every shape, with equality, Target and Method, and multicast calls.
using System;
using System.Linq;
using System.Reflection;

interface INamed { string Name(); }
class Animal : INamed
{
    public virtual string Name() => "animal";
    public string Plain(int n) => this is null ? "null " + n : "plain " + n;
    public static string Describe(Animal a, Level level) => $"{a?.Name()} {level}";
    public static T Same<T>(T value) => value;
}
class Dog : Animal { public override string Name() => "dog"; }
struct Counter : INamed
{
    public int Count;
    public int Next() => ++Count;
    public string Name() => "counter " + Count;
}
enum Level { Low, High }
record struct Wide(long A, long B, long C, long D, long E, double F);
delegate int Step(ref Counter counter);
delegate Wide Mix(int a, Wide b, double c, ref int d, long e, long f, long g, long h, string i);

static class Program
{
    static void Show<T>(string label, Func<T> test)
    {
        try { Console.WriteLine($"{label}: {test()}"); }
        catch (Exception e) { Console.WriteLine($"{label}: {e.GetType().Name}"); }
    }

    static Wide Blend(int a, Wide b, double c, ref int d, long e, long f, long g, long h, string i) => b with { A = a + d++ + e + f + g + h + i.Length, F = c };

    static void Main()
    {
        MethodInfo name = typeof(Animal).GetMethod("Name"), plain = typeof(Animal).GetMethod("Plain"), describe = typeof(Animal).GetMethod("Describe");
        var dog = new Dog();
        Show("open virtual", () => name.CreateDelegate<Func<Animal, string>>()(dog));
        Show("open virtual on null", () => name.CreateDelegate<Func<Animal, string>>()(null));
        Show("open interface", () => typeof(INamed).GetMethod("Name").CreateDelegate<Func<INamed, string>>()(new Counter()));
        Show("closed virtual", () => name.CreateDelegate<Func<object>>(dog).Method.DeclaringType);
        Show("closed over null", () => plain.CreateDelegate<Func<int, string>>(null)(3));
        Show("closed static", () => describe.CreateDelegate<Func<int, string>>(dog)(1));
        Show("static", () => describe.CreateDelegate<Func<Dog, Level, object>>()(dog, Level.Low));
        Show("generic", () => typeof(Animal).GetMethod("Same").MakeGenericMethod(typeof(double)).CreateDelegate<Func<double, double>>()(4));
        Show("generic definition", () => typeof(Animal).GetMethod("Same").CreateDelegate<Func<int, int>>());
        Show("wider parameter", () => describe.CreateDelegate<Func<object, Level, string>>());
        Show("boxed parameter", () => plain.CreateDelegate<Func<object, string>>(dog));
        Show("wrong target", () => plain.CreateDelegate<Func<int, string>>("text"));
        Show("by name", () => ((Func<string>)Delegate.CreateDelegate(typeof(Func<string>), dog, "name", true))());
        Show("static by name", () => Delegate.CreateDelegate(typeof(Func<Animal, Level, string>), typeof(Dog), "Describe").Method);
        Show("absent name", () => Delegate.CreateDelegate(typeof(Func<string>), dog, "name", false, false) == null);

        var counter = new Counter();
        Step step = typeof(Counter).GetMethod("Next").CreateDelegate<Step>();
        Func<int> boxed = counter.Next;
        Console.WriteLine($"{step(ref counter)} {step(ref counter)} {boxed()} {((Counter)boxed.Target).Count} {boxed.Method.Name} {step.Target == null}");

        Func<string> direct = dog.Name, throughInterface = ((INamed)dog).Name;
        Func<Animal, Level, string> group = Animal.Describe;
        Console.WriteLine($"{direct == throughInterface} {direct == name.CreateDelegate<Func<string>>(dog)} {direct == new Dog().Name} {group == describe.CreateDelegate<Func<Animal, Level, string>>()} {group.Target == null}");

        Mix mix = Blend;
        mix += Blend;
        mix += (int a, Wide b, double c, ref int d, long e, long f, long g, long h, string i) => Blend(a, b, c * 2, ref d, e, f, g, h, i);
        int calls = 0;
        Console.WriteLine($"{mix(1, new(0, 2, 3, 4, 5, 0), 3, ref calls, 10, 20, 30, 40, "four")} {calls} {(mix - Blend).GetInvocationList().Length}");
        Show("dynamic", () => (direct + throughInterface).DynamicInvoke());
        Show("delegate of a delegate", () => new Func<string>(direct).Method.Name + new Func<string>(direct)());
        Show("asynchronous", () => direct.BeginInvoke(null, null));
    }
}
