// IDynamicInterfaceCastable: objects of one class that decide for themselves which interfaces they have.
using System;
using System.Runtime.InteropServices;

interface INamed { string Name { get; } string Describe<T>(T value); }
interface IOther { void Run(); }

[DynamicInterfaceCastableImplementation]
interface INamedImplementation : INamed
{
    string INamed.Name => ((Wrapper)(object)this).Label;
    string INamed.Describe<T>(T value) => $"{Name} {value}";
}

interface IUnmarked : IOther { void IOther.Run() { } }

sealed class Wrapper(string label) : IDynamicInterfaceCastable
{
    public string Label => label;

    public bool IsInterfaceImplemented(RuntimeTypeHandle type, bool throws)
    {
        if (label == "rude") throw new FormatException("rude");
        if (label == null && throws && type.Equals(typeof(IOther).TypeHandle)) throw new NotSupportedException("own");
        return label != null && !type.Equals(typeof(IDisposable).TypeHandle);
    }

    public RuntimeTypeHandle GetInterfaceImplementation(RuntimeTypeHandle type) =>
        (type.Equals(typeof(INamed).TypeHandle) ? typeof(INamedImplementation) : typeof(IUnmarked)).TypeHandle;
}

static class Program
{
    static void Show(Func<object> action)
    {
        try { Console.WriteLine(action()); }
        catch (Exception exception) { Console.WriteLine($"{exception.GetType().Name}: {exception.Message}"); }
    }

    static void Main()
    {
        object willing = new Wrapper("willing"), unwilling = new Wrapper(null);
        Show(() => (willing is INamed, unwilling is INamed, willing is IDisposable, (object)new Wrapper("new") is INamed));
        Show(() => ((INamed)willing).Name + ((INamed)willing).Describe(1.5));
        Show(() => new Func<string, string>(((INamed)willing).Describe)("bound"));
        Show(() => (INamed)unwilling);
        Show(() => (IOther)unwilling);
        Show(() => (object)new Wrapper("rude") is INamed);
        Show(() => { ((IOther)willing).Run(); return "ran"; });
        Show(() => (typeof(INamed).IsInstanceOfType(willing), typeof(INamed).IsAssignableFrom(typeof(Wrapper))));
        Show(() => (typeof(INamed).IsInstanceOfType(unwilling), typeof(INamed).IsInstanceOfType(null)));
        Show(() => typeof(INamed).IsInstanceOfType(new Wrapper("rude")));
        Show(() => (typeof(int*).IsInstanceOfType(willing), typeof(Func<>).GetGenericArguments()[0].IsInstanceOfType(willing)));
        Show(() => (typeof(int?).IsInstanceOfType(1), typeof(Func<>).IsInstanceOfType(willing), typeof(void).IsInstanceOfType(1)));
        object[] array = new INamed[1];
        Show(() => array[0] = willing);
        Show(() => array[0] = unwilling);

        object[] mixed = [willing, unwilling, "text", new Wrapper("ab")];
        long total = 0;
        for (int index = 0; index < 200_000; index++)
            if (mixed[index % 4] is INamed named) total += named.Name.Length;
        Console.WriteLine(total);
    }
}
