// Builds a large inverted index from nothing, reads it and drops it, so nearly all that is allocated survives for a while.
using System;
using System.Collections.Generic;

static class Program
{
    static long Index(Random random)
    {
        var postings = new Dictionary<string, List<int>>();
        for (int position = 0; position < 1_000_000; position++)
        {
            string term = "t" + random.Next(random.Next(4) == 0 ? 1000 : 1_000_000);
            if (!postings.TryGetValue(term, out List<int> positions)) postings[term] = positions = [];
            positions.Add(position);
        }
        long digest = 0;
        foreach (var (term, positions) in postings) digest = digest * 31 + term.Length + positions[^1];
        return digest;
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(412);
        long checksum = 0;
        for (int round = 0; round < rounds; round += 4) checksum = checksum * 31 + Index(random);
        Console.WriteLine($"checksum {checksum}");
    }
}
