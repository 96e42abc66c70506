// Writes and reads a text file by lines, a binary file asynchronously in small pieces, and many small files.
using System;
using System.IO;
using System.Threading.Tasks;

static class Program
{
    static async Task<long> Round(string folder)
    {
        long digest = 0;
        string log = Path.Combine(folder, "log.txt"), data = Path.Combine(folder, "data.bin");
        using (var writer = new StreamWriter(log))
        {
            for (int line = 0; line < 50_000; line++) writer.WriteLine($"{line} request served in {line % 97} ms");
        }
        foreach (string line in File.ReadLines(log)) digest = digest * 31 + line.Length;

        var piece = new byte[4096];
        await using (var stream = new FileStream(data, FileMode.Create, FileAccess.ReadWrite, FileShare.None, 0, useAsync: true))
        {
            for (int i = 0; i < 500; i++) await stream.WriteAsync(piece);
            stream.Position = 0;
            for (int read; (read = await stream.ReadAsync(piece)) != 0;) digest += read;
        }
        for (int i = 0; i < 200; i++) File.WriteAllText(Path.Combine(folder, $"{i}.txt"), $"note {i}");
        foreach (string path in Directory.GetFiles(folder))
        {
            digest += new FileInfo(path).Length;
            File.Delete(path);
        }
        return digest;
    }

    static async Task Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        DirectoryInfo folder = Directory.CreateTempSubdirectory();
        long checksum = 0;
        for (int round = 0; round < rounds; round++) checksum = checksum * 31 + await Round(folder.FullName);
        folder.Delete();
        Console.WriteLine($"checksum {checksum}");
    }
}
