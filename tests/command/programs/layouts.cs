using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Zoo;

interface IFed
{
    void Feed(int amount);
    T Pick<T>(T choice);
    string Diet() => "anything";
}

struct Tag { public byte Kind; public long Number; public short Pen; }

abstract class Animal : IFed
{
    protected string name;
    protected byte age;
    public abstract string Sound();
    public virtual void Feed(int amount) { }
    public T Pick<T>(T choice) => choice;
}

class Lion<T> : Animal
{
    static readonly long born;
    [ThreadStatic] static T latest;
    T prey;
    Tag tag;
    public override string Sound() => "roar";
    public virtual void Hunt(ref T target) { }
}

[StructLayout(LayoutKind.Explicit)]
struct Bits { [FieldOffset(0)] float real; [FieldOffset(0)] int whole; }

[InlineArray(5)]
struct Five { short element; }

static class Program
{
    static void Main() => Console.WriteLine(Unsafe.SizeOf<Tag>());
}
