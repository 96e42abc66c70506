public static class Dependency
{
    public static int Value() => 42;
}
