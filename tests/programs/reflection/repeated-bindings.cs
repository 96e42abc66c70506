// An assembly that a handler supplies from another context is taken in any version, and is not remembered: each assembly
// that refers to the name asks again.
using System;
using System.IO;

using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

class Overriding(Func<AssemblyName, Assembly> load) : AssemblyLoadContext
{
    protected override Assembly Load(AssemblyName name) => load(name);
}

static class Program
{
    static int asked;

    static int users;

    static MemoryStream Build(string name, int version, Type parent)
    {
        var assembly = new PersistedAssemblyBuilder(new AssemblyName(name) { Version = new(version, 0, 0, 0) }, typeof(object).Assembly);
        assembly.DefineDynamicModule(name).DefineType("Api", TypeAttributes.Public, parent).CreateType();
        var bytes = new MemoryStream();
        assembly.Save(bytes);
        bytes.Position = 0;
        return bytes;
    }

    static Assembly Part(string name, int version) => Assembly.Load(Build(name, version, typeof(object)).ToArray());

    static Assembly Fresh(AssemblyName name)
    {
        if (!name.Name.StartsWith("Part"))
            return null;
        asked++;
        return Part(name.Name, 2);
    }

    static void Ask(string how, AssemblyLoadContext context)
    {
        asked = 0;
        Console.Write(how);
        foreach (int version in new[] { 2, 2, 1, 1, 3, 3 })
        {
            Assembly user = context.LoadFromStream(Build("User" + ++users, 1, Part("Part" + how, version).GetType("Api")));
            Console.Write($" {user.GetType("Api").BaseType.Assembly.GetName().Version.Major}:{asked}");
        }
        context.LoadFromAssemblyName(new AssemblyName($"Part{how}, Version=2.0.0.0, Culture=neutral, PublicKeyToken=null"));
        Console.WriteLine($" by name:{asked}");
    }

    static void Main()
    {
        Ask("Override", new Overriding(Fresh));
        var resolving = new AssemblyLoadContext("resolving");
        resolving.Resolving += (_, name) => Fresh(name);
        Ask("Event", resolving);
        AppDomain.CurrentDomain.AssemblyResolve += (_, e) => Fresh(new AssemblyName(e.Name));
        Ask("Domain", AssemblyLoadContext.Default);
        Ask("Domain", new AssemblyLoadContext("other"));
        Ask("Collectible", new AssemblyLoadContext("collectible", isCollectible: true));
        AssemblyLoadContext.Default.Resolving += (_, name) => Fresh(name);
        Ask("Default", AssemblyLoadContext.Default);
        Ask("Default", new AssemblyLoadContext("another"));
    }
}
