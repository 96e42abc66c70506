// A handler finds the object that an earlier iteration stored, though the same `new` has run again since.
using System;
using System.Runtime.CompilerServices;

static class Program
{
    sealed class Item { public int Id; }
    sealed class Holder { public Item Last; }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void FailIf(bool fails)
    {
        if (fails)
            throw new InvalidOperationException();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int DigitsSeenByHandler(int count)
    {
        var holder = new Holder();
        int digits = 0;
        for (int i = 0; ; i++)
        {
            var item = new Item { Id = i + 1 };
            try
            {
                FailIf(i % 2 == 1);
                holder.Last = item;
                FailIf(i < count);
                return digits;
            }
            catch (InvalidOperationException)
            {
                digits = digits * 10 + holder.Last.Id;
            }
        }
    }

    static void Main() => Console.WriteLine(DigitsSeenByHandler(4));
}
