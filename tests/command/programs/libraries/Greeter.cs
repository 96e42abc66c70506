public static class Greeter
{
    public static string Greet() => "good morning";
}

static class StartupHook
{
    public static void Initialize() => System.Console.WriteLine("hooked");
}
