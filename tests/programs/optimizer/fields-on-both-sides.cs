// Moving one load above a branch changes which other fields seem safe to read there. The sides must still pair up.
// explain Program.Pick has: its sides do the same with different values
using System;
using System.Runtime.CompilerServices;

sealed class Item { public int Weight, Size; }

static class Program
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Pick(int[] keys, Item[] items, Item[] others)
    {
        int sum = 0;
        for (int i = 0; i < keys.Length; i++)
        {
            Item item = items[i], other = others[i];
            if (item == null || other == null)
                break;
            int value;
            if (keys[i] > 0)
                value = item.Weight + item.Size;
            else
                value = item.Weight ^ other.Size;
            sum += value;
        }
        return sum;
    }

    static void Main()
    {
        var random = new Random(1);
        var keys = new int[500];
        Item[] items = new Item[500], others = new Item[500];
        for (int i = 0; i < keys.Length; i++)
        {
            keys[i] = random.Next(2);
            items[i] = new Item { Weight = i, Size = 3 * i };
            others[i] = new Item { Weight = 5 * i, Size = 7 * i };
        }
        long total = 0;
        for (int round = 0; round < 3000; round++)
            total += Pick(keys, items, others);
        Console.WriteLine(total);
    }
}
