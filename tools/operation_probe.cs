// Times small operations that a runtime, rather than the class library's IL, carries out. Prints a name and nanoseconds on each
// line. The arguments are parts of names, which pick operations.
using System;
using System.Buffers;
using System.Collections;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.ComponentModel;
using System.Diagnostics;
using System.IO;
using System.Linq;
using System.Linq.Expressions;
using System.Reflection;
using System.Reflection.Emit;
using System.Runtime;
using System.Runtime.CompilerServices;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

enum Color { Red, Green, Blue }
[Flags] enum Access { Read = 1, Write = 2, Run = 4 }
struct Plain { public int X, Y; }
struct Mixed { public string Name; public double Weight; }
struct Wide { public object A, B, C, D, E, F; public long G, H; }
struct Measure { public double Size; public int Count; }
[StructLayout(LayoutKind.Sequential)]
struct Labelled { public int Id; public bool IsSet; [MarshalAs(UnmanagedType.ByValTStr, SizeConst = 16)] public string Label; }
interface IShape { int Area(); int Sides() => 4; }
interface ISource<out T> { T Get(); }
class NoteAttribute(string text) : Attribute { public string Text = text; public int Rank { get; set; } }
[Note("base", Rank = 1)]
class Shape : IShape, ISource<string>
{
    public static int Made;
    public int Width = 1;
    [Note("property")] public string Name { get; set; } = "shape";
    public event Action Changed;
    public Shape() { }
    public Shape(int width) => Width = width;
    public virtual int Area() => Width;
    public string Get() => Name;
    public virtual T Echo<T>(T value) => value;
    public int Scale(int factor = 2) => Width * factor;
    public Shape Copy() => (Shape)MemberwiseClone();
    public void Change() => Changed?.Invoke();
    [MethodImpl(MethodImplOptions.Synchronized)] public int Guarded() => Width;
    public static int Twice(int value) => value * 2;
}
class Square : Shape { public override int Area() => 2; public override T Echo<T>(T value) => value; }
class Finalizable { ~Finalizable() => Shape.Made++; }
class Memory() : SafeHandle(1, true) { public override bool IsInvalid => false; protected override bool ReleaseHandle() => true; }
static class Slot<T> { public static T Shared; [ThreadStatic] public static T Own; }

static unsafe class Program
{
    const int Passes = 8, BatchesInPass = 12;
    const double BatchNanoseconds = 100_000;

    record class Operation(string Name, Action<int> Repeat) { public int Count = 1; public double Best = double.MaxValue; }

    delegate int Comparison(int* left, int* right);

    static readonly List<Operation> operations = [];
    static object kept;
    static long sum;
    static bool flag;
    [ThreadStatic] static int threadCount;
    [ThreadStatic] static object threadObject;

    [DllImport("libc")] static extern int abs(int value);
    [DllImport("libc", EntryPoint = "abs"), SuppressGCTransition] static extern int AbsWithoutTransition(int value);
    [DllImport("libc", EntryPoint = "abs", SetLastError = true)] static extern int AbsWithError(int value);
    [DllImport("libc", EntryPoint = "abs")] static extern bool AbsOfBool(bool value);
    [DllImport("libc", EntryPoint = "labs")] static extern long AbsOfHandle(SafeHandle value);
    [DllImport("libc")] static extern nint strlen(string text);
    [DllImport("libc")] static extern nint strlen(byte[] text);
    [DllImport("libc")] static extern nint strlen(StringBuilder text);
    [DllImport("libc")] static extern nint strlen(ref Labelled value);
    [DllImport("libc")] static extern nint strlen(string[] texts);
    [DllImport("libc")] static extern string strdup(string text);
    [DllImport("libc")] static extern void qsort(int[] values, nint count, nint size, Comparison compare);
    [DllImport("libc")] static extern void qsort(int[] values, nint count, nint size, delegate* unmanaged<int*, int*, int> compare);
    [UnmanagedCallersOnly] static int Compare(int* left, int* right) => *left - *right;

    static void Add(string name, Action<int> repeat) => operations.Add(new(name, repeat));
    static void Time(string name, Func<int, long> step) => Add(name, count => { while (count > 0) sum += step(count--); });
    static void Time(string name, Func<int, bool> step) => Add(name, count => { while (count > 0) flag = step(count--); });
    static void Keep(string name, Func<int, object> step) => Add(name, count => { while (count > 0) kept = step(count--); });
    static void Do(string name, Action<int> step) => Add(name, count => { while (count > 0) step(count--); });
    [MethodImpl(MethodImplOptions.NoInlining)] static T Hide<T>(T value) => value;
    [MethodImpl(MethodImplOptions.NoInlining)] static int Throw(int depth) => depth == 0 ? throw new IOException("no") : Throw(depth - 1) + 1;
    static T Make<T>() where T : new() => new T();

