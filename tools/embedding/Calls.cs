using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

public static unsafe class Calls
{
    [UnmanagedCallersOnly]
    public static int Add(int left, int right) => left + right;

    public static int AddPlainly(int left, int right) => left + right;

    [UnmanagedCallersOnly]
    public static int CallPointer(delegate* unmanaged<int, int, int> add, int count) => Repeat(add, count);

    // Stock compiles a method that C calls only once, so the loop is in one that can tier up.
    static int Repeat(delegate* unmanaged<int, int, int> add, int count)
    {
        int sum = 0;
        for (int index = 0; index < count; index++)
            sum = add(sum, 1);
        return sum;
    }

    static void Main() { }
}

// Only brisk loads this class.
public static class Internal
{
    [MethodImpl(MethodImplOptions.InternalCall)]
    static extern int Add(int left, int right);

    public static int Repeat(nint unused, int count)
    {
        int sum = 0;
        for (int index = 0; index < count; index++)
            sum = Add(sum, 1);
        return sum;
    }
}
