// Amortizes loans in decimal arithmetic: products, quotients, rounding, comparisons and conversions.
using System;

static class Program
{
    static decimal Payment(decimal principal, decimal rate, int months)
    {
        decimal growth = 1;
        for (int month = 0; month < months; month++)
            growth *= 1 + rate;
        return decimal.Round(principal * rate * growth / (growth - 1), 2);
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        decimal interest = 0;
        double share = 0;
        for (int loan = 0; loan < rounds * 2500; loan++)
        {
            decimal balance = 50_000 + loan % 977 * 125.25m, rate = (1 + loan % 53 / 8m) / 1200;
            decimal payment = Payment(balance, rate, 60 + loan % 180);
            while (balance > 0)
            {
                decimal due = decimal.Round(balance * rate, 2, MidpointRounding.AwayFromZero);
                balance -= Math.Min(payment - due, balance);
                interest += due;
                share += (double)(due / payment);
            }
        }
        Console.WriteLine($"checksum {interest} {(long)share}");
    }
}