    static Exception Catch(Action action)
    {
        try { action(); }
        catch (Exception exception) { return exception; }
        return null;
    }

    static void Arrays()
    {
        foreach (int length in new[] { 4, 64, 4096 })
        {
            string[] texts = [.. Enumerable.Repeat("x", length)], otherTexts = new string[length];
            object[] objects = [.. texts], otherObjects = new object[length];
            int[] numbers = new int[length], otherNumbers = new int[length];
            Mixed[] pairs = new Mixed[length], otherPairs = new Mixed[length];
            Do($"array: clear {length} references", i => Array.Clear(otherTexts));
            Do($"array: clear a span of {length} references", i => otherTexts.AsSpan().Clear());
            Do($"array: clear {length} numbers", i => Array.Clear(numbers, 0, length));
            Do($"array: copy {length} references", i => Array.Copy(texts, otherTexts, length));
            Do($"array: shift {length} references", i => Array.Copy(texts, 0, texts, 1, length - 1));
            Do($"array: copy {length} numbers", i => Array.Copy(numbers, otherNumbers, length));
            Do($"array: shift {length} numbers", i => Array.Copy(numbers, 0, numbers, 1, length - 1));
            Do($"array: copy {length} structs", i => pairs.CopyTo(otherPairs, 0));
            Do($"array: copy {length} with casts", i => Array.Copy(objects, otherTexts, length));
            Do($"array: copy {length} with boxing", i => Array.Copy(numbers, otherObjects, length));
            Do($"array: fill {length} references", i => Array.Fill(otherTexts, "y"));
            Do($"array: reverse {length} references", i => Array.Reverse(texts));
            Keep($"array: clone {length} references", i => texts.Clone());
            Keep($"array: clone {length} numbers", i => numbers.Clone());
            Keep($"array: ToArray of {length} references", i => texts.AsSpan().ToArray());
            Keep($"array: new of {length} numbers", i => new int[length]);
            Keep($"array: new string of {length}", i => new string('x', length));
        }
        Array any = new int[16];
        var grid = new int[8, 8];
        var textGrid = new string[8, 8];
        object[] shapes = new Shape[8], interfaces = new IShape[8];
        object square = new Square();
        var wides = new Wide[8];
        IList<string> list = new string[8];
        Keep("array: new of two dimensions", i => new int[4, 4]);
        Keep("array: CreateInstance", i => Array.CreateInstance(typeof(string), 4));
        Keep("array: uninitialized", i => GC.AllocateUninitializedArray<byte>(4096));
        Keep("array: pinned", i => GC.AllocateArray<byte>(256, pinned: true));
        Keep("array: large", i => new byte[100_000]);
        Keep("array: initializer", i => new[] { 1, 2, 3, 4, 5, 6, 7, 8, 9 });
        Keep("array: GetValue", i => any.GetValue(i & 15));
        Do("array: SetValue", i => any.SetValue(i, i & 15));
        Time("array: GetLength", i => grid.GetLength(i & 1) + any.Rank + any.GetUpperBound(0));
        Time("array: two dimensions", i => grid[i & 7, 3]++);
        Do("array: store in two dimensions", i => textGrid[i & 7, 3] = "x");
        Do("array: store a subclass", i => shapes[i & 7] = square);
        Do("array: store as an interface", i => interfaces[i & 7] = square);
        Do("array: store a wide struct", i => wides[i & 7] = wides[(i + 1) & 7]);
        Time("array: as IList", i => list.Count + (list[i & 7] == null ? 1 : 0));
        Do("array: enumerate as IEnumerable", i => { foreach (object item in any) kept = item; });
        Time("array: IndexOf without a type", i => Array.IndexOf(any, 1));
        Do("array: Sort without a type", i => Array.Sort(any));
        Do("array: BlockCopy", i => Buffer.BlockCopy(any, 0, any, 8, 32));
        Do("array: pool", i => ArrayPool<byte>.Shared.Return(ArrayPool<byte>.Shared.Rent(1000)));
        Time("array: stackalloc", i => { Span<byte> bytes = stackalloc byte[256 + (i & 1)]; return Hide(bytes[i & 255]); });
    }

