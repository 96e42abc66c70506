// Clears, fills and moves runs of references of every short length, at every alignment, in young and old arrays. The words around a run
// must stay as they were.
using System;
using System.Linq;
using System.Runtime.CompilerServices;

static class Program
{
    const int Length = 96, Margin = 8;
    static readonly string[] Names = [.. Enumerable.Range(0, Length).Select(index => index.ToString())];

    static int CountWrong(string[] array, Func<int, string> expected)
    {
        int wrong = 0;
        for (int index = 0; index < Length; index++)
        {
            wrong += (object)array[index] == expected(index) ? 0 : 1;
            array[index] = Names[index];
        }
        return wrong;
    }

    static void Check(string age, string[] array)
    {
        int runs = 0, wrong = 0;
        for (int start = Margin; start < Margin + 4; start++)
            for (int count = 0; start + count <= Length - Margin; count++, runs++)
            {
                Array.Clear(array, start, count);
                wrong += CountWrong(array, index => index >= start && index < start + count ? null : Names[index]);
                string filler = count.ToString("x4");
                Array.Fill(array, filler, start, count);
                wrong += CountWrong(array, index => index >= start && index < start + count ? filler : Names[index]);
                foreach (int shift in new[] { -5, -1, 1, 2, 4 })
                {
                    Array.Copy(array, start + shift, array, start, count);
                    wrong += CountWrong(array, index => Names[index >= start && index < start + count ? index + shift : index]);
                }
            }
        Console.WriteLine($"{age}: {wrong} wrong in {runs} runs");
    }

    // Only the array refers to the new string.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void FillWithYoung(string[] array) => array.AsSpan(1).Fill(new string('y', 3));

    static void Main()
    {
        string[] array = [.. Names];
        Check("young", array);
        string[] old = GC.AllocateArray<string>(Length, pinned: true);
        Names.CopyTo(old, 0);
        Check("old", old);
        default(Span<string>).Clear();
        default(Span<string>).Fill("nothing");

        var large = new string[100_000];
        FillWithYoung(large);
        GC.Collect(0);
        GC.Collect(0);
        Console.WriteLine($"{large.Count(text => text == "yyy")} filled");
    }
}
