// Parses CSV text into records, joins and groups them with LINQ, and formats a report.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;

record Sale(DateOnly Day, string Region, int Product, int Quantity, decimal Price);
record Product(int Id, string Name, string Family);

static class Program
{
    static readonly CultureInfo Plain = CultureInfo.InvariantCulture;

    static IEnumerable<Sale> Read(string text)
    {
        using var reader = new StringReader(text);
        while (reader.ReadLine() is { } line)
        {
            string[] fields = line.Split(',');
            yield return new Sale(DateOnly.ParseExact(fields[0], "O", Plain), fields[1].Trim(), int.Parse(fields[2]), int.Parse(fields[3]), decimal.Parse(fields[4], Plain));
        }
    }

    static string Report(List<Sale> sales, Product[] products)
    {
        var rows = from sale in sales
                   where sale.Quantity > 1
                   join product in products on sale.Product equals product.Id
                   group sale by new { sale.Region, product.Family, sale.Day.Month } into part
                   let revenue = part.Sum(sale => sale.Price * sale.Quantity)
                   orderby revenue descending, part.Key.Month
                   select (part.Key, Revenue: revenue, Largest: part.Max(sale => sale.Quantity), Kinds: part.Select(sale => sale.Product).Distinct().Count());
        var text = new StringBuilder();
        foreach (var row in rows)
            text.AppendLine(Plain, $"{row.Key.Region,-8}{row.Key.Family,-10}{row.Key.Month,3}{row.Revenue,14:N2}{row.Largest,4}{row.Kinds,4}");
        return text.ToString();
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(5);
        string[] regions = ["north", "south", "east", "west", "central"];
        Product[] products = [.. Enumerable.Range(0, 300).Select(id => new Product(id, $"item{id}", $"family{id % 11}"))];
        string csv = string.Join('\n', Enumerable.Range(0, 20_000).Select(_ => string.Create(Plain,
            $"{new DateOnly(2024, 1, 1).AddDays(random.Next(365)):O}, {regions[random.Next(5)]},{random.Next(300)},{random.Next(1, 20)},{random.Next(100, 9999) / 100m}")));
        long checksum = 0;
        for (int pass = 0; pass < rounds * 5; pass++)
            foreach (char letter in Report(Read(csv).Skip(pass).ToList(), products)) checksum = checksum * 31 + letter;
        Console.WriteLine($"checksum {checksum}");
    }
}
