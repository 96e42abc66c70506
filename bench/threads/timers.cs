// Many timeouts that are cancelled before they expire, and many short delays that run out together.
using System;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;

static class Program
{
    static async Task<int> Nap(int id)
    {
        await Task.Delay(1 + id % 8);
        return id;
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        long checksum = 0;
        for (int i = 0; i < rounds * 60_000; i++)
        {
            using var timeout = new CancellationTokenSource(TimeSpan.FromMinutes(10));
            checksum += timeout.IsCancellationRequested ? 0 : 1;
        }
        checksum += Task.WhenAll(Enumerable.Range(0, rounds * 15_000).Select(Nap)).Result.Sum(id => (long)id);
        Console.WriteLine($"checksum {checksum}");
    }
}