    static void Values()
    {
        object number = 1, color = Color.Green, plain = new Plain(), otherPlain = new Plain(), measure = new Measure();
        object mixed = new Mixed { Name = "a" }, otherMixed = new Mixed { Name = "a" };
        var shape = new Shape();
        var table = new Dictionary<Mixed, int> { [(Mixed)mixed] = 1 };
        Type enumType = typeof(Color);
        Keep("value: box a wide struct", i => new Wide { A = shape });
        Keep("value: box a nullable", i => Hide((int?)i));
        Time("value: unbox a nullable", i => ((int?)number).Value);
        Time("value: unbox an enum as a number", i => (int)color);
        Time("value: Equals of bits", i => plain.Equals(otherPlain));
        Time("value: Equals of fields", i => mixed.Equals(otherMixed));
        Time("value: GetHashCode of bits", i => plain.GetHashCode());
        Time("value: GetHashCode of a reference", i => mixed.GetHashCode());
        Time("value: GetHashCode of a double", i => measure.GetHashCode());
        Time("value: key without overrides", i => table[(Mixed)mixed]);
        Keep("value: ToString", i => plain.ToString());
        Keep("value: MemberwiseClone", i => shape.Copy());
        Keep("value: GetObjectValue", i => RuntimeHelpers.GetObjectValue(mixed));
        Keep("value: GetUninitializedObject", i => RuntimeHelpers.GetUninitializedObject(typeof(Shape)));
        Keep("value: ChangeType", i => Convert.ChangeType(number, typeof(long)));
        Time("value: hash of a new object", i => new object().GetHashCode());
        Keep("enum: ToString", i => ((Color)(i & 1)).ToString());
        Keep("enum: ToString of flags", i => ((Access)(i & 7)).ToString());
        Keep("enum: interpolate", i => $"{(Color)(i & 1)}!");
        Time("enum: Parse", i => (int)Enum.Parse<Color>("Blue"));
        Keep("enum: Parse by type", i => Enum.Parse(enumType, "Blue"));
        Time("enum: IsDefined", i => Enum.IsDefined(enumType, number));
        Keep("enum: GetValues", i => Enum.GetValues(enumType));
        Keep("enum: ToObject", i => Enum.ToObject(enumType, i & 1));
        Keep("enum: GetUnderlyingType", i => Enum.GetUnderlyingType(enumType));
        Time("enum: boxed Equals and hash", i => color.GetHashCode() + (color.Equals(color) ? 1 : 0));
        Time("enum: boxed CompareTo", i => ((IComparable)color).CompareTo(Color.Red));
        Time("enum: boxed HasFlag", i => ((Enum)color).HasFlag(Color.Green));
        Time("enum: Convert", i => Convert.ToInt32(color));
        string built = new('q', 12);
        Keep("string: Intern", i => string.Intern(built));
        Keep("string: IsInterned", i => string.IsInterned("absent" + (i & 1)));
        Keep("string: Concat", i => built + built);
        Keep("string: Substring", i => built.Substring(i & 3));
    }

    static void Casts()
    {
        object[] things = [new Square(), "text", new List<string>(), new string[1], 1, new int[1], new Shape(), Color.Red];
        object square = things[0], strings = things[2], array = things[3], action = (Action<object>)(_ => { });
        Shape[] shapes = [new Shape(), new Square()];
        Time("cast: to a class", i => things[i & 7] is Shape);
        Time("cast: to an interface", i => things[i & 7] is IComparable);
        Time("cast: to a variant interface", i => things[i & 7] is IEnumerable<object>);
        Time("cast: to an interface of numbers", i => things[i & 7] is ICollection<int>);
        Time("cast: to an array", i => things[i & 7] is object[]);
        Time("cast: to an array of numbers", i => things[i & 7] is int[]);
        Time("cast: to a nullable", i => things[i & 7] is int?);
        Time("cast: to a variant delegate", i => action is Action<string>);
        Keep("cast: that must succeed", i => (IReadOnlyList<object>)things[2 + (i & 1)]);
        Keep("call: variant interface", i => ((ISource<object>)square).Get());
        Time("call: covariant array", i => ((IList<object>)array).Count);
        Time("call: default interface method", i => ((IShape)shapes[i & 1]).Sides());
        Time("call: generic virtual", i => shapes[i & 1].Echo(i));
        dynamic unknown = square;
        Time("call: dynamic", i => (long)unknown.Scale(i));
        Time("static: generic", i => Slot<string>.Shared == null);
        Time("static: of a thread", i => threadCount++);
        Do("static: reference of a thread", i => threadObject = square);
        Time("static: generic, of a thread", i => Slot<long>.Own++);
    }

