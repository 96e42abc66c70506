// Calls the static methods of the vector classes and the x86 instruction sets on seeded bits, and prints a checksum for
// each name. Each method is called once with every operand unknown, and again with its numbers as constants.
// Generic methods take two element types each, or all of them with the argument "all"; "verbose" shows every result.
// test: skip stress-gc      Nothing here depends on the heap, and the run is long.
// test: skip stress-deopt-gc  Likewise.
// test: skip cache          Dynamic methods are never saved.
using System;
using System.Collections.Generic;
using System.Numerics;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime.InteropServices;
using System.Runtime.Intrinsics;
using System.Runtime.Intrinsics.X86;

static unsafe class Program
{
    delegate void Stub(byte* arguments, byte* result);

    const int SlotSize = 64, MemorySize = 1024, Trials = 6;

    static readonly Type[] Elements =
    {
        typeof(byte), typeof(float), typeof(short), typeof(ulong), typeof(int), typeof(sbyte),
        typeof(double), typeof(ushort), typeof(long), typeof(uint), typeof(nint), typeof(nuint),
    };

    static readonly double[] Corners =
    {
        0.0, -0.0, 1, -1, 0.5, 1.5, 2.5, -2.5, double.NaN, double.PositiveInfinity, double.NegativeInfinity,
        2147483648.0, -2147483904.0, 1e19, 1e-40,
    };

    static readonly byte* Arguments = (byte*)NativeMemory.AlignedAlloc(32 * SlotSize, 64);
    static readonly byte* Result = (byte*)NativeMemory.AlignedAlloc(2 * SlotSize, 64);
    static readonly byte* Memory = (byte*)NativeMemory.AlignedAlloc(MemorySize, 64);
    static bool all, verbose;
    static ulong seed;

    static ulong Next()
    {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        return (seed ^ seed >> 29) * 0xBF58476D1CE4E5B9 >> 1 ^ seed >> 32 ^ seed << 33;
    }

    static ulong Mix(ulong hash, ulong value) => (hash ^ value) * 0x100000001B3 + (hash >> 40);

    static ulong Hash(string text)
    {
        ulong hash = 1;
        foreach (char unit in text)
            hash = Mix(hash, unit);
        return hash;
    }

    static int SizeOf(Type type) => System.Runtime.CompilerServices.RuntimeHelpers.SizeOf(type.TypeHandle);

    static Type ElementOf(Type type) =>
        type.HasElementType ? ElementOf(type.GetElementType())
        : type.IsEnum ? typeof(byte)
        : type.IsGenericType ? ElementOf(type.GenericTypeArguments[0])
        : type.IsPrimitive || type == typeof(void) ? type : typeof(float);

    // Lanes lie in [0, limit) if there is a limit.
    static void Fill(byte* to, int size, Type element, int limit)
    {
        int width = element == typeof(void) ? 1 : SizeOf(element);
        for (int at = 0; at < size; at += width)
        {
            ulong bits = Next(), kind = Next() % 8, top = 1UL << width * 8 - 1;
            double real = limit != 0 ? (int)(bits % (ulong)limit) : kind < 2 ? Corners[bits % (ulong)Corners.Length] : (short)bits / 64.0;
            if (element == typeof(float))
                bits = BitConverter.SingleToUInt32Bits((float)real);
            else if (element == typeof(double))
                bits = BitConverter.DoubleToUInt64Bits(real);
            else
                bits = limit != 0 ? (ulong)real : kind == 0 ? top - bits % 2 : kind == 1 ? 0 - bits % 2 : kind < 4 ? bits % 40 : bits;
            Buffer.MemoryCopy(&bits, to + at, width, width);
        }
    }

    static void FillArguments(MethodInfo method, ParameterInfo[] parameters, int trial, bool keepsNumbers)
    {
        for (int index = 0; index < parameters.Length; index++)
        {
            Type type = parameters[index].ParameterType, element = ElementOf(type);
            byte* slot = Arguments + index * SlotSize;
            string name = parameters[index].Name;
            if (type.HasElementType)
            {
                Fill(Memory, MemorySize, element, 0);
                *(byte**)slot = Memory + 64;
                continue;
            }
            if (keepsNumbers && IsConstant(method, parameters[index]))
                continue;
            // What the native forms do out of range depends on the processor.
            int limit = method.Name.Contains("Native") ? name == "indices" ? SizeOf(type) / SizeOf(element) : 100
                : name == "index" && !type.IsPrimitive ? 60
                : name is "index" or "elementOffset" ? 5
                : name == "scale" ? 9
                : type == typeof(MidpointRounding) ? 5
                : type.IsEnum ? 32
                : name == "indices" && trial % 2 == 0 ? SizeOf(type) / SizeOf(element) : 0;
            Fill(slot, SizeOf(type), type == typeof(MidpointRounding) ? typeof(int) : element, limit);
            if (trial == 1 && index == 1 && type == parameters[0].ParameterType && name != "indices")
                Buffer.MemoryCopy(Arguments, slot, SlotSize, SlotSize);
        }
    }

