using System;
using System.Runtime.CompilerServices;

static class Host
{
    [MethodImpl(MethodImplOptions.InternalCall)]
    public static extern void Print(string text);
}

public class Plugin
{
    // The host carries this over to the next version.
    public int LineCount;

    public void HandleLine(string line)
    {
        if (line.Length == 0)
            throw new ArgumentException("the line is empty");
        Host.Print($"{++LineCount}: {line.ToUpperInvariant()}");
    }
}
