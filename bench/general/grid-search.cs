// A* and flood fill on a grid, written the easy way: record-struct keys in hash tables, and an iterator of neighbours.
using System;
using System.Collections.Generic;

readonly record struct Cell(int X, int Y)
{
    public static Cell operator +(Cell a, Cell b) => new(a.X + b.X, a.Y + b.Y);
    public int DistanceTo(Cell other) => Math.Abs(X - other.X) + Math.Abs(Y - other.Y);
}

interface IGraph<T>
{
    IEnumerable<T> Neighbours(T node);
    int Cost(T to);
}

class Terrain : IGraph<Cell>
{
    public const int Size = 120;
    static readonly Cell[] Directions = [new(1, 0), new(0, 1), new(-1, 0), new(0, -1)];
    readonly int[,] costs = new int[Size, Size];

    public Terrain(Random random)
    {
        for (int x = 0; x < Size; x++)
            for (int y = 0; y < Size; y++) costs[x, y] = random.Next(8);
    }

    public int Cost(Cell to) => costs[to.X, to.Y];

    public IEnumerable<Cell> Neighbours(Cell cell)
    {
        foreach (Cell direction in Directions)
        {
            Cell next = cell + direction;
            if (next.X is >= 0 and < Size && next.Y is >= 0 and < Size && Cost(next) != 0) yield return next;
        }
    }
}

static class Program
{
    static int Search<T>(IGraph<T> graph, T start, T goal, Func<T, int> estimate) where T : IEquatable<T>
    {
        var frontier = new PriorityQueue<T, int>();
        var costs = new Dictionary<T, int> { [start] = 0 };
        frontier.Enqueue(start, 0);
        while (frontier.TryDequeue(out T current, out _))
        {
            if (current.Equals(goal)) return costs[current];
            foreach (T next in graph.Neighbours(current))
            {
                int cost = costs[current] + graph.Cost(next);
                if (costs.TryGetValue(next, out int known) && known <= cost) continue;
                costs[next] = cost;
                frontier.Enqueue(next, cost + estimate(next));
            }
        }
        return -1;
    }

    static int Reach<T>(IGraph<T> graph, T start)
    {
        var seen = new HashSet<T> { start };
        var pending = new Queue<T>(seen);
        while (pending.Count > 0)
            foreach (T next in graph.Neighbours(pending.Dequeue()))
                if (seen.Add(next)) pending.Enqueue(next);
        return seen.Count;
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(3);
        var terrain = new Terrain(random);
        Cell Anywhere() => new(random.Next(Terrain.Size), random.Next(Terrain.Size));
        long checksum = 0;
        for (int trip = 0; trip < rounds * 30; trip++)
        {
            Cell start = Anywhere(), goal = Anywhere();
            checksum = checksum * 31 + Search(terrain, start, goal, cell => cell.DistanceTo(goal)) + Reach(terrain, start);
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
