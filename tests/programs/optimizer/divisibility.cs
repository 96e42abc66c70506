// Tests for a multiple of a constant, and divisions that such a test makes exact, at the edges of each type.
using System;
using System.Numerics;
using System.Runtime.CompilerServices;

static class Program
{
    static int Bit(bool set, int position) => (set ? 1 : 0) << position;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Of(int x) => Bit(x % 3 == 0, 0) | Bit(x % 6 != 0, 1) | Bit(x % 100 == 0, 2) | Bit(x % 0x60000000 == 0, 3) | Bit(x % int.MaxValue == 0, 4);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Of(uint x) => Bit(x % 3 == 0, 0) | Bit(x % 6 != 0, 1) | Bit(x % 100 == 0, 2) | Bit(x % 0x60000000 == 0, 3) | Bit(x % 0xC0000000 == 0, 4);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Of(long x) => Bit(x % 3 == 0, 0) | Bit(x % 6 != 0, 1) | Bit(x % 100 == 0, 2) | Bit(x % 0x6000000000000000 == 0, 3) | Bit(x % long.MaxValue == 0, 4);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Of(ulong x) => Bit(x % 3 == 0, 0) | Bit(x % 6 != 0, 1) | Bit(x % 100 == 0, 2) | Bit(x % 0x6000000000000000 == 0, 3) | Bit(x % 0xC000000000000000 == 0, 4);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static long Halves(long x, int y) => (x % 2 == 0 ? x / 2 : x / 4) + (y % 8 != 0 ? y / 8 : y / 8 + 1) + ((y & 1) == 0 ? y / 4 : y / 2);

    static void Main()
    {
        ulong hash = 0;
        for (long edge = 0; edge < 8; edge++)
        {
            for (long step = -700; step <= 700; step++)
            {
                long wide = (edge << 61) + step;
                int narrow = (int)((edge << 29) + step);
                foreach (long result in new[] { Of(narrow), Of((uint)narrow), Of(wide), Of((ulong)wide), Halves(wide, narrow) })
                    hash = BitOperations.RotateLeft(hash, 7) * 31 + (ulong)result;
            }
            Console.WriteLine(hash);
        }
    }
}
