[assembly: System.Reflection.AssemblyCulture("de")]
