// test: library libraries/Dependency.cs
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Shop;

public enum Size : byte { Small, Large = 200 }

public struct Point
{
    public int X, Y;
    public int Sum() => X + Y;
}

public class Item
{
    public static int Created = 100;
    public const string Unit = "kg";
    public static readonly int Limit = 5;
    public static Point Origin = new Point { X = 7, Y = 8 };
    [ThreadStatic] public static int PerThread;
    public string Name;
    public double Price;
    public Size Size;
    public Point Place;
    public int? Stock;
    public int Rating { get; set; }

    public Item() { Created++; }
    public Item(string name, double price) : this() { Name = name; Price = price; }
    public virtual string Describe() => "item " + Name;
    public override string ToString() => Describe();

    [MethodImpl(MethodImplOptions.InternalCall)] public extern int NameLength();
}

public class Book : Item
{
    public override string Describe() => "book " + Name;
    public class Page { }
}

public static unsafe class Calls
{
    static int counter;
    public static int Next() => ++counter;
    public static int Add(int left, int right) => left + right;
    public static double Add(double left, float right) => left + right;
    public static T Echo<T>(T value) => value;
    public static bool Split(string text, out string head, ref long count) { head = text[..1]; count += text.Length; return true; }
    public static Point Flip(Point point) => new Point { X = point.Y, Y = point.X };
    public static void Grow(ref Point point) => point.X *= 2;
    public static int Total(ReadOnlySpan<int> values) { int sum = 0; foreach (int value in values) sum += value; return sum; }
    public static int* Step(int* pointer) => pointer + 1;
    public static int Fail(string message) => throw new InvalidOperationException(message);
    public static int Length(string text) => text.Length;
    public static string Join(string left, string right) => left + right;
    public static string Property(string name) => (string)AppContext.GetData(name);
    public static int FromDependency() => Dependency.Value();
    public static int Churn(int count) { var list = new List<string>(); for (int i = 0; i < count; i++) list.Add(i.ToString()); GC.Collect(); return list.Count; }
    [UnmanagedCallersOnly] public static long Twice(long value) => 2 * value;
    public static WeakReference WatchContext() => new WeakReference(System.Runtime.Loader.AssemblyLoadContext.GetLoadContext(typeof(Calls).Assembly));

    [MethodImpl(MethodImplOptions.InternalCall)] static extern int Scale(int value);
    [MethodImpl(MethodImplOptions.InternalCall)] static extern double Scale(double value, Point by, ref int calls);
    [MethodImpl(MethodImplOptions.InternalCall)] static extern string Shout(string text);
    [MethodImpl(MethodImplOptions.InternalCall)] static extern object Same(object value);
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void Refuse();
    [MethodImpl(MethodImplOptions.InternalCall)] static extern string Reenter();
    [MethodImpl(MethodImplOptions.InternalCall)] static extern void Missing(int value);

    public static string Trace() => Environment.StackTrace;

    public static string UseHost()
    {
        long sum = 0;
        for (int i = 0; i < 20000; i++)
            sum += Scale(i % 10) + (Same(i.ToString()) is string ? 0 : 1);
        int[] calls = [4];
        string result = $"{sum} {Scale(1.5, new Point { X = 2, Y = 3 }, ref calls[0])} {calls[0]} {Shout("hé")} {Same(null) == null}";
        result += $" {new Item("four", 0).NameLength()} {Reenter().Contains("Calls.UseHost")}";
        try { Refuse(); } catch (FormatException exception) { result += " " + exception.Message; }
        try { Missing(1); } catch (MissingMethodException exception) { result += " " + exception.Message; }
        return result;
    }

    static int Main(string[] arguments)
    {
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("exit");
        Console.WriteLine(string.Join("+", arguments));
        return 7;
    }
}
