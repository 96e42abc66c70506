// Four threads each keep updating a persistent map of their own, and publish results in a shared table.
using System;
using System.Collections.Concurrent;
using System.Collections.Immutable;
using System.Linq;
using System.Threading;

record Reading(int Sensor, double Value, string Label);

static class Program
{
    static readonly ConcurrentDictionary<int, Reading> latest = new();

    static long Record(int worker, int steps)
    {
        var random = new Random(413 + worker);
        var readings = ImmutableSortedDictionary<int, Reading>.Empty;
        for (int step = 0; step < steps; step++)
        {
            int sensor = random.Next(20_000) * 4 + worker;
            var reading = new Reading(sensor, random.NextDouble(), step.ToString());
            readings = readings.SetItem(sensor, reading);
            if (step % 8 == 0) latest[sensor] = reading;
        }
        return readings.Values.Sum(reading => (long)reading.Label.Length * reading.Sensor);
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var digests = new long[4];
        Thread[] threads = [.. Enumerable.Range(0, 4).Select(worker => new Thread(() => digests[worker] = Record(worker, rounds * 15_000)))];
        foreach (Thread thread in threads) thread.Start();
        foreach (Thread thread in threads) thread.Join();
        Console.WriteLine($"checksum {digests.Sum() + latest.Count}");
    }
}