    static void Delegates()
    {
        Shape shape = new Square();
        IShape viaInterface = shape;
        Action first = () => { }, second = shape.Change, both = first + second;
        Func<int> area = shape.Area, sameArea = shape.Area;
        MethodInfo twice = typeof(Shape).GetMethod("Twice"), scale = typeof(Shape).GetMethod("Scale");
        var open = typeof(Shape).GetMethod("Area").CreateDelegate<Func<Shape, int>>();
        Func<int, int> plain = Shape.Twice;
        var listener = new Shape();
        Keep("delegate: of a virtual method", i => new Func<int>(shape.Area));
        Keep("delegate: of an interface method", i => new Func<int>(viaInterface.Area));
        Keep("delegate: of a generic virtual method", i => new Func<int, int>(shape.Echo));
        Keep("delegate: of a static method", i => new Func<int, int>(Shape.Twice));
        Keep("delegate: of a delegate", i => new ThreadStart(first));
        Keep("delegate: Combine", i => both + first);
        Do("delegate: subscribe and leave", i => { listener.Changed += first; listener.Changed += second; listener.Changed -= first; listener.Changed -= second; });
        Do("delegate: multicast", i => both());
        Time("delegate: open virtual", i => open(shape));
        Time("delegate: Equals", i => area.Equals(sameArea));
        Time("delegate: unequal", i => first.Equals(second));
        Time("delegate: GetHashCode", i => area.GetHashCode());
        Keep("delegate: Method of a new one", i => new Func<int>(shape.Area).Method);
        Keep("delegate: GetInvocationList", i => both.GetInvocationList());
        Keep("delegate: DynamicInvoke", i => plain.DynamicInvoke(i));
        Keep("delegate: CreateDelegate, static", i => twice.CreateDelegate<Func<int, int>>());
        Keep("delegate: CreateDelegate, closed", i => scale.CreateDelegate<Func<int, int>>(shape));
    }

    static void Heap()
    {
        object target = new();
        var weak = new WeakReference(target);
        var table = new ConditionalWeakTable<object, object> { { target, target } };
        Keep("heap: finalizable", i => new Finalizable());
        Do("heap: suppressed finalizer", i => GC.SuppressFinalize(new Finalizable()));
        Do("heap: SuppressFinalize without one", i => GC.SuppressFinalize(target));
        Do("heap: SafeHandle", i => new Memory().Dispose());
        Keep("heap: new WeakReference", i => new WeakReference<object>(target));
        Keep("heap: weak target", i => weak.Target);
        Do("heap: set a weak target", i => weak.Target = target);
        Do("heap: GCHandle", i => GCHandle.Alloc(target).Free());
        Do("heap: pinned GCHandle", i => GCHandle.Alloc("x", GCHandleType.Pinned).Free());
        Do("heap: DependentHandle", i => new DependentHandle(target, target).Dispose());
        Time("heap: weak table lookup", i => table.TryGetValue(target, out _));
        Do("heap: weak table add", i => table.Add(new object(), target));
        Time("heap: GetTotalMemory", i => GC.GetTotalMemory(false));
        Time("heap: GetTotalAllocatedBytes", i => GC.GetTotalAllocatedBytes());
        Time("heap: GetAllocatedBytesForCurrentThread", i => GC.GetAllocatedBytesForCurrentThread());
        Time("heap: GetGCMemoryInfo", i => GC.GetGCMemoryInfo().HeapSizeBytes);
        Time("heap: GetTotalPauseDuration", i => GC.GetTotalPauseDuration().Ticks);
        Time("heap: CollectionCount", i => GC.CollectionCount(0));
        Time("heap: GetGeneration", i => GC.GetGeneration(target));
        Do("heap: memory pressure", i => { GC.AddMemoryPressure(100); GC.RemoveMemoryPressure(100); });
        Do("heap: Collect(0)", i => GC.Collect(0));
        Do("heap: Collect", i => GC.Collect());
    }

