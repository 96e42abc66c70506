// Lets an IL program be just a list of cases.
using System;
using System.Reflection;
using System.Reflection.Metadata;
using System.Reflection.Metadata.Ecma335;

public static class Cases
{
    const BindingFlags Statics = BindingFlags.Static | BindingFlags.Public | BindingFlags.NonPublic;

    // Calls each global method whose name has a space in it.
    public static void Call(bool showsMessages)
    {
        foreach (MethodInfo method in Assembly.GetEntryAssembly().ManifestModule.GetMethods(Statics))
            if (method.Name.Contains(' '))
                Show(method.Name, () => method.Invoke(null, BindingFlags.DoNotWrapExceptions, null, null, null), showsMessages);
    }

    // Loads each type whose name has a space in it.
    public static unsafe void Load(bool showsMessages)
    {
        Assembly assembly = Assembly.GetEntryAssembly();
        assembly.TryGetRawMetadata(out byte* bytes, out int length);
        var reader = new MetadataReader(bytes, length);
        foreach (TypeDefinitionHandle handle in reader.TypeDefinitions)
        {
            string name = reader.GetString(reader.GetTypeDefinition(handle).Name);
            if (name.Contains(' '))
                Show(name, () => "loads as " + assembly.ManifestModule.ResolveType(MetadataTokens.GetToken(handle)).Attributes, showsMessages);
        }
    }

    public static void Show(string name, Func<object> action, bool showsMessage)
    {
        try
        {
            Console.WriteLine(name + ": " + (action() ?? "done"));
        }
        catch (Exception exception)
        {
            Console.WriteLine(name + ": " + exception.GetType().Name + (showsMessage ? ": " + exception.Message : ""));
        }
    }
}
