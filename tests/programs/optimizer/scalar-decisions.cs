// One method for each scalar optimization: the comments assert the decision, and the output checks the result.
using System;
using System.Runtime.CompilerServices;
using static System.Runtime.CompilerServices.MethodImplOptions;

struct Point(int x, int y)
{
    public int X = x, Y = y;

    public Point Plus(Point other) => new(X + other.X, Y + other.Y);
}

class Account
{
    public int Balance, Limit, Fee;
}

static class Program
{
    static int[] table = [3, 1, 4, 1, 5, 9, 2, 6];
    static readonly int[] Powers = [1, 2, 4, 8];

    // explain Program.Promoted has: struct promoted.*Point
    [MethodImpl(NoInlining)]
    static int Promoted(int x, int y)
    {
        Point sum = new Point(x, y).Plus(new Point(y, 7));
        return sum.X * sum.Y;
    }

    [MethodImpl(NoInlining)]
    static void Stretch(ref Point point) => point.X *= 3;

    // explain Program.NotPromoted lacks: struct promoted
    [MethodImpl(NoInlining)]
    static int NotPromoted(int x)
    {
        Point point = default;
        point.X = x;
        Stretch(ref point);
        return point.X + point.Y;
    }

    // explain Program.Repeated has: value reused.*\*
    [MethodImpl(NoInlining)]
    static int Repeated(int a, int b) => (a * b >> 3) + (b * a & 7);

    // explain Program.Reread has: load removed.*Balance
    // explain Program.Reread has: null check removed
    [MethodImpl(NoInlining)]
    static int Reread(Account account, Account other)
    {
        int before = account.Balance;
        other.Limit = before + 1;
        return account.Balance + before;
    }

    // explain Program.MayAlias lacks: load removed
    [MethodImpl(NoInlining)]
    static int MayAlias(Account account, Account other)
    {
        int before = account.Balance;
        other.Balance = before + 1;
        return account.Balance + before;
    }

    // explain Program.Invariant has: hoisted out of the loop.*\*
    // explain Program.Invariant has: hoisted out of the loop.*Fee
    [MethodImpl(NoInlining)]
    static int Invariant(Account account, int a, int b, int count)
    {
        int hash = 0;
        for (int i = 0; i < count; i++) hash = hash * hash + (a * b ^ account.Fee);
        return hash;
    }

    // explain Program.NotInvariant lacks: hoisted out of the loop.*Fee
    [MethodImpl(NoInlining)]
    static int NotInvariant(Account account, Account other, int count)
    {
        int sum = 0;
        for (int i = 0; i < count; i++)
        {
            sum += account.Fee;
            other.Fee = i;
        }
        return sum;
    }

    // explain Program.Halved has: range check removed: the index is proved
    // explain Program.Halved lacks: range check kept
    [MethodImpl(NoInlining)]
    static int Halved(int[] a)
    {
        int sum = 0;
        for (int i = 0; i < a.Length * 2; i++) sum += a[i / 2] ^ i;
        return sum;
    }

    // explain Program.InStaticField has: range check removed: the index is proved
    // explain Program.InStaticField lacks: range check kept
    [MethodImpl(NoInlining)]
    static int InStaticField()
    {
        int sum = 0;
        for (int i = 0; i < table.Length; i++) sum += table[i];
        return sum;
    }

    // explain Program.Masked has: range check removed
    // explain Program.Masked lacks: range check kept
    [MethodImpl(NoInlining)]
    static int Masked(int x) => Powers[x & 3];

    // explain Program.Unproved has: range check kept: the index may be negative
    [MethodImpl(NoInlining)]
    static int Unproved(int[] a, int i) => i < a.Length ? a[i] : 0;

    // explain Program.Divided has: division replaced.* 7
    // explain Program.Divided has: division replaced.* 1000000007
    [MethodImpl(NoInlining)]
    static long Divided(int x, long y) => x / 7 + y % 1000000007 + (x % 8 == 0 ? 1 : 0);

    // explain Program.Unpredictable has: branch replaced by a select
    [MethodImpl(NoInlining)]
    static int Unpredictable(int coin, int a, int b) => (coin & 64) != 0 ? a + 3 : b ^ 5;

    // explain Program.Predictable has: branch kept
    // explain Program.Predictable lacks: branch replaced by a select
    [MethodImpl(NoInlining)]
    static int Predictable(int round, int a, int b)
    {
        if ((round & 31) == 0) a = b ^ 5;
        return a * b;
    }

    // explain Program.IsDigit has: two tests joined
    [MethodImpl(NoInlining)]
    static int IsDigit(int c)
    {
        if (c >= '0' && c <= '9') return table[c & 7];
        return -1;
    }

    // The side that the profile has seen follows the test, wherever the source has it.
    // test: explain-options --off=deopt
    // explain Program.Laid has: blocks moved last: they are cold
    [MethodImpl(NoInlining)]
    static int Laid(int round)
    {
        if (round > 900) Console.Write(round % 50 == 0 ? "late " : "");
        return round + 1;
    }

    [MethodImpl(NoInlining)]
    static int Opaque(int x) => x + 1;

    // More values than registers are live across a call that the loop seldom makes.
    // explain Program.Crowded has: lifetimes split
    // explain Program.Crowded has: copies removed
    [MethodImpl(NoInlining)]
    static int Crowded(int seed, int count)
    {
        int a = seed, b = a * 3, c = b * 5, d = c * 7, e = d * 9, f = e * 11, g = f * 13, h = g * 15;
        for (int i = 0; i < count; i++)
        {
            (a, b, c, d) = (a + h, b ^ a, c + b, d ^ c);
            (e, f, g, h) = (e + d, f ^ e, g + f, h ^ g);
            if ((i & 31) == 31) a = Opaque(a);
        }
        return a + b + c + d + e + f + g + h;
    }

    // explain Program.Roomy has: copies removed
    // explain Program.Roomy lacks: lifetimes split
    [MethodImpl(NoInlining)]
    static int Roomy(int a, int b)
    {
        for (; a > 0; a >>= 1) b = b * 7 + a;
        return b;
    }

    static void Main()
    {
        var sums = new long[18];
        Account one = new() { Fee = 2 }, two = new();
        for (int round = 0; round < 1000; round++)
        {
            int noise = round * round * 40503 >> 5;
            Account other = round % 3 == 0 ? one : two;
            long[] results =
            [
                Promoted(round, noise), NotPromoted(noise), Repeated(noise, round), Reread(one, other), MayAlias(one, other),
                Invariant(one, noise, round, 20), NotInvariant(one, other, 20), Halved(table), InStaticField(), Masked(noise),
                Unproved(table, round & 15), Divided(noise - 99999, noise * -987654321L), Unpredictable(noise, round, 9),
                Predictable(round, noise, 9), IsDigit(round % 100), Laid(round), Crowded(noise, 70), Roomy(round, noise),
            ];
            for (int i = 0; i < sums.Length; i++) sums[i] = sums[i] * 31 + results[i];
            if (round == 600) table = [2, 7, 1, 8, 2, 8, 1, 8, 2, 8];
        }
        Console.WriteLine(string.Join("\n", sums));
    }
}
