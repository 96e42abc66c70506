// Sends bytes through a stack of Stream decorators, one at a time and in blocks: LZW, bit packing and a checksum.
using System;
using System.Collections.Generic;
using System.IO;

abstract class Filter(Stream inner) : Stream
{
    protected Stream Inner => inner;
    public override bool CanRead => false;
    public override bool CanSeek => false;
    public override bool CanWrite => true;
    public override long Length => inner.Length;
    public override long Position { get => inner.Position; set => throw new NotSupportedException(); }
    public override void Flush() => inner.Flush();
    public override int Read(byte[] buffer, int offset, int count) => throw new NotSupportedException();
    public override long Seek(long offset, SeekOrigin origin) => throw new NotSupportedException();
    public override void SetLength(long value) => throw new NotSupportedException();

    public override void Write(byte[] buffer, int offset, int count)
    {
        for (int index = 0; index < count; index++) WriteByte(buffer[offset + index]);
    }
}

class Adler(Stream inner) : Filter(inner)
{
    uint low = 1, high;
    public uint Value => high << 16 | low;

    public override void WriteByte(byte value)
    {
        low = (low + value) % 65521;
        high = (high + low) % 65521;
        Inner.WriteByte(value);
    }
}

class Delta(Stream inner) : Filter(inner)
{
    byte previous;
    public override void WriteByte(byte value) { Inner.WriteByte((byte)(value - previous)); previous = value; }
}

class Lzw(Stream inner) : Filter(inner)
{
    readonly Dictionary<(int Prefix, byte Next), int> codes = [];
    int prefix = -1, bits, bitCount;

    public override void WriteByte(byte value)
    {
        if (prefix < 0) { prefix = value; return; }
        if (codes.TryGetValue((prefix, value), out int code)) { prefix = code; return; }
        bits |= prefix << bitCount;
        for (bitCount += 12; bitCount >= 8; bitCount -= 8, bits >>= 8) Inner.WriteByte((byte)bits);
        if (codes.Count == 4096 - 256) codes.Clear();
        else codes.Add((prefix, value), 256 + codes.Count);
        prefix = value;
    }
}

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(6);
        var samples = new short[100_000];
        for (int index = 1; index < samples.Length; index++) samples[index] = (short)(samples[index - 1] + random.Next(4) * random.Next(2));
        long checksum = 0;
        for (int pass = 0; pass < rounds * 12; pass++)
        {
            var output = new MemoryStream();
            var packed = new Adler(output);
            var plain = new Adler(new Delta(new Lzw(packed)));
            var writer = new BinaryWriter(pass % 2 == 0 ? plain : new BufferedStream(plain));
            foreach (short sample in samples) writer.Write((short)(sample + pass));
            writer.Flush();
            checksum = checksum * 31 + plain.Value + packed.Value + output.Length;
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
