using BenchmarkDotNet.Attributes;
using BenchmarkDotNet.Running;

BenchmarkSwitcher.FromTypes([typeof(Buffers)]).Run(args);

[MemoryDiagnoser]
public class Buffers
{
    [Benchmark]
    public int[] Allocate() => new int[1000];
}
