// Documents of a few hundred kilobytes pass through growing lists, streams and strings, beside a catalogue that stays alive.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;

static class Program
{
    static long Export(string[] catalogue, Random random)
    {
        int count = 5000 + random.Next(20_000), first = random.Next(catalogue.Length - count);
        var lines = new List<string>();
        for (int i = 0; i < count; i++) lines.Add(catalogue[first + i]);
        byte[] bytes = Encoding.UTF8.GetBytes(string.Join('\n', lines));
        var stream = new MemoryStream();
        for (int offset = 0; offset < bytes.Length; offset += 4096) stream.Write(bytes, offset, Math.Min(4096, bytes.Length - offset));
        string text = Convert.ToBase64String(stream.ToArray());
        return text.Length + text[text.Length / 2];
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(414);
        string[] catalogue = [.. Enumerable.Range(0, 400_000).Select(number => "article " + number)];
        long checksum = 0;
        for (int document = 0; document < rounds * 80; document++) checksum = checksum * 31 + Export(catalogue, random);
        Console.WriteLine($"checksum {checksum}");
    }
}
