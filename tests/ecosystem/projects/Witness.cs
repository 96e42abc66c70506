// A startup hook: each .NET process writes its program and its runtime to a file in the folder that WITNESS_FOLDER names.
using System;
using System.IO;
using System.Reflection;

static class StartupHook
{
    public static void Initialize()
    {
        string runtime = AppContext.GetData("BRISK_VERSION") is null ? "stock" : "brisk";
        string folder = Environment.GetEnvironmentVariable("WITNESS_FOLDER");
        File.WriteAllText($"{folder}/{Environment.ProcessId}", $"{Assembly.GetEntryAssembly().GetName().Name} {runtime}");
    }

    static void Main() { }
}
