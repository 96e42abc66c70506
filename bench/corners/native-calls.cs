// Calls the C library with numbers, strings, arrays, structs and a callback.
using System;
using System.Runtime.InteropServices;
using System.Text;

struct Division
{
    public long Quotient, Remainder;
}

static class Program
{
    delegate int Comparison(ref int left, ref int right);

    [DllImport("libc")] static extern int abs(int value);
    [DllImport("libc")] static extern Division ldiv(long dividend, long divisor);
    [DllImport("libc", SetLastError = true)] static extern long strtol(string text, IntPtr end, int radix);
    [DllImport("libc")] static extern int memcmp(byte[] left, byte[] right, nint count);
    [DllImport("libc")] static extern IntPtr strcpy(StringBuilder destination, string source);
    [DllImport("libc")] static extern void qsort(int[] values, nint count, nint size, Comparison compare);

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(510);
        string[] numerals = ["7", "1024", "-33", "99999999999999999999"];
        byte[] left = new byte[24], right = new byte[24];
        var builder = new StringBuilder(32);
        var values = new int[200];
        long checksum = 0;
        for (int round = 0; round < rounds * 200; round++)
        {
            for (int step = 0; step < 5000; step++)
                checksum += abs(step - round) + ldiv(step, 7).Remainder;
            for (int step = 0; step < 1000; step++)
            {
                checksum += strtol(numerals[step % 4], 0, 10) + Marshal.GetLastPInvokeError();
                left[step % 24] = (byte)step;
                checksum += Math.Sign(memcmp(left, right, left.Length));
            }
            for (int step = 0; step < 300; step++)
            {
                strcpy(builder, numerals[step % 4]);
                checksum += builder.Length;
            }
            for (int index = 0; index < values.Length; index++)
                values[index] = random.Next();
            qsort(values, values.Length, sizeof(int), (ref int first, ref int second) => first.CompareTo(second));
            checksum = checksum * 31 + values[round % values.Length];
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