    static void Threads()
    {
        object gate = new(), hashed = new(), slot = null;
        hashed.GetHashCode();
        var shape = new Shape();
        var modern = new Lock();
        var signal = new AutoResetEvent(false);
        WaitHandle[] signals = [new ManualResetEvent(false), new ManualResetEvent(true)];
        var (mutex, semaphore, slim, shared) = (new Mutex(), new Semaphore(1, 1), new SemaphoreSlim(1), new ReaderWriterLockSlim());
        var (local, flowing, queue, bag) = (new ThreadLocal<int>(), new AsyncLocal<int>(), new ConcurrentQueue<object>(), new ConcurrentBag<int>());
        Do("thread: lock", i => { lock (gate) kept = gate; });
        Do("thread: lock twice", i => { lock (gate) lock (gate) kept = gate; });
        Do("thread: lock a hashed object", i => { lock (hashed) kept = gate; });
        Do("thread: lock a new object and hash it", i => { lock (kept = new object()) kept.GetHashCode(); });
        Do("thread: lock a type", i => { lock (typeof(Shape)) kept = gate; });
        Do("thread: TryEnter", i => { if (Monitor.TryEnter(gate, 10)) Monitor.Exit(gate); });
        Time("thread: IsEntered", i => Monitor.IsEntered(gate));
        Do("thread: Pulse", i => { lock (hashed) Monitor.PulseAll(hashed); });
        Do("thread: Wait(0)", i => { lock (hashed) Monitor.Wait(hashed, 0); });
        Time("thread: synchronized method", i => shape.Guarded());
        Do("thread: Lock", i => { lock (modern) kept = gate; });
        Do("thread: read lock", i => { shared.EnterReadLock(); shared.ExitReadLock(); });
        Do("thread: event", i => { signal.Set(); signal.WaitOne(); });
        Time("thread: WaitAny", i => WaitHandle.WaitAny(signals));
        Do("thread: new event", i => new ManualResetEvent(false).Dispose());
        Do("thread: Mutex", i => { mutex.WaitOne(); mutex.ReleaseMutex(); });
        Do("thread: Semaphore", i => { semaphore.WaitOne(); semaphore.Release(); });
        Do("thread: SemaphoreSlim", i => { slim.Wait(); slim.Release(); });
        Keep("thread: exchange a reference", i => Interlocked.Exchange(ref slot, gate));
        Keep("thread: compare and exchange a reference", i => Interlocked.CompareExchange(ref slot, gate, gate));
        Do("thread: MemoryBarrier", i => Interlocked.MemoryBarrier());
        Time("thread: CurrentThread", i => Thread.CurrentThread.ManagedThreadId);
        Time("thread: CurrentManagedThreadId", i => Environment.CurrentManagedThreadId);
        Time("thread: GetCurrentProcessorId", i => Thread.GetCurrentProcessorId());
        Time("thread: state", i => Thread.CurrentThread.IsBackground || Thread.CurrentThread.IsThreadPoolThread || !Thread.CurrentThread.IsAlive);
        Time("thread: ThreadLocal", i => local.Value++);
        Do("thread: AsyncLocal", i => { flowing.Value = i; flowing.Value = 0; });
        Do("thread: ConcurrentQueue", i => { queue.Enqueue(gate); queue.TryDequeue(out _); });
        Do("thread: ConcurrentBag", i => { bag.Add(i); bag.TryTake(out _); });
        Do("thread: start and join", i => { var thread = new Thread(() => { }); thread.Start(); thread.Join(); });
        Do("thread: Task.Run and wait", i => Task.Run(() => { }).Wait());
        Do("thread: timer", i => new Timer(_ => { }, null, 100_000, 0).Dispose());
        Do("thread: sufficient stack", i => RuntimeHelpers.EnsureSufficientExecutionStack());
        Time("system: TickCount", i => Environment.TickCount64);
        Time("system: GetTimestamp", i => Stopwatch.GetTimestamp());
        Time("system: UtcNow", i => DateTime.UtcNow.Ticks);
        Keep("system: GetEnvironmentVariable", i => Environment.GetEnvironmentVariable("PATH"));
        Keep("system: a missing variable", i => Environment.GetEnvironmentVariable("NO_SUCH_VARIABLE"));
        Keep("system: GetEnvironmentVariables", i => Environment.GetEnvironmentVariables());
        Time("system: IsAttached", i => Debugger.IsAttached);
    }

    static void Exceptions()
    {
        Exception thrown = Catch(() => Throw(5));
        object nothing = Hide<object>(null), text = "text";
        Keep("exception: throw", i => Catch(() => Throw(0)));
        Keep("exception: null reference", i => Catch(() => nothing.GetHashCode()));
        Keep("exception: division by zero", i => Catch(() => Hide(1 / Hide(0))));
        Keep("exception: index", i => Catch(() => Hide(Array.Empty<int>()[Hide(1)])));
        Keep("exception: cast", i => Catch(() => Hide((Shape)text)));
        Keep("exception: rethrow by dispatch info", i => Catch(() => ExceptionDispatchInfo.Throw(Catch(() => Throw(2)))));
        Keep("exception: StackTrace", i => thrown.StackTrace);
        Keep("exception: ToString", i => thrown.ToString());
        Keep("exception: TargetSite", i => Catch(() => Throw(0)).TargetSite);
        Keep("exception: new StackTrace", i => new StackTrace());
        Keep("exception: new StackFrame", i => new StackFrame(1).GetMethod());
        Keep("exception: Environment.StackTrace", i => Environment.StackTrace);
    }

