// BigInteger at several sizes: sums of small numbers, modular powers, products and quotients of long ones, and text.
using System;
using System.Numerics;

static class Program
{
    static BigInteger Product(int first, int last) =>
        first == last ? first : Product(first, (first + last) / 2) * Product((first + last) / 2 + 1, last);

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        BigInteger checksum = 0, modulus = (BigInteger.One << 1279) - 1;
        for (int round = 0; round < rounds * 4; round++)
        {
            BigInteger previous = 1, current = round;
            for (int step = 0; step < 15_000; step++)
                (previous, current) = (current, previous + current);
            BigInteger factorial = Product(1, 6000 + round % 40);
            BigInteger choices = factorial / BigInteger.Pow(Product(1, 3000), 2);
            checksum += BigInteger.ModPow(current, choices % modulus, modulus) + BigInteger.GreatestCommonDivisor(choices, current);
            checksum = (checksum + BigInteger.Parse(factorial.ToString())) % modulus;
        }
        Console.WriteLine($"checksum {checksum % 1_000_000_007}");
    }
}
