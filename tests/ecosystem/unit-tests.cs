// An xunit v3 test executable. Its report holds times, so the tests print their own results and the runner is silent.
// test: arguments -silent -noLogo -parallel none
#:package xunit.v3@2.0.3
using Xunit;

[assembly: AssemblyFixture(typeof(Tally))]

public sealed class Tally : IDisposable
{
    public readonly List<string> Passed = [];
    public void Dispose() => Console.WriteLine(string.Join("\n", Passed.Order(StringComparer.Ordinal)));
}

public class Arithmetic(Tally tally)
{
    public static TheoryData<int[], int> Sums => new() { { [1, 2, 3], 6 }, { [], 0 } };

    [Theory, MemberData(nameof(Sums))]
    public void Adds(int[] numbers, int sum)
    {
        Assert.Equal(sum, numbers.Sum());
        tally.Passed.Add($"Adds {sum}");
    }

    [Theory, InlineData(1.5), InlineData("text"), InlineData(DayOfWeek.Friday)]
    public void Compares<T>(T value)
    {
        Assert.Equivalent(new { Value = value }, new { Value = value });
        tally.Passed.Add($"Compares {typeof(T)}");
    }

    [Fact]
    public async Task Throws()
    {
        var error = await Assert.ThrowsAsync<DivideByZeroException>(() => Task.Run(() => 1 / "".Length));
        tally.Passed.Add($"Throws {error.Message}");
    }

    // The exit code then says that a test failed.
    [Fact]
    public void Fails() => Assert.Equal([1, 2], new[] { 1, 3 });
}