    static void Reflection()
    {
        Type type = typeof(Square), list = typeof(List<int>), shapeType = typeof(Shape);
        Assembly assembly = type.Assembly;
        object shape = new Square(), mixed = new Mixed();
        object[] things = [shape, "text", mixed, new int[1]];
        MethodInfo scale = type.GetMethod("Scale"), echo = shapeType.GetMethod("Echo"), area = type.GetMethod("Area");
        PropertyInfo name = type.GetProperty("Name");
        FieldInfo width = type.GetField("Width"), made = shapeType.GetField("Made"), weight = typeof(Mixed).GetField("Weight");
        FieldInfo green = typeof(Color).GetField("Green");
        ConstructorInfo constructor = shapeType.GetConstructor([typeof(int)]);
        Keep("type: GetType", i => things[i & 3].GetType());
        Keep("type: Name", i => type.Name);
        Keep("type: FullName", i => list.FullName);
        Keep("type: AssemblyQualifiedName", i => list.AssemblyQualifiedName);
        Keep("type: Namespace", i => list.Namespace);
        Keep("type: BaseType", i => type.BaseType);
        Keep("type: Assembly", i => type.Assembly);
        Keep("type: Module", i => type.Module);
        Keep("type: DeclaringType", i => type.DeclaringType);
        Keep("type: GetElementType", i => things[3].GetType().GetElementType());
        Time("type: IsClass", i => type.IsClass);
        Time("type: IsAbstract", i => type.IsAbstract);
        Time("type: IsPrimitive", i => type.IsPrimitive);
        Time("type: IsEnum and IsArray", i => type.IsEnum || type.IsArray);
        Time("type: IsByRef and IsPointer", i => type.IsByRef || type.IsPointer);
        Time("type: IsGenericType", i => list.IsGenericType);
        Time("type: IsGenericParameter", i => list.IsGenericParameter);
        Time("type: ContainsGenericParameters", i => list.ContainsGenericParameters);
        Time("type: IsVisible", i => list.IsVisible);
        Time("type: IsCollectible", i => list.IsCollectible);
        Time("type: MetadataToken", i => type.MetadataToken);
        Time("type: GetHashCode", i => type.GetHashCode());
        Time("type: GetTypeCode", i => (int)Type.GetTypeCode(type));
        Time("type: IsAssignableFrom", i => shapeType.IsAssignableFrom(things[i & 3].GetType()));
        Time("type: IsAssignableFrom, variant", i => typeof(IEnumerable<object>).IsAssignableFrom(things[i & 3].GetType()));
        Time("type: IsInstanceOfType", i => shapeType.IsInstanceOfType(things[i & 3]));
        Time("type: IsSubclassOf", i => type.IsSubclassOf(shapeType));
        Keep("type: GetGenericTypeDefinition", i => list.GetGenericTypeDefinition());
        Keep("type: GetGenericArguments", i => list.GetGenericArguments());
        Keep("type: Nullable.GetUnderlyingType", i => Nullable.GetUnderlyingType(Hide(typeof(int?))));
        Keep("type: MakeGenericType", i => typeof(Dictionary<,>).MakeGenericType(type, list));
        Keep("type: MakeArrayType", i => type.MakeArrayType());
        Keep("type: GetInterfaces", i => list.GetInterfaces());
        Keep("type: GetInterfaceMap", i => type.GetInterfaceMap(typeof(IShape)).TargetMethods);
        Keep("type: by name", i => Type.GetType("Square"));
        Keep("type: by qualified name", i => Type.GetType("System.Uri, System.Private.Uri"));
        Keep("type: by a missing name", i => assembly.GetType("Missing"));
        Keep("type: GetConverter", i => TypeDescriptor.GetConverter(type));
        Keep("type: new()", i => Make<Shape>());
        Keep("type: CreateInstance", i => Activator.CreateInstance(type));
        Keep("type: CreateInstance with arguments", i => Activator.CreateInstance(shapeType, i));
        Do("type: RunClassConstructor", i => RuntimeHelpers.RunClassConstructor(type.TypeHandle));
        Keep("member: GetMethod", i => type.GetMethod("Scale"));
        Keep("member: GetProperties", i => type.GetProperties());
        Keep("member: GetFields", i => type.GetFields());
        Keep("member: GetCurrentMethod", i => MethodBase.GetCurrentMethod());
        Keep("member: GetMethodFromHandle", i => MethodBase.GetMethodFromHandle(scale.MethodHandle));
        Keep("member: GetFieldFromHandle", i => FieldInfo.GetFieldFromHandle(width.FieldHandle));
        Keep("member: GetParameters", i => scale.GetParameters());
        Keep("member: DefaultValue", i => scale.GetParameters()[0].DefaultValue);
        Keep("member: GetBaseDefinition", i => area.GetBaseDefinition());
        Keep("member: MakeGenericMethod", i => echo.MakeGenericMethod(type));
        Keep("member: GetMethodBody", i => scale.GetMethodBody());
        Time("member: IsGenericMethod", i => scale.IsGenericMethod || scale.ContainsGenericParameters);
        Time("member: MetadataToken", i => scale.MetadataToken + width.MetadataToken);
        Time("member: GetHashCode", i => scale.GetHashCode() + width.GetHashCode());
        Time("member: GetFunctionPointer", i => scale.MethodHandle.GetFunctionPointer());
        Keep("member: Invoke", i => scale.Invoke(shape, [i]));
        Keep("member: Invoke a constructor", i => constructor.Invoke([i]));
        Keep("member: InvokeMember", i => type.InvokeMember("Area", BindingFlags.InvokeMethod, null, shape, null));
        Keep("member: get a property", i => name.GetValue(shape));
        Do("member: set a property", i => name.SetValue(shape, "x"));
        Keep("member: get a field", i => width.GetValue(shape));
        Do("member: set a field", i => width.SetValue(shape, i));
        Do("member: set a struct's field", i => weight.SetValue(mixed, 1.0));
        Keep("member: get a static field", i => made.GetValue(null));
        Keep("member: get a constant", i => green.GetValue(null));
        Keep("member: an expression tree", i => (Expression<Func<Shape, int>>)(item => item.Name.Length + item.Width + item.Scale(i)));
        Keep("attribute: of a type", i => type.GetCustomAttribute<NoteAttribute>());
        Keep("attribute: of a property", i => name.GetCustomAttributes(true));
        Keep("attribute: that is missing", i => green.GetCustomAttribute<NoteAttribute>());
        Time("attribute: IsDefined", i => type.IsDefined(typeof(NoteAttribute), true));
        Keep("attribute: as data", i => shapeType.GetCustomAttributesData()[0].ConstructorArguments);
        Keep("assembly: GetName", i => assembly.GetName());
        Keep("assembly: Location", i => assembly.Location);
        Keep("assembly: GetExecutingAssembly", i => Assembly.GetExecutingAssembly());
        Keep("assembly: GetEntryAssembly", i => Assembly.GetEntryAssembly());
        Keep("assembly: GetTypes", i => assembly.GetTypes());
        Keep("assembly: GetAssemblies", i => AppDomain.CurrentDomain.GetAssemblies());
        Keep("assembly: Load", i => Assembly.Load("System.Linq"));
        Keep("assembly: a resource", i => typeof(object).Assembly.GetManifestResourceStream("System.Private.CoreLib.Strings.resources"));
        Keep("assembly: ResolveMethod", i => type.Module.ResolveMethod(scale.MetadataToken));
    }

