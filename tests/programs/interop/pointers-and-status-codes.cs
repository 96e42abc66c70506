// Marshalling through unmanaged function pointers, custom marshalers, and the exceptions for HRESULTs.
// test: library libraries/shapes.c
using System;
using System.Runtime.InteropServices;

sealed class Decorating(string cookie) : ICustomMarshaler
{
    public static ICustomMarshaler GetInstance(string cookie) => new Decorating(cookie);
    public nint MarshalManagedToNative(object value) => Marshal.StringToHGlobalAnsi(cookie + value);
    public object MarshalNativeToManaged(nint text) => Marshal.PtrToStringAnsi(text).ToUpperInvariant();
    public void CleanUpNativeData(nint text) { Console.WriteLine("freed"); Marshal.FreeHGlobal(text); }
    public void CleanUpManagedData(object value) { }
    public int GetNativeDataSize() => -1;
}

static unsafe class Program
{
    [DllImport("libc")]
    [return: MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Decorating))]
    static extern string strdup([MarshalAs(UnmanagedType.CustomMarshaler, MarshalTypeRef = typeof(Decorating), MarshalCookie = "pre-")] string text);
    [DllImport("shapes")] static extern int first_int(bool[,] values);

    static void Main()
    {
        nint libc = NativeLibrary.Load("libc.so.6");
        Console.WriteLine(((delegate* unmanaged<string, nint>)NativeLibrary.GetExport(libc, "strlen"))("héllo"));
        Console.WriteLine(((delegate* unmanaged<int, bool>)NativeLibrary.GetExport(libc, "isalpha"))('a'));
        Console.WriteLine(((delegate* unmanaged<char, char>)NativeLibrary.GetExport(libc, "toupper"))('q'));
        long filled = 0;
        ((delegate* unmanaged<ref long, int, nint, void>)NativeLibrary.GetExport(libc, "memset"))(ref filled, 1, 3);
        Console.WriteLine(filled);
        Console.WriteLine(strdup("text"));
        Console.WriteLine(first_int(new bool[,] { { true, false } }));

        foreach (var (first, count) in new (uint, int)[] { (0x80004000, 8), (0x80070000, 0x100), (0x80131500, 0x38), (0x80131620, 4) })
            for (uint status = first; status < first + count; status++)
                if (Marshal.GetExceptionForHR((int)status) is var exception and not COMException)
                    Console.WriteLine($"{exception.HResult:X8} {exception.GetType()}");
        foreach (uint status in new uint[] { 0x80004001, 0x80131509, 0x80041234, 0x800A0006 })
            Console.WriteLine(Marshal.GetExceptionForHR((int)status).Message);
    }
}
