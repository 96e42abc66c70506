// Sorts, searches, cases and formats text by the rules of several cultures.
using System;
using System.Globalization;

static class Program
{
    static readonly string[] Syllables = ["é", "ka", "Ström", "ß", "li", "İz", "co", "Ña", "mu", "œ", "Re", "ta"];

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        CultureInfo[] cultures = [new("en-US"), new("de-DE"), new("tr-TR"), new("sv-SE")];
        var random = new Random(508);
        long checksum = 0;
        for (int round = 0; round < rounds * cultures.Length; round++)
        {
            CultureInfo culture = cultures[round % cultures.Length];
            var words = new string[5000];
            for (int index = 0; index < words.Length; index++)
                words[index] = string.Concat(random.GetItems(Syllables, 2 + index % 3)) + index;
            Array.Sort(words, StringComparer.Create(culture, round % 3 == 0));
            for (int index = 0; index < words.Length; index++)
            {
                string line = string.Format(culture, "{0} {1:N2} {2:D}", words[index].ToUpper(culture), index * 7.25, new DateTime(2020, 1, 1).AddDays(index));
                checksum = checksum * 31 + line.Length + culture.CompareInfo.IndexOf(words[index], "strom", CompareOptions.IgnoreCase | CompareOptions.IgnoreNonSpace);
            }
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
