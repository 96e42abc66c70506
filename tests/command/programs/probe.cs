// Shows what the host gave it. The first argument chooses what to do with the rest.
// test: library libraries/Greeter.cs
using System;
using System.Diagnostics.Tracing;
using System.IO;
using System.Linq;
using System.Runtime.CompilerServices;
using System.Threading;

static class Program
{
    static int Main(string[] args)
    {
        switch (args.Length == 0 ? "" : args[0])
        {
            case "arguments":
                Console.WriteLine(string.Join("|", args));
                Console.WriteLine(string.Join("|", Environment.GetCommandLineArgs()));
                return 0;
            case "properties":
                foreach (string name in args[1..]) Console.WriteLine($"{name}={AppContext.GetData(name) ?? "null"}");
                return 0;
            case "replace":
                AppContext.SetData(args[1], "other");
                Console.WriteLine(AppContext.GetData(args[1]));
                AppContext.SetData(args[1], null);
                Console.WriteLine(AppContext.GetData(args[1]) ?? "null");
                return 0;
            case "assemblies":
                string[] paths = ((string)AppContext.GetData("TRUSTED_PLATFORM_ASSEMBLIES")).Split(':');
                Console.WriteLine(string.Join("\n", paths.Distinct().Order(StringComparer.Ordinal)));
                return 0;
            case "framework":
                Console.WriteLine(Path.GetDirectoryName(typeof(object).Assembly.Location));
                return 0;
            case "greet":
                Greet();
                return 0;
            case "greet-if-there":
                try { Greet(); } catch (FileNotFoundException) { Console.WriteLine("nobody"); }
                return 0;
            case "locate":
                Console.WriteLine(System.Reflection.Assembly.Load(args[1]).Location);
                return 0;
            case "sources":
                using (new Listener()) return 0;
            case "environment":
                Console.WriteLine(Settings.Value);
                return 0;
            case "exit":
                AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine($"leaving with {Environment.ExitCode++}");
                if (args[1] == "call") Environment.Exit(20);
                if (args[1] == "throw") throw new InvalidOperationException("on purpose");
                if (args[1] == "thread") new Thread(() => { Thread.Sleep(50); Console.WriteLine("late"); }).Start();
                return 30;
            case "loaded":
                AppDomain.CurrentDomain.AssemblyLoad += (_, e) =>
                {
                    if (e.LoadedAssembly.GetName().Name == "Greeter") Console.WriteLine("loading");
                };
                Console.WriteLine(AppDomain.CurrentDomain.GetAssemblies().Any(a => a.GetName().Name == "Greeter"));
                Greet();
                Console.WriteLine(AppDomain.CurrentDomain.GetAssemblies().Any(a => a.GetName().Name == "Greeter"));
                Console.WriteLine(string.Join(" ", AppDomain.CurrentDomain.GetAssemblies().Select(a => a.GetName().Name)
                    .Where(name => name is "probe" or "Greeter" or "System.Linq" or "System.Collections")));
                return 0;
            case "json":
            case "serve":
                Console.WriteLine(System.Text.Json.JsonSerializer.Serialize(new { Name = "service", Ports = new[] { 1 } }));
                if (args[0] == "serve") Thread.Sleep(Timeout.Infinite);
                return 0;
            case "recurse":
                Console.WriteLine(Depth(int.Parse(args[1])));
                return 0;
            default:
                Console.WriteLine("ready");
                return 0;
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Greet() => Console.WriteLine(Greeter.Greet());

    static int Depth(int remaining) => remaining == 0 ? 0 : 1 + Depth(remaining - 1);
}

static class Settings
{
    public static readonly string Value = Environment.GetEnvironmentVariable("PROBE_VALUE");
}

sealed class Listener : EventListener
{
    protected override void OnEventSourceCreated(EventSource source)
    {
        if (source.Name == "System.Runtime") Console.WriteLine(source.Name);
    }
}
