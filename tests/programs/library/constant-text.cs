// Comparisons with short literals, small constant copies and fills, and the extremes of floats, which all expand inline.
// test: explain-options --jit=optimized
// explain Program.Compare lacks: not inlined
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Text;
using System.Text.Unicode;

static unsafe class Program
{
    const StringComparison Ordinal = StringComparison.Ordinal, AnyCase = StringComparison.OrdinalIgnoreCase;

    static readonly string[] Seeds =
    {
        "k", "Is", "a@[", "host", "Accept", "content-type", "Content-Length:_", "héllo wörld", "0123456789abcdefghijklmnopqrstuV",
    };

    static int Bit(bool value, int position) => value ? 1 << position : 0;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int Compare(string text) =>
        Bit(text == "k", 0) | Bit("a@[" == text, 1) | Bit(text != "Accept", 2) | Bit("host".Equals(text), 3) |
        Bit(text == "héllo wörld", 4) | Bit(string.Equals(text, "0123456789abcdefghijklmnopqrstuV", AnyCase), 5) |
        Bit(string.Equals("K", text, AnyCase), 6) | Bit("iS".Equals(text, AnyCase), 7) |
        Bit(string.Equals(text, "A@[", AnyCase), 8);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int CompareEnds(string text) =>
        Bit(text.StartsWith("CONTENT-", AnyCase), 0) | Bit(text.EndsWith("type", Ordinal), 1) |
        Bit(text.EndsWith("ent-length:_", AnyCase), 2) | Bit(text.Equals("HÉLLO WÖRLD", AnyCase), 3) |
        Bit(text.AsSpan().SequenceEqual("Accept"), 4) | Bit(text.AsSpan().EndsWith("s"), 5) |
        Bit(text.AsSpan().StartsWith("HOS", AnyCase), 6) | Bit(text.StartsWith("", Ordinal), 7) |
        Bit(text.AsSpan().Equals("content-type", Ordinal), 8) | Bit(new[] { text }.AsSpan().StartsWith("host"), 9);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int CompareBytes(ReadOnlySpan<byte> bytes) =>
        Bit(bytes.SequenceEqual("a@["u8), 0) | Bit(bytes.StartsWith("k"u8), 1) | Bit(bytes.EndsWith("ent-type"u8), 2) |
        Bit("0123456789abcdefghijklmnopqrstuV"u8.SequenceEqual(bytes), 3) | Bit("Accepted"u8.StartsWith(bytes), 4) |
        Bit(bytes.Length >= 8 && bytes[..3].SequenceEqual(bytes.Slice(5, 3)), 5);

    // Each seed, with each unit changed in several ways, and with one unit more or fewer.
    static IEnumerable<string> Variations(string seed)
    {
        foreach (string text in new[] { seed, seed + "x", "x" + seed, seed[1..], seed.ToUpperInvariant() })
            yield return new string(text.AsSpan());
        for (int index = 0; index < seed.Length; index++)
        {
            foreach (int unit in new[] { seed[index] ^ 0x20, seed[index] ^ 1, seed[index] | 0x100, 0x212A, 0x17F, 0x131 })
                yield return seed[..index] + (char)unit + seed[(index + 1)..];
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Move(Span<byte> bytes, int size)
    {
        bytes.Slice(1, 3).CopyTo(bytes[2..]);
        bytes.Slice(9, 13).CopyTo(bytes[4..]);
        bytes.Slice(20, 61).CopyTo(bytes[27..]);
        "hello, world"u8.CopyTo(bytes[90..]);
        bytes.Slice(103, 7).Fill(0xAB);
        bytes.Slice(111, 17).Clear();
        bytes.Slice(130, size).CopyTo(bytes[133..]);
        bytes.Slice(180, size).Fill((byte)(size + 200));
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Encode(int room)
    {
        Span<byte> bytes = stackalloc byte[64];
        bool fits = Utf8.TryWrite(bytes[..room], $"HTTP/1.1 {room} is the size, é{room}!", out int count);
        return fits ? Encoding.UTF8.GetString(bytes[..count]) : "-";
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static string Extremes(double left, double right) =>
        $"{Math.Min(left, right)} {Math.Max(left, right)} {MathF.Min((float)left, (float)right)} " +
        $"{MathF.Max((float)left, 0)} {Math.Min(left, 1)} {Math.Max(-1, right)} {BitConverter.DoubleToInt64Bits(Math.Max(left, right)):x}";

    [MethodImpl(MethodImplOptions.NoInlining)]
    static int ReadPast(int* start, nint index) => start[index] + start[index + 1];

    static void Attempt(Func<int> action)
    {
        try
        {
            Console.WriteLine(action());
        }
        catch (NullReferenceException)
        {
            Console.WriteLine("null");
        }
    }

    static void Main()
    {
        foreach (string seed in Seeds)
        {
            long hash = 0;
            foreach (string text in Variations(seed))
                hash = ((hash * 31 + Compare(text)) * 31 + CompareEnds(text)) * 31 + CompareBytes(Encoding.UTF8.GetBytes(text));
            Console.WriteLine($"{seed} {hash}");
        }
        for (int size = 0; size <= 40; size++)
        {
            byte[] bytes = new byte[230];
            for (int index = 0; index < bytes.Length; index++)
                bytes[index] = (byte)index;
            Move(bytes, size);
            Console.WriteLine($"{Convert.ToHexString(bytes, size == 0 ? 0 : 128, size == 0 ? 230 : 100)} {Encode(size)}");
        }
        double[] numbers = { double.NaN, -0.0, 0.0, 2, double.NegativeInfinity };
        foreach (double left in numbers)
            Console.WriteLine(string.Join(", ", Array.ConvertAll(numbers, right => Extremes(left, right))));
        Attempt(() => Compare(null));
        Attempt(() => CompareEnds(null));
        Attempt(() => ReadPast(null, 3));
        Attempt(() => { long pair = 0x500000007; return ReadPast(null, (nint)(&pair) / 4); });
    }
}
