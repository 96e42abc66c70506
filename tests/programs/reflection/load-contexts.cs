// Assemblies loaded from bytes into separate load contexts: distinct types and statics, dependency resolution and
// failures.
// test: unsaved
using System;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.Loader;

public class Counter : IComparable
{
    public static int Count;
    public static int Next() => ++Count;
    public int CompareTo(object o) => o is Counter ? 1 : 0;
}
class Context(string name, byte[] dependency) : AssemblyLoadContext
(name, isCollectible: true)
{
    protected override Assembly Load(AssemblyName n) =>
        n.Name == "Dependency" && dependency != null ? LoadFromStream(new MemoryStream(dependency)) : null;
}

static class Program
{
    static string Try(Func<object> f)
    {
        try
        {
            return "" + f();
        }
        catch (Exception e)
        {
            return e.GetBaseException().GetType().Name;
        }
    }

    static byte[] Build(string name, string method, Action<ILGenerator> body)
    {
        var assembly =
            new PersistedAssemblyBuilder(new AssemblyName(name) { Version = new(1, 2, 3, 4) }, typeof(object).Assembly);
        TypeBuilder type = assembly.DefineDynamicModule(name).DefineType("Api", TypeAttributes.Public);
        ILGenerator il =
            type.DefineMethod(method, MethodAttributes.Public | MethodAttributes.Static, typeof(int), Type.EmptyTypes)
                .GetILGenerator();
        body(il);
        il.Emit(OpCodes.Ret);
        type.CreateType();
        var bytes = new MemoryStream();
        assembly.Save(bytes);
        return bytes.ToArray();
    }

    static byte[] Dependency(int value, string method = "Get") => Build(
        "Dependency", method, il => il.Emit(OpCodes.Ldc_I4, value));
    static object Call(Assembly a, string type, string method) => a.GetType(type).GetMethod(method).Invoke(null, null);

    static void Main()
    {
        Assembly self = typeof(Program).Assembly;
        byte[] image = File.ReadAllBytes(self.Location);
        Assembly first = Assembly.Load(image), second = Assembly.Load(image);
        Counter.Count = 100;
        object foreign = first.CreateInstance("Counter");
        Console.WriteLine(
            $"{Call(first, "Counter", "Next")} {Call(first, "Counter", "Next")} {Call(second, "Counter", "Next")} {Counter.Next()} {first == second} [{first.Location}]");
        Console.WriteLine(
            $"{foreign is Counter} {((IComparable)foreign).CompareTo(foreign)} {((IComparable)foreign).CompareTo(new Counter())} {AssemblyLoadContext.GetLoadContext(self).Name}");
        MethodInfo get = Assembly.Load(Dependency(0)).GetType("Api").GetMethod("Get");
        byte[] plugin = Build("Plugin", "Run",
            il =>
            {
                il.Emit(OpCodes.Call, get);
                il.Emit(OpCodes.Ldc_I4_2);
                il.Emit(OpCodes.Mul);
            });
        foreach (var c in new Context[] { new("a", Dependency(21)), new("b", Dependency(50)),
                     new("renamed", Dependency(1, "Other")), new("absent", null) })
        {
            Assembly a = c.LoadFromStream(new MemoryStream(plugin));
            c.Unloading += x => Console.WriteLine("unloading " + x.Name);
            Console.WriteLine(
                $"{a.FullName} {a.IsCollectible} {Try(() => Call(a, "Api", "Run"))} [{string.Join(",", c.Assemblies.Select(x => x.GetName().Name).Order())}]");
            c.Unload();
        }
        AssemblyLoadContext.Default.Resolving += (c, n) =>
            n.Name == "Late" ? c.LoadFromStream(new MemoryStream(Build("Late", "Get", il => il.Emit(OpCodes.Ldc_I4_7))))
                             : null;
        Console.WriteLine(
            $"{Try(() => Assembly.Load(new byte[200]))} {Try(() => Assembly.Load("No.Such.Assembly"))} {Call(Assembly.Load("Late"), "Api", "Get")}");
    }
}
