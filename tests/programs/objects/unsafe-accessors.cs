// UnsafeAccessor reaches private members, on generic types and on types given by name too.
using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;

class Vault
{
    static int opened = 3;
    string secret;
    Vault(string secret) => this.secret = secret;
    string Read(int times) => secret + times + opened;
    string Read(string suffix) => secret + suffix;
    static T Echo<T>(T value) => value;
}
struct Cell
{
    int value;
    int Bump() => ++value;
}
static class ListAccess<T>
{
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "_items")] public static extern ref T[] Items(List<T> list);
}

static class Program
{
    [UnsafeAccessor(UnsafeAccessorKind.Constructor)] static extern Vault Create(string secret);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] static extern string Read(Vault vault, int times);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] static extern string Read(Vault vault, string suffix);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] static extern int Read(Vault vault);
    [UnsafeAccessor(UnsafeAccessorKind.Method)] static extern int Bump(ref Cell cell);
    [UnsafeAccessor(UnsafeAccessorKind.Method, Name = "Bump")] static extern int BumpCopy(Cell cell);
    [UnsafeAccessor(UnsafeAccessorKind.StaticMethod)] static extern T Echo<T>(Vault vault, T value);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "secret")] static extern ref string Secret(Vault vault);
    [UnsafeAccessor(UnsafeAccessorKind.Field, Name = "secret")] static extern ref object WrongType(Vault vault);
    [UnsafeAccessor(UnsafeAccessorKind.StaticField, Name = "opened")] static extern ref int Opened(Vault vault);
    [UnsafeAccessor(UnsafeAccessorKind.Constructor)] [return: UnsafeAccessorType("Vault")] static extern object CreateByName(string secret);
    [UnsafeAccessor(UnsafeAccessorKind.Method, Name = "Read")] static extern string ReadByName([UnsafeAccessorType("Vault")] object vault, int times);

    static string Try(Func<object> test)
    {
        try { return "" + test(); }
        catch (Exception e) { return e.GetType().Name; }
    }

    static void Main()
    {
        Vault vault = Create("gold");
        Secret(vault) += "!";
        Opened(null)++;
        var cell = new Cell();
        Console.WriteLine($"{Read(vault, 2)} {Read(vault, "?")} {Bump(ref cell)} {Bump(ref cell)} {Echo(null, 5L)} {ListAccess<string>.Items(new(7)).Length}");
        Console.WriteLine($"{ReadByName(CreateByName("silver"), 1)} {Try(() => ReadByName("text", 1))}");
        Console.WriteLine($"{Try(() => Read(vault))} {Try(() => WrongType(vault))} {Try(() => BumpCopy(default))} {Try(() => Secret(null))}");
    }
}