    static void Native()
    {
        byte[] bytes = [1, 2, 3, 0];
        int[] numbers = [1, 2, 3, 4, 5, 6, 7, 8];
        string[] texts = ["one", "two"];
        var builder = new StringBuilder("text");
        var handle = new Memory();
        var labelled = new Labelled { Label = "label" };
        nint block = Marshal.AllocHGlobal(256), library = NativeLibrary.Load("libc.so.6"), export = NativeLibrary.GetExport(library, "abs");
        Marshal.StructureToPtr(labelled, block, false);
        Comparison comparison = (left, right) => *left - *right;
        var wrapped = Marshal.GetDelegateForFunctionPointer<ThreadStart>(export);
        Time("native: blittable", i => abs(i));
        Time("native: blittable, in a loop of 16", i => { int total = 0; for (int k = 0; k < 16; k++) total += abs(k); return total; });
        Time("native: without a transition", i => AbsWithoutTransition(i));
        Time("native: SetLastError", i => AbsWithError(i));
        Time("native: function pointer", i => ((delegate* unmanaged<int, int>)export)(i));
        Do("native: through a delegate", i => wrapped());
        Time("native: bool", i => AbsOfBool(true));
        Time("native: SafeHandle", i => AbsOfHandle(handle));
        Time("native: string", i => strlen("some text"));
        Time("native: array", i => strlen(bytes));
        Time("native: StringBuilder", i => strlen(builder));
        Time("native: struct", i => strlen(ref labelled));
        Time("native: strings", i => strlen(texts) * 0);
        Keep("native: string result", i => strdup("some text"));
        Do("native: callback by delegate", i => qsort(numbers, 8, 4, comparison));
        Do("native: callback by pointer", i => qsort(numbers, 8, 4, &Compare));
        Time("native: pointer for a new delegate", i => Marshal.GetFunctionPointerForDelegate(new ThreadStart(handle.Close)));
        Keep("native: delegate for a pointer", i => Marshal.GetDelegateForFunctionPointer<ThreadStart>(export));
        Time("native: GetExport", i => NativeLibrary.GetExport(library, "abs"));
        Do("marshal: AllocHGlobal", i => Marshal.FreeHGlobal(Marshal.AllocHGlobal(64)));
        Time("marshal: SizeOf", i => Marshal.SizeOf<Labelled>());
        Time("marshal: SizeOf a blittable struct", i => Marshal.SizeOf<Plain>());
        Time("marshal: OffsetOf", i => Marshal.OffsetOf<Labelled>("Label"));
        Do("marshal: StructureToPtr", i => Marshal.StructureToPtr(labelled, block, false));
        Do("marshal: StructureToPtr, blittable", i => Marshal.StructureToPtr(new Plain(), block + 128, false));
        Time("marshal: PtrToStructure", i => Marshal.PtrToStructure<Labelled>(block).Id);
        Time("marshal: PtrToStructure, blittable", i => Marshal.PtrToStructure<Plain>(block).X);
        Time("marshal: last error", i => { Marshal.SetLastPInvokeError(i); return Marshal.GetLastPInvokeError(); });
    }

