// A failed class constructor runs once, and its exception is thrown at every use. A module initializer precedes its
// assembly's code.
// test: library libraries/Initialized.cs
using System;
using System.Runtime.CompilerServices;

namespace Sample
{
    class Broken<T>
    {
        public static int Value;

        static Broken()
        {
            Program.Runs++;
            throw new InvalidOperationException(typeof(T).Name);
        }
    }

    class Dependent
    {
        public static int Value;

        static Dependent() => Value = Broken<long>.Value;
    }

    static class Program
    {
        public static int Runs;
        static string greeting = "not initialized";

        [ModuleInitializer]
        internal static void Initialize() => greeting = "initialized";

        static TypeInitializationException Catch(Func<int> use)
        {
            try { use(); } catch (TypeInitializationException error) { return error; }
            return null;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static int AskLibrary() => Initialized.Answer();

        static void Main()
        {
            Console.WriteLine(greeting);
            var first = Catch(() => Broken<int>.Value);
            Console.WriteLine($"{first.TypeName}: {first.Message} {first.InnerException.Message}");
            for (int i = 0; i < 300; i++)
            {
                if (Catch(() => Broken<int>.Value).InnerException != first.InnerException) Console.WriteLine("another exception");
            }
            for (Exception error = Catch(() => Dependent.Value); error != null; error = error.InnerException)
                Console.WriteLine(error.Message);
            Console.WriteLine($"{Runs} {AskLibrary()}");
        }
    }
}
