// Simulates a network of queues: events in a priority queue, servers with policies, and observers of what happens.
using System;
using System.Collections.Generic;

record Job(int Id, double Born, int Size);

interface IRouter { Station Choose(IReadOnlyList<Station> stations, Job job); }
class RoundRobin : IRouter { int next; public Station Choose(IReadOnlyList<Station> stations, Job job) => stations[next++ % stations.Count]; }

class ShortestQueue : IRouter
{
    public Station Choose(IReadOnlyList<Station> stations, Job job)
    {
        Station best = stations[0];
        foreach (Station station in stations)
            if (station.Waiting.Count < best.Waiting.Count) best = station;
        return best;
    }
}

class Station(int stage)
{
    public int Stage => stage;
    public Queue<Job> Waiting { get; } = new();
    public bool Busy { get; set; }
}

abstract record Event { public abstract void Fire(Simulation simulation); }

record Arrival(int Id) : Event
{
    public override void Fire(Simulation simulation)
    {
        simulation.Route(0, new Job(Id, simulation.Now, 1 + simulation.Random.Next(5)));
        simulation.After(simulation.Random.NextDouble() * 1.1, new Arrival(Id + 1));
    }
}

record Departure(Station Station, Job Job) : Event
{
    public override void Fire(Simulation simulation)
    {
        Station.Busy = false;
        simulation.Serve(Station);
        simulation.Route(Station.Stage + 1, Job);
    }
}

class Simulation
{
    readonly PriorityQueue<Event, double> events = new();
    readonly List<List<Station>> stages = [];
    readonly IRouter[] routers = [new RoundRobin(), new ShortestQueue(), new RoundRobin(), new ShortestQueue()];
    public event Action<Job, double> Finished;
    public Random Random { get; } = new(2);
    public double Now { get; private set; }

    public Simulation()
    {
        for (int stage = 0; stage < routers.Length; stage++)
        {
            stages.Add([]);
            for (int index = 0; index < 8; index++) stages[stage].Add(new Station(stage));
        }
        After(0, new Arrival(0));
    }

    public void After(double delay, Event happening) => events.Enqueue(happening, Now + delay);

    public void Route(int stage, Job job)
    {
        if (stage == stages.Count) { Finished?.Invoke(job, Now - job.Born); return; }
        Station station = routers[stage].Choose(stages[stage], job);
        station.Waiting.Enqueue(job);
        Serve(station);
    }

    public void Serve(Station station)
    {
        if (station.Busy || !station.Waiting.TryDequeue(out Job job)) return;
        station.Busy = true;
        After(job.Size * (0.5 + Random.NextDouble()), new Departure(station, job));
    }

    public void Run(int count)
    {
        while (count-- > 0 && events.TryDequeue(out Event next, out double time))
        {
            Now = time;
            next.Fire(this);
        }
    }
}

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var simulation = new Simulation();
        var histogram = new SortedDictionary<int, int>();
        long checksum = 0;
        simulation.Finished += (job, time) => checksum = checksum * 31 + job.Id;
        simulation.Finished += (job, time) => histogram[(int)time] = histogram.GetValueOrDefault((int)time) + 1;
        for (int round = 0; round < rounds; round++) simulation.Run(600_000);
        foreach (var (time, count) in histogram) checksum += time * count;
        Console.WriteLine($"checksum {checksum}");
    }
}
