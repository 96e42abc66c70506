' Input for vbc.
Imports System, System.Linq
Module M
  Sub Main()
    Dim q = From x In Enumerable.Range(1, 10) Where x Mod 2 = 0 Select x * x
    Console.WriteLine(String.Join(",", q))
  End Sub
End Module