    static bool IsConstant(MethodInfo method, ParameterInfo parameter) =>
        parameter.Name == "indices" || parameter.ParameterType.IsEnum || parameter.ParameterType.IsPrimitive &&
        (parameter.Position > 0 && parameter.Position != 3 || method.Name.StartsWith("Create", StringComparison.Ordinal));

    static void EmitConstant(ILGenerator il, Type type, byte* bits)
    {
        if (!type.IsPrimitive && !type.IsEnum)
        {
            Type element = ElementOf(type);
            Type[] lanes = new Type[SizeOf(type) / SizeOf(element)];
            Array.Fill(lanes, element);
            for (int lane = 0; lane < lanes.Length; lane++)
                EmitConstant(il, element, bits + lane * SizeOf(element));
            il.Emit(OpCodes.Call, type.Assembly.GetType(type.Namespace + "." + type.Name[..^2]).GetMethod("Create", lanes));
        }
        else if (type == typeof(float))
            il.Emit(OpCodes.Ldc_R4, *(float*)bits);
        else if (type == typeof(double))
            il.Emit(OpCodes.Ldc_R8, *(double*)bits);
        else if (SizeOf(type) == 8)
            il.Emit(OpCodes.Ldc_I8, *(long*)bits);
        else
            il.Emit(OpCodes.Ldc_I4, type == typeof(sbyte) ? *(sbyte*)bits : type == typeof(short) ? *(short*)bits
                : SizeOf(type) == 1 ? *bits : SizeOf(type) == 2 ? *(ushort*)bits : *(int*)bits);
        if (type == typeof(nint) || type == typeof(nuint))
            il.Emit(OpCodes.Conv_I);
    }

    static Stub MakeStub(MethodInfo method, ParameterInfo[] parameters, bool hasConstants)
    {
        var stub = new DynamicMethod("Stub", null, new[] { typeof(byte*), typeof(byte*) }, typeof(Program), true);
        ILGenerator il = stub.GetILGenerator();
        if (method.ReturnType != typeof(void))
            il.Emit(OpCodes.Ldarg_1);
        foreach (ParameterInfo parameter in parameters)
        {
            Type type = parameter.ParameterType;
            if (hasConstants && IsConstant(method, parameter))
            {
                EmitConstant(il, type, Arguments + parameter.Position * SlotSize);
                continue;
            }
            il.Emit(OpCodes.Ldarg_0);
            il.Emit(OpCodes.Ldc_I4, parameter.Position * SlotSize);
            il.Emit(OpCodes.Add);
            il.Emit(OpCodes.Ldobj, type.HasElementType ? typeof(nint) : type);
        }
        il.Emit(OpCodes.Call, method);
        if (method.ReturnType != typeof(void))
            il.Emit(OpCodes.Stobj, method.ReturnType);
        il.Emit(OpCodes.Ret);
        return stub.CreateDelegate<Stub>();
    }

    // Which NaN comes out is the processor's business.
    static ulong HashResult(MethodInfo method)
    {
        Type type = method.ReturnType, element = ElementOf(type);
        if (type == typeof(void))
            return 0;
        int width = SizeOf(element), size = SizeOf(type);
        if (method.Name.EndsWith("Unsafe", StringComparison.Ordinal) && method.Name != "LoadUnsafe")
            size = width;
        ulong hash = 0;
        for (int at = 0; at < size; at += width)
        {
            ulong bits = 0;
            Buffer.MemoryCopy(Result + at, &bits, width, width);
            bool isNaN = element == typeof(float) && float.IsNaN(*(float*)&bits) || element == typeof(double) && double.IsNaN(*(double*)&bits);
            hash = Mix(hash, isNaN ? 7 : bits);
        }
        return hash;
    }

