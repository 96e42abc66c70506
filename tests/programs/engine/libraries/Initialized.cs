using System.Runtime.CompilerServices;

public static class Initialized
{
    static int answer;

    [ModuleInitializer]
    internal static void Initialize() => answer = Answer() + 42;

    public static int Answer() => answer;
}
