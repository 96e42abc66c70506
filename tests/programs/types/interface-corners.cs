// Re-implementation, variance, default methods and covariant returns where they meet.
using System;
using System.Collections.Generic;

interface IName { string Name(); }
interface IMore : IName { }
class Inherited { public virtual string Name() => "inherited"; }
class Adopts : Inherited, IName { }
class Overrides : Adopts { public override string Name() => "overrides"; }
class Hides : Adopts { public new virtual string Name() => "hides"; }
class Redeclares : Hides, IName { public new string Name() => "redeclares"; }
class Explicit : Redeclares, IMore { string IName.Name() => "explicit"; }

interface ISource<out T> { string Get(); }
class Two : ISource<string>, ISource<Exception>
{
    string ISource<string>.Get() => "string";
    string ISource<Exception>.Get() => "exception";
}
class ExactBase : ISource<object> { public string Get() => "exact in base"; }
class VariantChild : ExactBase, ISource<string> { string ISource<string>.Get() => "variant in child"; }

interface ITop { string Who() => "top"; string Generic<T>() => "top " + typeof(T).Name; }
interface ILeft : ITop { string ITop.Who() => "left"; }
interface IRight : ITop { string ITop.Generic<T>() => "right " + typeof(T).Name; }
interface IBottom : ILeft, IRight { string ITop.Who() => "bottom"; }
class Sides : ILeft, IRight { }
class Diamond : Sides, IBottom { }
class NotDeclared : Sides { public virtual string Who() => "never"; }
struct Value : ILeft { }
interface IDefault<in T> { string Take() => "default " + typeof(T).Name; }
class TakesObject : IDefault<object> { }

class Animal { public virtual Animal Young() => new Animal(); }
class Cat : Animal { public override Cat Young() => new Cat(); }
class Lion : Cat { public override Lion Young() => new Lion(); }
class Cub : Lion { public override Lion Young() => new Cub(); }

class Pair<T, U> { public virtual string Pick(T value) => "T"; public virtual string Pick(List<U> value) => "list"; }
class Swapped<U> : Pair<U[], U> { public override string Pick(U[] value) => "array of U"; }
class Closed : Swapped<int> { public override string Pick(List<int> value) => "list of int"; }

interface IZero<T> where T : IZero<T> { static virtual string Zero => "default zero"; static abstract string One<U>(); }
class Number : IZero<Number> { public static string One<U>() => "one " + typeof(U).Name; }
class Precise : IZero<Precise> { static string IZero<Precise>.Zero => "precise zero"; public static string One<U>() => "precise one"; }

interface INested<in T> { }
class Circular : INested<INested<Circular>> { }
struct Node<T> { public Chain<Node<Node<T>>> Next; }
class Chain<T> { }

static class Program
{
    static string Who<T>(T value) where T : ITop => value.Who();
    static string Statics<T>() where T : IZero<T> => T.Zero + ", " + T.One<byte>();
    static int Depth<T>(int count) => count == 0 ? typeof(T).ToString().Length : Depth<Node<T>>(count - 1);

    static void Main()
    {
        foreach (IName name in new IName[] { new Adopts(), new Overrides(), new Hides(), new Redeclares(), new Explicit() })
            Console.WriteLine(name.Name() + " / " + ((Inherited)name).Name());
        Console.WriteLine(((ISource<object>)new Two()).Get() + ", " + ((ISource<object>)new VariantChild()).Get());
        foreach (ITop top in new ITop[] { new Sides(), new Diamond(), new NotDeclared(), new Value() })
            Console.WriteLine(top.Who() + ", " + top.Generic<int>());
        Console.WriteLine(Who(new Value()) + ", " + ((IDefault<string>)new TakesObject()).Take());
        foreach (Cat cat in new Cat[] { new Cat(), new Lion(), new Cub() })
            Console.WriteLine(((Animal)cat).Young().GetType().Name + " " + cat.Young().GetType().Name);

        Pair<int[], int> pair = new Closed();
        Console.WriteLine(pair.Pick(new int[0]) + ", " + pair.Pick(new List<int>()));
        Console.WriteLine(Statics<Number>() + "; " + Statics<Precise>());
        Console.WriteLine((object)new Circular() is INested<Circular>);
        Console.WriteLine(Depth<int>(40));

        IList<object> covariant = new string[] { "a", "b" };
        IList<uint> unsigned = (IList<uint>)(object)new[] { -1 };
        Console.WriteLine(covariant.IndexOf("b") + " " + unsigned[0] + " " + covariant.GetEnumerator().GetType());
        try { covariant[0] = new object(); }
        catch (ArrayTypeMismatchException) { Console.WriteLine("mismatch"); }
    }
}
