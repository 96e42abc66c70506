// Passes, returns, stores and sorts structs of 64 to 640 bytes, with and without references in them.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

record struct Quote(long Time, double Open, double High, double Low, double Close, long Volume, long Trades, long Flags);

record struct Order(string Account, string Symbol, Quote Seen, long Quantity, object Tag);

[InlineArray(10)]
struct Window
{
    Quote first;
}

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static Quote Merge(Quote left, Quote right) =>
        left with { High = Math.Max(left.High, right.High), Close = right.Close, Volume = left.Volume + right.Volume };

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Window Record(Window window, Quote quote)
    {
        int slot = (int)(quote.Time % 10);
        window[slot] = Merge(window[slot], quote);
        return window;
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(509);
        string[] names = ["north", "south", "east", "west"];
        Window window = default;
        long checksum = 0;
        for (int round = 0; round < rounds * 100; round++)
        {
            var orders = new List<Order>();
            for (int index = 0; index < 2000; index++)
            {
                var quote = new Quote(index, 1, random.Next(999), 0, index, random.Next(99_999), 1, round);
                window = Record(window, quote);
                orders.Add(new Order(names[index % 4], names[round % 4], quote, quote.Volume * 2000 + index, names));
            }
            orders.Sort((left, right) => left.Quantity.CompareTo(right.Quantity));
            foreach (Order order in orders)
                checksum = checksum * 31 + order.Seen.Time + (order == orders[0] ? window[3].Volume : order.Account.Length);
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
