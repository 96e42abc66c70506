// Recursion fifty thousand calls deep for each round, with every frame holding an object while collections go by.
using System;
using System.Threading;

record Link(int Value, Link Outer);

static class Program
{
    static long Descend(int depth, Link outer)
    {
        if (depth == 0) return outer.Value;
        var link = new Link(depth ^ (depth >> 3), outer);
        long below = Descend(depth - 1, link);
        return below * 31 + link.Value + string.Concat("level ", depth.ToString()).Length;
    }

    static void Main(string[] args)
    {
        int depth = (args.Length > 0 ? int.Parse(args[0]) : 10) * 50_000;
        long checksum = 0;
        var thread = new Thread(() =>
        {
            for (int descent = 0; descent < 4; descent++) checksum = checksum * 31 + Descend(depth, null);
        }, depth * 200);
        thread.Start();
        thread.Join();
        Console.WriteLine($"checksum {checksum}");
    }
}
