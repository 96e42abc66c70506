// Uses a satellite assembly for each culture in the arguments, and a native library.
// test: library libraries/assets.resources.cs
// test: library libraries/answer.c
using System;
using System.Globalization;
using System.IO;
using System.Runtime.InteropServices;

static class Program
{
    [DllImport("answer")] static extern int answer();

    static void Main(string[] cultures)
    {
        foreach (string culture in cultures)
        {
            try { Console.WriteLine(typeof(Program).Assembly.GetSatelliteAssembly(new CultureInfo(culture)).Location); }
            catch (FileNotFoundException) { Console.WriteLine($"no {culture}"); }
        }
        try { Console.WriteLine(answer()); }
        catch (DllNotFoundException) { Console.WriteLine("no answer"); }
    }
}
