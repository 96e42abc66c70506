// An immutable red-black tree and list in the functional style: records, patterns and folds.
using System;
using System.Collections.Generic;

abstract record Tree<K, V> where K : IComparable<K>
{
    public static readonly Tree<K, V> Empty = new Leaf();
    sealed record Leaf : Tree<K, V>;
    sealed record Node(bool Red, Tree<K, V> Left, K Key, V Value, Tree<K, V> Right) : Tree<K, V>;

    public Tree<K, V> Set(K key, V value) => Insert(key, value) with { Red = false };

    Node Insert(K key, V value) => this is not Node node ? new Node(true, Empty, key, value, Empty) : key.CompareTo(node.Key) switch
    {
        < 0 => Balance(node with { Left = node.Left.Insert(key, value) }),
        > 0 => Balance(node with { Right = node.Right.Insert(key, value) }),
        _ => node with { Value = value },
    };

    static Node Rebuild(Tree<K, V> a, Node x, Tree<K, V> b, Node y, Tree<K, V> c, Node z, Tree<K, V> d) =>
        new(true, new Node(false, a, x.Key, x.Value, b), y.Key, y.Value, new Node(false, c, z.Key, z.Value, d));

    static Node Balance(Node top) => top switch
    {
        { Red: true } => top,
        { Left: Node { Red: true, Left: Node { Red: true } x } y } => Rebuild(x.Left, x, x.Right, y, y.Right, top, top.Right),
        { Left: Node { Red: true, Right: Node { Red: true } y } x } => Rebuild(x.Left, x, y.Left, y, y.Right, top, top.Right),
        { Right: Node { Red: true, Left: Node { Red: true } y } z } => Rebuild(top.Left, top, y.Left, y, y.Right, z, z.Right),
        { Right: Node { Red: true, Right: Node { Red: true } z } y } => Rebuild(top.Left, top, y.Left, y, z.Left, z, z.Right),
        _ => top,
    };

    public Option<V> Find(K key) => this is not Node node ? new None<V>() : key.CompareTo(node.Key) switch
    {
        < 0 => node.Left.Find(key),
        > 0 => node.Right.Find(key),
        _ => new Some<V>(node.Value),
    };

    public A Fold<A>(A seed, Func<A, K, V, A> step) =>
        this is Node node ? node.Right.Fold(step(node.Left.Fold(seed, step), node.Key, node.Value), step) : seed;
}

abstract record Option<T>
{
    public Option<U> Map<U>(Func<T, U> change) => this is Some<T> some ? new Some<U>(change(some.Value)) : new None<U>();
    public T Or(T fallback) => this is Some<T> some ? some.Value : fallback;
}

sealed record Some<T>(T Value) : Option<T>;
sealed record None<T> : Option<T>;

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(4);
        long checksum = 0;
        for (int round = 0; round < rounds * 4; round++)
        {
            Tree<int, int> counts = Tree<int, int>.Empty;
            var history = new Queue<Tree<int, int>>();
            for (int step = 0; step < 30_000; step++)
            {
                int key = random.Next(5000);
                counts = counts.Set(key, counts.Find(key).Map(count => count + step).Or(1));
                if (step % 1000 == 0) history.Enqueue(counts);
            }
            foreach (var version in history) checksum = version.Fold(checksum, (sum, key, count) => sum * 31 + key * count);
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
