// Jint runs JavaScript and IronPython runs Python, each calling back into .NET.
#:package Jint@4.9.2
#:package IronPython@3.4.2
var script = new Jint.Engine().SetValue("log", new Action<object>(Console.WriteLine)).SetValue("list", new List<int> { 3, 1, 2 });
script.Execute("""
    class Shape { constructor(n) { this.n = n; } get twice() { return this.n * 2; } }
    function* primes() { const seen = []; for (let n = 2; ; n++) if (seen.every(p => n % p)) { seen.push(n); yield n; } }
    const fib = n => n < 2 ? n : fib(n - 1) + fib(n - 2);
    let last = 0;
    for (let n = 0; n < 20000; n++) last = (last * 31 + new Shape(n).twice) % 1000003;
    list.Add(9);
    log(JSON.stringify({ fib: fib(22), last, count: list.Count, words: "a-b-c".replace(/-(\w)/g, (_, c) => c.toUpperCase()), big: String(2n ** 100n) }));
    try { null.x; } catch (error) { log(error.name); }
    """);

var python = IronPython.Hosting.Python.CreateEngine();
var scope = python.CreateScope();
scope.SetVariable("log", new Action<object>(Console.WriteLine));
python.Execute("""
    import clr, math, itertools
    from System import IComparable, String
    from System.Collections.Generic import List

    class Version(IComparable):
        def __init__(self, n): self.n = n
        def CompareTo(self, other): return self.n - other.n

    def collatz(n):
        while n != 1:
            yield n
            n = n // 2 if n % 2 == 0 else 3 * n + 1

    versions = List[object]([Version(n * 7 % 10) for n in range(10)])
    versions.Sort()
    log(String.Join(",", [str(v.n) for v in versions]))
    log(str(max((sum(1 for _ in collatz(n)), n) for n in range(1, 3000))))
    log("%d %.5f %r" % (math.factorial(25), math.sqrt(2), list(itertools.permutations("abc", 2))))
    try:
        {}["missing"]
    except KeyError as error:
        log(repr(error))
    def scale(x, by=3): return x * by
    """, scope);
dynamic scale = scope.GetVariable("scale");
Console.WriteLine($"{scale(14)} {scale("ab", by: 2)}");
