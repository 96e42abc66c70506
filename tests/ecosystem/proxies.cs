// Libraries that generate code: Moq, NSubstitute, Autofac, Mapster and FluentValidation.
#:package Moq@4.20.72
#:package NSubstitute@5.3.0
#:package Autofac@8.2.0
#:package Mapster@7.4.0
#:package FluentValidation@11.11.0
using Autofac;
using FluentValidation;
using Mapster;
using Moq;
using NSubstitute;

var store = new Mock<IStore>(MockBehavior.Strict);
string found = "found";
store.Setup(s => s.Load<int>(It.Is<string>(key => key.Length > 2))).ReturnsAsync(42);
store.Setup(s => s.TryGet(7, out found)).Returns(true);
store.SetupProperty(s => s.Limit, 5);
store.Object.Changed += (_, value) => Console.WriteLine("changed " + value);
store.Raise(s => s.Changed += null, store.Object, 3);
Console.WriteLine($"{await store.Object.Load<int>("key")} {store.Object.TryGet(7, out string text)} {text} {++store.Object.Limit}");
try { store.Verify(s => s.TryGet(8, out found), Times.Once); }
catch (MockException error) { Console.WriteLine(error.Message.Trim().Split('\n')[0]); }
var partial = new Mock<Greeter>("Hello") { CallBase = true };
partial.Setup(greeter => greeter.Name()).Returns("mock");
Console.WriteLine(partial.Object.Greet());

var substitute = Substitute.For<IStore>();
substitute.Load<string>(Arg.Any<string>()).Returns(call => call.Arg<string>() + "!");
var combine = Substitute.For<Func<int, int, long>>();
combine(1, 2).Returns(12);
Console.WriteLine($"{await substitute.Load<string>("x")} {substitute.ReceivedCalls().Count()} {combine(1, 2)}");

var builder = new ContainerBuilder();
builder.RegisterInstance(store.Object);
builder.RegisterGeneric(typeof(Service<>)).AsSelf().InstancePerLifetimeScope();
using (var scope = builder.Build().BeginLifetimeScope())
    Console.WriteLine(scope.Resolve<Func<string, Service<Person>>>()("people"));

var people = Enumerable.Range(0, 2000).Select(n => new Person { Name = n % 9 == 0 ? "" : "p" + n, Age = n % 140 }).ToList();
Console.WriteLine(people.Adapt<List<Row>>()[^1]);
var rules = new InlineValidator<Person>();
rules.RuleFor(person => person.Name).NotEmpty();
rules.RuleFor(person => person.Age).InclusiveBetween(0, 120);
Console.WriteLine($"{people.Count(person => !rules.Validate(person).IsValid)} {rules.Validate(people[126])}");

public interface IStore
{
    int Limit { get; set; }
    event EventHandler<int> Changed;
    Task<T> Load<T>(string key);
    bool TryGet(in int id, out string text);
}

public abstract class Greeter(string greeting)
{
    public abstract string Name();
    public virtual string Greet() => $"{greeting}, {Name()}";
}

public class Service<T>(Lazy<IStore> store, string name)
{
    public override string ToString() => $"{name} {typeof(T)} {store.Value.Limit}";
}

public class Person
{
    public string Name { get; set; }
    public int Age { get; set; }
}

public record Row(string Name, string Age);
