// Members and types of every accessibility, in an assembly with one friend.
using System;
using System.Runtime.CompilerServices;

[assembly: InternalsVisibleTo("ACCESS-friend")]

public class Open
{
    public static int PublicField = 1;
    internal static int InternalField = 2;
    private static int PrivateField = 3;
    private int instanceField = 4;

    public Open() { }
    private Open(int value) => instanceField = value;

    public int Property { private get; set; }
    public static int Public() => PrivateField;
    internal static int Internal() => 2;
    private static int Private() => 3;
    protected static int Family() => 4;
    protected internal static int FamilyOrAssembly() => 5;
    private protected static int FamilyAndAssembly() => 6;
    private static int Rich<T>(int number, string text, T[] items, ref long total, Open<T> other, PublicNested nested) => 0;
    public static string Name<T>() => typeof(T).Name;
    public static string NameHidden() => Name<PrivateNested>() + new Open<PrivateNested>().Make().Length;
    internal virtual int InternalVirtual() => 7;
    protected virtual int FamilyVirtual() => 8;
    public virtual int PublicVirtual() => 9;

    public class PublicNested { }
    internal class InternalNested { public class Inner { } }
    protected class FamilyNested { }
    private class PrivateNested { }
}

public class Sibling : Open { }

public class Open<T>
{
    public static int Field;
    private static int Private(T item) => 1;
    protected static int Family() => 2;
    public T[] Make() => new T[1];
}

public interface IOpen
{
    protected static int Family() => 1;
    internal int Internal() => 2;
}

internal class Closed : Exception
{
    public static int Field = 1;
    public static int Public() => 1;
}

internal struct ClosedValue { public int Field; }
internal enum ClosedEnum { }
internal interface IClosed { }
