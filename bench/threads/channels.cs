// A pipeline of three stages: an unbounded channel with two writers, then a small bounded one.
using System;
using System.Threading.Channels;
using System.Threading.Tasks;

record Message(int Number, string Text);

static class Program
{
    static async Task Main(string[] args)
    {
        int count = (args.Length > 0 ? int.Parse(args[0]) : 10) * 40_000;
        var numbers = Channel.CreateUnbounded<int>();
        var messages = Channel.CreateBounded<Message>(64);
        async Task Produce()
        {
            for (int number = 0; number < count; number++) await numbers.Writer.WriteAsync(number);
        }
        Task producing = Task.WhenAll(Task.Run(Produce), Task.Run(Produce)).ContinueWith(_ => numbers.Writer.Complete());
        Task formatting = Task.Run(async () =>
        {
            await foreach (int number in numbers.Reader.ReadAllAsync()) await messages.Writer.WriteAsync(new Message(number, number.ToString()));
            messages.Writer.Complete();
        });
        long checksum = 0;
        await foreach (Message message in messages.Reader.ReadAllAsync()) checksum += message.Number + message.Text.Length;
        await Task.WhenAll(producing, formatting);
        Console.WriteLine($"checksum {checksum}");
    }
}
