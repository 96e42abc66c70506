// Inline arrays whose elements need conversion, one of them too long to be converted without a loop.
using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

struct Named { public string Name; public bool Flag; }
[InlineArray(3)] struct Names { Named first; }
[InlineArray(3)] struct Texts { string first; }
[InlineArray(4)] struct Flags { bool first; }
[InlineArray(10_000_000)] struct Absurd { bool first; }
record struct LongDiv(long Quotient, long Remainder);

static class Program
{
    // Four converted flags fill the two registers of the numerator and the denominator.
    [DllImport("libc")] static extern LongDiv ldiv(Flags flags);

    static T RoundTrip<T>(T value)
    {
        IntPtr memory = Marshal.AllocHGlobal(Marshal.SizeOf<T>());
        Marshal.StructureToPtr(value, memory, false);
        T copy = Marshal.PtrToStructure<T>(memory);
        Marshal.DestroyStructure<T>(memory);
        Marshal.FreeHGlobal(memory);
        return copy;
    }

    static void Main()
    {
        Names names = default;
        Texts texts = default;
        Flags flags = default;
        for (int index = 0; index < 3; index++)
        {
            names[index] = new Named { Name = texts[index] = $"text {index}", Flag = index == 1 };
            flags[index] = index != 0;
        }
        (names, texts) = (RoundTrip(names), RoundTrip(texts));
        for (int index = 0; index < 3; index++)
            Console.WriteLine($"{names[index].Name} {names[index].Flag} {texts[index]} {RoundTrip(flags)[index]}");
        Console.WriteLine($"{Marshal.SizeOf<Names>()} {Marshal.SizeOf<Absurd>()} {ldiv(flags)}");
    }
}
