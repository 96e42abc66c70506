// Shows what a host has given the program. With "child", it first starts itself again; with "component" and a path,
// it resolves that plug-in's dependencies instead.
using System;
using System.Diagnostics;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;
using System.Runtime.Loader;

public static class Program
{
    [UnmanagedCallersOnly]
    public static int Twice(int number) => AppContext.GetData("BRISK_VERSION") is null ? 0 : 2 * number;

    static void Resolve(string path)
    {
        try
        {
            var resolver = new AssemblyDependencyResolver(path);
            foreach (string name in new[] { "Greeter", "Missing", "Greeter.resources, Culture=fr" })
                Console.WriteLine(resolver.ResolveAssemblyToPath(new AssemblyName(name)));
            Console.WriteLine(resolver.ResolveUnmanagedDllToPath("native"));
        }
        catch (InvalidOperationException e)
        {
            Console.WriteLine(e.Message.Contains(Path.GetFileName(path)));
        }
    }

    static int Main(string[] arguments)
    {
        if (arguments is ["component", string path])
        {
            Resolve(path);
            return 0;
        }
        if (arguments is ["child"])
            Process.Start("sh", ["-c", "exec \"$0\" \"$1\"", Environment.ProcessPath, Environment.GetCommandLineArgs()[0]]).WaitForExit();
        AppDomain.CurrentDomain.ProcessExit += (_, _) => Console.WriteLine("exit");
        Console.WriteLine(AppContext.GetData("BRISK_VERSION") is null ? "on stock" : "on brisk");
        Console.WriteLine($"{Environment.ProcessPath} {Assembly.GetEntryAssembly().Location} {string.Join('|', Environment.GetCommandLineArgs())}");
        foreach (string name in new[] { "TRUSTED_PLATFORM_ASSEMBLIES", "APP_CONTEXT_DEPS_FILES", "APP_CONTEXT_BASE_DIRECTORY", "Setting" })
            Console.WriteLine(AppContext.GetData(name));
        return 3;
    }
}
