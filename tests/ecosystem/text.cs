// Markdig, AngleSharp, Humanizer (with satellite assemblies), NodaTime and Spectre.Console work on text.
#:package Markdig@0.40.0
#:package AngleSharp@1.2.0
#:package Humanizer.Core.fr@2.14.1
#:package NodaTime@3.2.2
#:package Spectre.Console@0.49.1
using System.Globalization;
using AngleSharp.Html.Parser;
using Humanizer;
using Markdig;
using NodaTime;
using Spectre.Console;

string markdown = string.Concat(Enumerable.Range(1, 300).Select(n =>
    $"## Part {n}\n\nSome *text* with a [link](page{n}.html) and `code`[^{n}].\n\n| a | b |\n|---|--:|\n| {n} | {n * n} |\n\n- [x] done\n\n[^{n}]: note\n\n"));
string html = Markdown.ToHtml(markdown, new MarkdownPipelineBuilder().UseAdvancedExtensions().Build());
var document = new HtmlParser().ParseDocument(html);
Console.WriteLine($"{html.Length} {document.QuerySelectorAll("h2[id^=part]").Length} {document.QuerySelectorAll("td:nth-child(2)").Sum(cell => long.Parse(cell.TextContent))}");

var french = new CultureInfo("fr-FR");
Console.WriteLine($"{"SomeLongName".Humanize()} | {1234567.ToWords(french)} | {TimeSpan.FromHours(50).Humanize(2, french)} | {"mouse".Pluralize()}");

DateTimeZone zone = DateTimeZoneProviders.Tzdb["Europe/Lisbon"];
Console.WriteLine(string.Join(" ", zone.GetZoneIntervals(Instant.FromUtc(1990, 1, 1, 0, 0), Instant.FromUtc(1994, 1, 1, 0, 0)).Select(interval => interval.Name)));

var console = AnsiConsole.Create(new AnsiConsoleSettings { Ansi = AnsiSupport.Yes, ColorSystem = ColorSystemSupport.Standard, Out = new AnsiConsoleOutput(Console.Out) });
console.Profile.Width = 60;
var table = new Table().AddColumns("n", "[bold]square[/]");
for (int n = 1; n <= 4; n++)
    table.AddRow($"[red]{n}[/]", $"{n * n}");
console.Write(new Panel(table).Header("Squares"));
console.Write(new FigletText("text"));
console.Write(new BarChart().AddItem("one", 1, Color.Green).AddItem("three", 3, Color.Blue));
