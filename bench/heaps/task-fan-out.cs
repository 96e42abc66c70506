// Thousands of requests are in flight at once, each a chain of suspended async methods that hold their own data.
using System;
using System.Linq;
using System.Threading.Tasks;

static class Program
{
    static async Task<string> Fetch(int id, int part)
    {
        await Task.Yield();
        return $"{id}:{part}";
    }

    static async Task<long> Handle(int id)
    {
        var scratch = new int[32 + id % 64];
        string[] parts = await Task.WhenAll(Enumerable.Range(0, 4).Select(part => Fetch(id, part)));
        int length = await Task.Run(() => string.Join(",", parts).Length);
        return length * scratch.Length;
    }

    static async Task Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        long checksum = 0;
        for (int wave = 0; wave < rounds * 4; wave++)
        {
            long[] results = await Task.WhenAll(Enumerable.Range(wave * 5000, 5000).Select(Handle));
            checksum = checksum * 31 + results.Sum();
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
