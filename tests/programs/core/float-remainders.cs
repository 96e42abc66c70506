// Remainders of floating-point numbers are exact: at the edges, next to whole quotients, and for seeded operands.
using System;

static class Program
{
    static ulong digest;

    static void Add(double dividend, double divisor)
    {
        double wide = dividend % divisor;
        float narrow = (float)dividend % (float)divisor;
        digest = (digest * 31 + (double.IsNaN(wide) ? 1 : BitConverter.DoubleToUInt64Bits(wide))) * 0x9E3779B97F4A7C15;
        digest ^= (digest >> 29) + (float.IsNaN(narrow) ? 1 : BitConverter.SingleToUInt32Bits(narrow));
    }

    static void Main()
    {
        double[] edges = [0, double.Epsilon, 3 * double.Epsilon, 2.2250738585072014E-308, float.Epsilon, 0.1, 1, 3, 9007199254740991,
            9007199254740992, 27021597764222972, 1e300, double.MaxValue, double.PositiveInfinity, double.NaN];
        foreach (double dividend in edges)
            foreach (double divisor in edges)
                for (int signs = 0; signs < 4; signs++)
                    Add(signs % 2 == 0 ? dividend : -dividend, signs < 2 ? divisor : -divisor);
        Console.WriteLine($"edges {digest:X}");

        var random = new Random(611);
        for (int step = 0; step < 50_000; step++)
        {
            double divisor = Math.ScaleB(random.NextDouble() - 0.5, step % 4 == 0 ? random.Next(-1074, 960) : random.Next(-20, 20));
            double multiple = divisor * (random.NextInt64() >> random.Next(6, 63));
            Add(multiple, divisor);
            Add(Math.BitDecrement(multiple), divisor);
            Add(Math.BitIncrement(multiple), divisor);
            Add(multiple * random.NextDouble(), divisor);
        }
        Console.WriteLine($"seeded {digest:X}");
    }
}