    static ulong Run(MethodInfo method)
    {
        ParameterInfo[] parameters = method.GetParameters();
        bool takesAddress = Array.Exists(parameters, parameter => parameter.ParameterType.HasElementType);
        int constantRounds = Array.Exists(parameters, parameter => IsConstant(method, parameter)) ? all ? 4 : 1 : 0;
        ulong hash = 0;
        seed = Hash(method.ToString());
        // Stock cannot compile an unknown mode of comparison in a dynamic method.
        int firstRound = Array.Exists(parameters, parameter => parameter.ParameterType == typeof(FloatComparisonMode)) ? 1 : 0;
        for (int round = firstRound; round <= constantRounds; round++)
        {
            FillArguments(method, parameters, round * 3 + 3 + (int)(Next() % 2), false);
            Stub stub = MakeStub(method, parameters, round > 0);
            for (int trial = 0; trial < (all ? 5 * Trials : Trials); trial++)
            {
                FillArguments(method, parameters, trial, round > 0);
                ulong outcome;
                try
                {
                    stub(Arguments, Result);
                    outcome = HashResult(method);
                }
                catch (Exception exception)
                {
                    // A division with several faulty lanes may report any of them.
                    bool isAny = exception is ArithmeticException && method.Name.Contains("Divi");
                    outcome = isAny ? 1 : Hash(exception.GetType().Name);
                }
                for (int at = 0; takesAddress && at < 192; at += 8)
                    outcome = Mix(outcome, *(ulong*)(Memory + at));
                if (verbose)
                    Console.WriteLine($"  {method} {round}.{trial} {outcome:x}");
                hash = Mix(hash, outcome);
            }
        }
        return hash;
    }

    static bool CanPass(Type type) =>
        !type.IsArray && !type.IsByRefLike && !type.Name.StartsWith("Vector512", StringComparison.Ordinal) &&
        !type.Name.StartsWith("Matrix", StringComparison.Ordinal);

    static void Sweep(Type type)
    {
        if (type.Namespace.EndsWith("X86", StringComparison.Ordinal) && !(bool)type.GetProperty("IsSupported").GetValue(null))
            return;
        var hashes = new SortedDictionary<string, ulong>(StringComparer.Ordinal);
        const BindingFlags Declared = BindingFlags.Public | BindingFlags.Static | BindingFlags.DeclaredOnly;
        MethodInfo[] methods = type.GetMethods(Declared);
        for (int index = 0; index < methods.Length; index++)
        {
            MethodInfo method = methods[index];
            if (method.Name == "CpuId" || !CanPass(method.ReturnType) ||
                !Array.TrueForAll(method.GetParameters(), parameter => CanPass(parameter.ParameterType)))
                continue;
            ulong choice = Hash(type.Name + method) >> 8;
            bool isGeneric = type.IsGenericTypeDefinition || method.IsGenericMethodDefinition;
            for (int turn = 0; turn < (!isGeneric ? 1 : all ? Elements.Length : 2); turn++)
            {
                Type element = Elements[(choice + (ulong)turn) % (ulong)Elements.Length];
                MethodInfo closed = method;
                if (type.IsGenericTypeDefinition)
                    closed = (MethodInfo)MethodBase.GetMethodFromHandle(method.MethodHandle, type.MakeGenericType(element).TypeHandle);
                else if (isGeneric)
                    closed = method.MakeGenericMethod(Array.ConvertAll(method.GetGenericArguments(), each => each.GenericParameterPosition == 0 ? element : typeof(int)));
                hashes[method.Name] = hashes.GetValueOrDefault(method.Name) + Run(closed);
            }
        }
        foreach (var (name, hash) in hashes)
            Console.WriteLine($"{type.FullName[(type.Namespace.Length + 1)..]}.{name} {hash:x}");
    }

    static void Main(string[] arguments)
    {
        all = Array.IndexOf(arguments, "all") >= 0;
        verbose = Array.IndexOf(arguments, "verbose") >= 0;
        Type[] portable =
        {
            typeof(Vector128), typeof(Vector128<>), typeof(Vector256), typeof(Vector256<>), typeof(Vector),
            typeof(Vector<>), typeof(Vector3), typeof(Vector4),
        };
        Type[] written = { typeof(Vector2), typeof(Quaternion), typeof(Plane), typeof(Vector64), typeof(Vector64<>) };
        Type[] sets =
        {
            typeof(X86Base), typeof(Sse), typeof(Sse2), typeof(Sse3), typeof(Ssse3), typeof(Sse41), typeof(Sse42),
            typeof(Popcnt), typeof(Avx), typeof(Avx2), typeof(Fma), typeof(Bmi1), typeof(Bmi2), typeof(Lzcnt),
            typeof(Aes), typeof(Pclmulqdq),
        };
        Array.ForEach(portable, Sweep);
        if (all)
            Array.ForEach(written, Sweep);
        foreach (Type set in sets)
        {
            Sweep(set);
            Sweep(set.GetNestedType("X64"));
        }
    }
}
