// Channels with back pressure and completion, periodic timers, cancellation after a delay, and waits that the pool serves.
using System;
using System.Linq;
using System.Threading;
using System.Threading.Channels;
using System.Threading.Tasks;

static class Program
{
    static async Task<string> Pipe(Channel<string> channel)
    {
        async Task Write(int writer)
        {
            for (int item = 0; item < 500; item++) await channel.Writer.WriteAsync($"{writer * 1000 + item}");
        }
        async Task<long> Read()
        {
            long sum = 0;
            await foreach (string text in channel.Reader.ReadAllAsync()) sum += int.Parse(text);
            return sum;
        }
        Task<long[]> reading = Task.WhenAll(Task.Run(Read), Task.Run(Read));
        await Task.WhenAll(Enumerable.Range(0, 3).Select(writer => Task.Run(() => Write(writer))));
        channel.Writer.Complete();
        return $"{(await reading).Sum()} {channel.Writer.TryWrite("late")}";
    }

    static async Task Main()
    {
        Console.WriteLine(await Pipe(Channel.CreateBounded<string>(4)));
        Console.WriteLine(await Pipe(Channel.CreateUnbounded<string>()));

        using var periodic = new PeriodicTimer(TimeSpan.FromMilliseconds(1));
        int ticks = 0;
        while (await periodic.WaitForNextTickAsync())
            if (++ticks == 5) periodic.Dispose();
        using var timeout = new CancellationTokenSource(5);
        Task endless = Task.Delay(Timeout.Infinite, timeout.Token);
        await Task.WhenAny(endless);
        Console.WriteLine($"{ticks} {endless.Status}");

        foreach (bool isSet in new[] { true, false })
        {
            using var signal = new AutoResetEvent(isSet);
            var outcome = new TaskCompletionSource<bool>();
            ThreadPool.RegisterWaitForSingleObject(signal, (_, timedOut) => outcome.SetResult(timedOut), null, isSet ? 60_000 : 5, true);
            Console.WriteLine($"timed out: {await outcome.Task}");
        }
    }
}
