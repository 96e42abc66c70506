// Libraries that compile at run time: Roslyn scripts and plug-ins that are unloaded, templates, Lua, and Cecil.
#:package Microsoft.CodeAnalysis.CSharp.Scripting@4.14.0
#:package Scriban@6.2.1
#:package Handlebars.Net@2.1.6
#:package MoonSharp@2.0.0
#:package Mono.Cecil@0.11.6
#:package System.Linq.Dynamic.Core@1.6.6
#:property NuGetAudit=false
using System.Linq.Dynamic.Core;
using System.Runtime.Loader;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Scripting;

var state = await CSharpScript.RunAsync("record Pair(int A, int B); var pair = new Pair(1, 2);");
Console.WriteLine((await state.ContinueWithAsync("(pair with { B = 40 })")).ReturnValue);

var contexts = new List<WeakReference>();
for (int number = 0; number < 5; number++)
{
    var thread = new Thread(() => contexts.Add(RunPlugin(number)));
    thread.Start();
    thread.Join();
}
for (int round = 0; round < 20 && contexts.Any(context => context.IsAlive); round++)
{
    GC.Collect();
    GC.WaitForPendingFinalizers();
}
Console.WriteLine($"{contexts.Count(context => context.IsAlive)} contexts are left");

var people = new[] { new Person("Ada", 36), new Person("Alan", 41) };
Console.WriteLine(Scriban.Template.Parse("{{ for p in people }}{{ p.name | string.upcase }}={{ p.age * 2 }};{{ end }}").Render(new { people }));
Console.WriteLine(HandlebarsDotNet.Handlebars.Compile("{{#each people}}<{{Name}}{{#if @last}}!{{/if}}>{{/each}}")(new { people }));
Console.WriteLine(string.Join(' ', people.AsQueryable().Where("Age > @0", 40).Select("new (Name, Age + 1 as Next)").ToDynamicList()));
MoonSharp.Interpreter.UserData.RegisterType<Person>();
var lua = new MoonSharp.Interpreter.Script { Globals = { ["person"] = people[0] } };
Console.WriteLine(lua.DoString("local t = {} for i = 1, person.Age do t[i] = i * i end return person.Name .. #t .. t[36]").String);

static WeakReference RunPlugin(int number)
{
    var image = new MemoryStream();
    CSharpCompilation.Create("Plugin", [CSharpSyntaxTree.ParseText($"public class Api {{ public override string ToString() => \"plug-in \" + {number} * 1000; }}")],
        [MetadataReference.CreateFromFile(typeof(object).Assembly.Location)], new(OutputKind.DynamicallyLinkedLibrary)).Emit(image);
    var module = Mono.Cecil.ModuleDefinition.ReadModule(new MemoryStream(image.ToArray()));
    module.GetType("Api").Methods[0].Body.Instructions.First(step => step.Operand is string).Operand = "rewritten ";
    var rewritten = new MemoryStream();
    module.Write(rewritten);
    var context = new AssemblyLoadContext("plugin", isCollectible: true);
    Console.WriteLine(context.LoadFromStream(new MemoryStream(rewritten.ToArray())).CreateInstance("Api"));
    context.Unload();
    return new WeakReference(context);
}

public record Person(string Name, int Age);
