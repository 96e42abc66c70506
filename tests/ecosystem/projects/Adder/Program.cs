using System.Text.RegularExpressions;

Console.WriteLine(Adder.Sum(string.Join(' ', args)));

public static partial class Adder
{
    [GeneratedRegex(@"\d+")]
    private static partial Regex Number();

    public static int Sum(string text) => Number().Matches(text).Sum(match => int.Parse(match.Value));
}
