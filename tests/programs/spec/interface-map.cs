// An interface map lists the instance methods first, then the static ones, and leaves out what is not virtual.
using System;
using System.Numerics;

interface IMixed
{
    static abstract int First();
    void Second();
    static int Plain() => 0;
    static virtual int Third<T>() => 3;
    void Fourth<T>() { }
    sealed void Fixed() { }
    static abstract int Fifth { get; }
    int Sixth { get; }
}

class Mixed : IMixed
{
    public static int First() => 1;
    public void Second() { }
    static int IMixed.Fifth => 5;
    int IMixed.Sixth => 6;
}

class Program
{
    static void Show(Type type, Type contract)
    {
        var map = type.GetInterfaceMap(contract);
        for (int index = 0; index < map.InterfaceMethods.Length; index++)
            Console.WriteLine($"{map.InterfaceMethods[index]} -> {map.TargetMethods[index]?.DeclaringType} {map.TargetMethods[index]?.Name}");
    }

    static void Main()
    {
        Show(typeof(Mixed), typeof(IMixed));
        Show(typeof(int), typeof(IBinaryInteger<int>));
        Show(typeof(double), typeof(INumberBase<double>));
    }
}
