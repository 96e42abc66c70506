using Xunit;

public class Sums
{
    [Theory, InlineData("1 2", 3), InlineData("none", 0)]
    public void Adds(string text, int sum) => Assert.Equal(sum, Adder.Sum(text));

    [Fact]
    public async Task Overflows() => await Assert.ThrowsAsync<OverflowException>(() => Task.Run(() => Adder.Sum("9999999999")));

    [Fact]
    public void FailsOnPurpose() => Assert.Equal(5, Adder.Sum("2 2"));
}
