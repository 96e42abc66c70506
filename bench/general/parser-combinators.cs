// Parses JSON with a library of combinators, in which every parser is a closure and every result an object.
using System;
using System.Collections.Generic;
using System.Linq;

record Result<T>(T Value, int Next);
delegate Result<T> Parser<T>(string text, int at);

static class Parse
{
    public static Parser<char> Char(Predicate<char> accepts) => (text, at) => at < text.Length && accepts(text[at]) ? new(text[at], at + 1) : null;
    public static Parser<char> Char(char wanted) => Char(found => found == wanted);
    public static Parser<T> Or<T>(this Parser<T> first, Parser<T> second) => (text, at) => first(text, at) ?? second(text, at);
    public static Parser<U> Select<T, U>(this Parser<T> parser, Func<T, U> change) => (text, at) => parser(text, at) is { } found ? new(change(found.Value), found.Next) : null;

    public static Parser<V> SelectMany<T, U, V>(this Parser<T> first, Func<T, Parser<U>> then, Func<T, U, V> combine) =>
        (text, at) => first(text, at) is { } one && then(one.Value)(text, one.Next) is { } two ? new(combine(one.Value, two.Value), two.Next) : null;

    public static Parser<List<T>> Many<T>(this Parser<T> parser, int least = 0) => (text, at) =>
    {
        var items = new List<T>();
        for (; parser(text, at) is { } found; at = found.Next) items.Add(found.Value);
        return items.Count >= least ? new(items, at) : null;
    };

    public static Parser<List<T>> Between<T>(this Parser<T> item, char open, char close) =>
        from start in Char(open)
        from items in (from value in item from comma in Char(',').Many() select value).Many()
        from end in Char(close)
        select items;
}

static class Program
{
    static Parser<object> BuildGrammar()
    {
        Parser<object> value = null, nested = (text, at) => value(text, at);
        var number = Parse.Char(char.IsAsciiDigit).Many(1).Select(digits => (object)digits.Aggregate(0, (sum, digit) => sum * 10 + digit - '0'));
        var quoted = from open in Parse.Char('"') from letters in Parse.Char(letter => letter != '"').Many() from close in Parse.Char('"') select new string([.. letters]);
        var member = from name in quoted from colon in Parse.Char(':') from content in nested select KeyValuePair.Create(name, content);
        return value = number.Or(quoted.Select(text => (object)text)).Or(nested.Between('[', ']').Select(items => (object)items))
            .Or(member.Between('{', '}').Select(members => (object)new Dictionary<string, object>(members)));
    }

    static string Generate(Random random, int depth) => random.Next(depth == 0 ? 0 : 1, depth == 0 ? 2 : 4) switch
    {
        0 => random.Next(100_000).ToString(),
        1 when depth < 3 => $"\"text{random.Next(1000)}\"",
        2 => $"[{string.Join(',', Enumerable.Range(0, 4).Select(_ => Generate(random, depth - 1)))}]",
        _ => $"{{{string.Join(',', Enumerable.Range(0, 3).Select(key => $"\"key{key}\":{Generate(random, depth - 1)}"))}}}",
    };

    static long Weigh(object value) => value switch
    {
        int number => number,
        string text => text.Length,
        List<object> items => items.Sum(Weigh),
        _ => ((Dictionary<string, object>)value).Sum(member => member.Key.Length + Weigh(member.Value)),
    };

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        string document = Generate(new Random(8), 7);
        Parser<object> json = BuildGrammar();
        long checksum = 0;
        for (int pass = 0; pass < rounds * 25; pass++) checksum = checksum * 31 + Weigh(json(document, 0).Value);
        Console.WriteLine($"checksum {checksum}");
    }
}
