// TypeMapping: maps that attributes in several assemblies add up to.
// test: library libraries/Mapped.cs
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

[assembly: TypeMapAssemblyTarget<Group>("Mapped")]
[assembly: TypeMap<Group>("list", typeof(List<int>))]
[assembly: TypeMap<Group>("trimmable", typeof(Program), typeof(Program))]
[assembly: TypeMap<Program>("twice", typeof(int))]
[assembly: TypeMap<Program>("twice", typeof(long))]
[assembly: TypeMapAssociation<Group>(typeof(List<int>), typeof(int))]
[assembly: TypeMapAssociation<Group>(typeof(List<string>), typeof(string))]
[assembly: TypeMapAssociation<Group>(typeof(Program.Nested[]), typeof(Program))]

class Program
{
    public class Nested { }

    static void Main()
    {
        var external = TypeMapping.GetOrCreateExternalTypeMapping<Group>();
        foreach (string key in new[] { "list", "trimmable", "library", "twice" })
            Console.WriteLine(external.TryGetValue(key, out Type found) ? found : "none");
        var proxies = TypeMapping.GetOrCreateProxyTypeMapping<Group>();
        foreach (Type key in new[] { typeof(List<int>), typeof(List<string>), typeof(List<byte>), typeof(Nested[]), typeof(Group) })
            Console.WriteLine(proxies.TryGetValue(key, out Type found) ? found : "none");
        try { TypeMapping.GetOrCreateExternalTypeMapping<Program>(); }
        catch (ArgumentException exception) { Console.WriteLine(exception.Message); }
    }
}
