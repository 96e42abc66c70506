// One interface site and one generic virtual site see hundreds of classes and structs, while their targets are being
// optimized. Every argument register must survive each miss.
using System;
using System.Collections.Generic;

interface IMixer
{
    double Mix(long a, long b, long c, long d, long e, long f, double p, double q, double r, double s, double t, double u, double v, double w, double x);
    int Size<T>();
}

class Wrap<T>(int seed) : IMixer
{
    public virtual double Mix(long a, long b, long c, long d, long e, long f, double p, double q, double r, double s, double t, double u, double v, double w, double x) =>
        seed + a + 2 * b + 3 * c + 5 * d + 7 * e + 11 * f + p + 2 * q + 3 * r + 5 * s + 7 * t + 11 * u + 13 * v + 17 * w + 19 * x;

    public int Size<U>() => seed + (typeof(U) == typeof(T) ? 1000 : 0);
}

struct Flat<T>(int seed) : IMixer
{
    public double Mix(long a, long b, long c, long d, long e, long f, double p, double q, double r, double s, double t, double u, double v, double w, double x) =>
        seed * (a - f) + p * x;

    public int Size<U>() => -seed;
}

static class Program
{
    static void Build<T>(List<IMixer> mixers, int depth)
    {
        mixers.Add(new Wrap<T>(mixers.Count));
        mixers.Add(new Flat<T>(mixers.Count));
        if (depth == 0) return;
        Build<Wrap<T>>(mixers, depth - 1);
        Build<T[]>(mixers, depth - 1);
    }

    static void Main()
    {
        var mixers = new List<IMixer>();
        Build<int>(mixers, 6);
        double total = 0;
        for (int round = 0; round < 400; round++)
        {
            foreach (IMixer mixer in mixers)
                total += mixer.Mix(round, 2, 3, 4, 5, 6, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5, 6.5, 7.5, round) + mixer.Size<int[]>();
            if (round % 100 == 0) Console.WriteLine((long)total);
        }
        Console.WriteLine($"{mixers.Count} {(long)total}");
    }
}
