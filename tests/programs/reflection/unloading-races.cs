// Threads load, run hot and drop contexts while others collect, so that addresses are used again under shared call
// sites, casts and profiles. Each plug-in is this program, with generic arguments that differ from round to round.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Runtime.Loader;
using System.Threading;

public class Shape<T> : IComparable<int>, IEnumerable<int>
{
    interface IStep { int Apply(int value); }
    struct Doubler : IStep { public T Tag; public int Apply(int value) => 2 * value; }
    class Adder : IStep { public int Apply(int value) => value + typeof(T).Name.Length; }
    [ThreadStatic] static IStep last;

    public int CompareTo(int other) => (last = other < 700 ? new Doubler() : new Adder()).Apply(other);

    public IEnumerator<int> GetEnumerator()
    {
        var steps = new Dictionary<IStep, T> { [new Adder()] = default, [new Doubler()] = default };
        for (int number = 0; number < 400; number++)
        {
            int value;
            try { value = steps.Keys.Sum(step => step.Apply(number)) / (number % 97); }
            catch (DivideByZeroException e) { value = e.StackTrace.Contains("Shape") ? 1 : 0; }
            yield return value;
        }
    }

    System.Collections.IEnumerator System.Collections.IEnumerable.GetEnumerator() => GetEnumerator();
}

public class Other<T> : IComparable<int> { public int CompareTo(int other) => other % 5 + typeof(T).Name.Length; }

static class Program
{
    static readonly byte[] image = File.ReadAllBytes(typeof(Program).Assembly.Location);
    static readonly Type[] arguments = [typeof(int), typeof(string), typeof(decimal), typeof(Guid[])];

    static long Use(object plugin)
    {
        long sum = plugin is IEnumerable<int> numbers ? numbers.Sum() : -1;
        var compiled = Expression.Lambda<Func<int>>(Expression.Call(Expression.Constant(plugin), "CompareTo", null, Expression.Constant(3))).Compile();
        for (int number = 0; number < 900; number++)
            sum += ((IComparable<int>)plugin).CompareTo(number) + compiled();
        return sum;
    }

    static long Work(int seed)
    {
        var random = new Random(seed);
        long sum = 0;
        Type earlier = typeof(object);
        for (int round = 0; round < 14; round++)
        {
            var context = new AssemblyLoadContext(null, isCollectible: true);
            Type generic = context.LoadFromStream(new MemoryStream(image)).GetType(random.Next(3) == 0 ? "Other`1" : "Shape`1");
            context.Unload();
            earlier = generic.MakeGenericType(random.Next(4) == 0 ? earlier : arguments[random.Next(arguments.Length)]);
            sum = sum * 3 + Use(Activator.CreateInstance(earlier));
            GC.Collect(random.Next(3));
        }
        return sum;
    }

    static void Main()
    {
        var sums = new long[3];
        Thread[] threads = [.. Enumerable.Range(0, sums.Length).Select(index => new Thread(() => sums[index] = Work(index)))];
        Array.ForEach(threads, thread => thread.Start());
        Array.ForEach(threads, thread => thread.Join());
        Console.WriteLine(string.Join(' ', sums));
    }
}
