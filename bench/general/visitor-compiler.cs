// Lexes and parses a small language into a class hierarchy, then folds, measures and prints it with generic visitors.
using System;
using System.Collections.Generic;
using System.Text;

enum Kind { Number, Name, Symbol, End }
readonly record struct Token(Kind Kind, string Text, int Value);

interface IVisitor<T>
{
    T Visit(Number node);
    T Visit(Variable node);
    T Visit(Binary node);
    T Visit(Call node);
}

abstract class Node { public abstract T Accept<T>(IVisitor<T> visitor); }
class Number(int value) : Node { public int Value => value; public override T Accept<T>(IVisitor<T> v) => v.Visit(this); }
class Variable(string name) : Node { public string Name => name; public override T Accept<T>(IVisitor<T> v) => v.Visit(this); }

class Binary(char symbol, Node left, Node right) : Node
{
    public char Symbol => symbol;
    public Node Left => left;
    public Node Right => right;
    public override T Accept<T>(IVisitor<T> v) => v.Visit(this);
}

class Call(string name, List<Node> arguments) : Node
{
    public string Name => name;
    public IReadOnlyList<Node> Arguments => arguments;
    public override T Accept<T>(IVisitor<T> v) => v.Visit(this);
}

class Parser(string text)
{
    readonly IEnumerator<Token> tokens = Lex(text).GetEnumerator();

    static IEnumerable<Token> Lex(string text)
    {
        for (int at = 0; at < text.Length;)
        {
            int start = at;
            if (char.IsWhiteSpace(text[at])) { at++; continue; }
            while (at < text.Length && char.IsLetterOrDigit(text[at])) at++;
            if (at == start) yield return new Token(Kind.Symbol, null, text[at++]);
            else if (char.IsDigit(text[start])) yield return new Token(Kind.Number, null, int.Parse(text.AsSpan(start, at - start)));
            else yield return new Token(Kind.Name, text[start..at], 0);
        }
        yield return new Token(Kind.End, null, 0);
    }

    bool Take(char symbol) => tokens.Current.Kind == Kind.Symbol && tokens.Current.Value == symbol && tokens.MoveNext();

    public Node Parse() => tokens.MoveNext() ? Sum() : null;

    Node Sum()
    {
        Node node = Product();
        for (;;)
        {
            if (Take('+')) node = new Binary('+', node, Product());
            else if (Take('-')) node = new Binary('-', node, Product());
            else return node;
        }
    }

    Node Product()
    {
        Node node = Atom();
        while (Take('*')) node = new Binary('*', node, Atom());
        return node;
    }

    Node Atom()
    {
        if (Take('(')) { Node inner = Sum(); Take(')'); return inner; }
        Token token = tokens.Current;
        tokens.MoveNext();
        if (token.Kind == Kind.Number) return new Number(token.Value);
        if (!Take('(')) return new Variable(token.Text);
        var arguments = new List<Node>();
        do arguments.Add(Sum()); while (Take(','));
        Take(')');
        return new Call(token.Text, arguments);
    }
}

class Folder : IVisitor<Node>
{
    public Node Visit(Number node) => node;
    public Node Visit(Variable node) => node;

    public Node Visit(Binary node) => (node.Symbol, node.Left.Accept(this), node.Right.Accept(this)) switch
    {
        ('+', Number a, Number b) => new Number(a.Value + b.Value & 0xFFFF),
        ('*', Number a, Number b) => new Number(a.Value * b.Value & 0xFFFF),
        ('*', Number { Value: 1 }, var other) => other,
        var (symbol, left, right) => new Binary(symbol, left, right),
    };

    public Node Visit(Call node)
    {
        var arguments = new List<Node>();
        foreach (Node argument in node.Arguments) arguments.Add(argument.Accept(this));
        return new Call(node.Name, arguments);
    }
}

class Evaluator(Dictionary<string, long> variables) : IVisitor<long>
{
    public long Visit(Number node) => node.Value;
    public long Visit(Variable node) => variables[node.Name];

    public long Visit(Binary node)
    {
        long left = node.Left.Accept(this), right = node.Right.Accept(this);
        return node.Symbol == '+' ? left + right : node.Symbol == '-' ? left - right : left * right;
    }

    public long Visit(Call node)
    {
        long result = node.Arguments[0].Accept(this);
        for (int index = 1; index < node.Arguments.Count; index++)
            result = node.Name == "min" ? Math.Min(result, node.Arguments[index].Accept(this)) : Math.Max(result, node.Arguments[index].Accept(this));
        return result;
    }
}

class Printer : IVisitor<StringBuilder>
{
    readonly StringBuilder text = new();
    public StringBuilder Visit(Number node) => text.Append(node.Value);
    public StringBuilder Visit(Variable node) => text.Append(node.Name);
    public StringBuilder Visit(Binary node) { text.Append('('); node.Left.Accept(this).Append(node.Symbol); return node.Right.Accept(this).Append(')'); }

    public StringBuilder Visit(Call node)
    {
        text.Append(node.Name);
        foreach (Node argument in node.Arguments) argument.Accept(this).Append(',');
        return text;
    }
}

static class Program
{
    static readonly string[] Names = ["x", "y", "width", "height"];

    static string Generate(Random random, int depth) => (depth == 0 ? random.Next(2) : 2 + random.Next(4)) switch
    {
        0 => random.Next(100).ToString(),
        1 => Names[random.Next(4)],
        2 => $"{(random.Next(2) == 0 ? "min" : "max")}({Generate(random, depth - 1)}, {Generate(random, depth / 2)})",
        var kind => $"({Generate(random, depth - 1)} {"+-*"[kind - 3]} {Generate(random, depth - 1)})",
    };

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(1);
        var sources = new string[200];
        for (int index = 0; index < sources.Length; index++) sources[index] = Generate(random, 7);
        var variables = new Dictionary<string, long> { ["x"] = 1, ["y"] = 2, ["width"] = 640, ["height"] = 480 };
        long checksum = 0;
        for (int pass = 0; pass < rounds * 20; pass++)
        {
            foreach (string source in sources)
            {
                Node tree = new Parser(source).Parse().Accept(new Folder());
                variables["x"] = pass;
                checksum = checksum * 31 + tree.Accept(new Evaluator(variables)) + tree.Accept(new Printer()).Length;
            }
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
