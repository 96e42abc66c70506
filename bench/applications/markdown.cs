// Markdig turns generated pages into HTML, with its advanced extensions.
#:package Markdig@0.40.0
using System.Text;
using Markdig;

int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
var random = new Random(507);
string[] words = "the a runtime loads each type when it is first needed and compiles methods on demand & later".Split(' ');
string Word() => words[random.Next(words.Length)];
string Phrase() => random.Next(14) switch
{
    0 => $"*{Word()} {Word()}*",
    1 => $"**{Word()}**",
    2 => $"`{Word()}<T>`",
    3 => $"[{Word()}](page{random.Next(99)}.html \"{Word()}\")",
    _ => Word() + " " + Word(),
};
string Sentence() => string.Join(" ", Enumerable.Range(0, 3 + random.Next(6)).Select(_ => Phrase())) + ".";
string Block() => random.Next(9) switch
{
    0 => $"## {Word()} {Word()} {random.Next(999)}",
    1 => $"- {Sentence()}\n  1. {Sentence()}\n  2. {Sentence()}\n- [x] {Sentence()}",
    2 => $"> {Sentence()}\n> {Sentence()}",
    3 => $"```c\nint {Word()} = {random.Next(999)};\n```",
    4 => $"| {Word()} | {Word()} |\n|---|--:|\n| {Phrase()} | {random.Next(999)} |\n| {Phrase()} | ~~{Word()}~~ |",
    _ => $"{Sentence()}\n{Sentence()} {Sentence()}",
};
string[] pages = [.. Enumerable.Range(0, 40).Select(_ => string.Join("\n\n", Enumerable.Range(0, 120).Select(_ => Block())))];

MarkdownPipeline pipeline = new MarkdownPipelineBuilder().UseAdvancedExtensions().Build();
long checksum = 0;
for (int pass = 0; pass < 3 * rounds; pass++)
{
    foreach (string page in pages)
        checksum = checksum * 31 + Encoding.UTF8.GetByteCount(Markdown.ToHtml(page, pipeline));
}
Console.WriteLine($"checksum {checksum}");