    static void Arithmetic()
    {
        Time("math: Sin", i => (long)Math.Sin(i));
        Time("math: SinCos", i => (long)Math.SinCos(i).Cos);
        Time("math: Exp and Log", i => (long)Math.Exp(Math.Log(i + 1)));
        Time("math: Pow", i => (long)Math.Pow(i, 1.5));
        Time("math: Pow of 2", i => (long)Math.Pow(i, 2));
        Time("math: Atan2", i => (long)Math.Atan2(i, 3));
        Time("math: Tanh of a float", i => (long)MathF.Tanh(i * 0.001f));
        Time("math: Round", i => (long)Math.Round(i * 0.37, 2));
        Time("math: Round away from zero", i => (long)Math.Round(i * 0.37, MidpointRounding.AwayFromZero));
        Time("math: remainder of doubles", i => (long)(i * 1.5 % 7.0));
        Time("math: checked conversion", i => checked((long)(ulong)(i * 1.5)));
        Time("math: 128 bits", i => (long)((UInt128)i * ulong.MaxValue % 1_000_000_007));
        Time("math: Half", i => (long)(float)(Half)(i & 255));
        Time("math: decimal", i => (long)(i * 1.25m / 3));
    }

    static void RunBatch(Operation operation)
    {
        long start = Stopwatch.GetTimestamp();
        operation.Repeat(operation.Count);
        double each = (Stopwatch.GetTimestamp() - start) * 1e9 / Stopwatch.Frequency / operation.Count;
        operation.Best = Math.Min(operation.Best, each);
        operation.Count = (int)Math.Clamp(BatchNanoseconds / each, 3, operation.Count * 4);
    }

    // The sleeps let a runtime compile in the background. The best batch is the one that nothing disturbed.
    static void Main(string[] args)
    {
        foreach (Action add in new Action[] { Arrays, Values, Casts, Delegates, Heap, Threads, Exceptions, Reflection, Native, Arithmetic })
            add();
        operations.RemoveAll(operation => args.Length > 0 && !args.Any(operation.Name.Contains));
        for (int pass = 0; pass < Passes; pass++)
        {
            foreach (Operation operation in operations)
                for (int batch = 0; batch < BatchesInPass * (operations.Count < 10 ? 20 : 1); batch++)
                    RunBatch(operation);
            Thread.Sleep(250);
        }
        foreach (Operation operation in operations)
            Console.WriteLine(FormattableString.Invariant($"{operation.Name}\t{operation.Best:F2}"));
    }
}
