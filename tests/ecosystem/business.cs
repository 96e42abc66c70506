// AutoMapper, MediatR, Bogus, LiteDB, ClosedXML, Math.NET, NLog and FakeItEasy, with the framework's XML serializers.
#:package AutoMapper@13.0.1
#:package MediatR@12.4.1
#:package Microsoft.Extensions.DependencyInjection@10.0.0
#:package Bogus@35.6.3
#:package LiteDB@5.0.21
#:package ClosedXML@0.105.0
#:package MathNet.Numerics@5.0.0
#:package NLog@5.4.0
#:package FakeItEasy@8.3.0
#:property NuGetAudit=false
using System.Runtime.Serialization;
using System.Xml.Serialization;
using ClosedXML.Excel;
using FakeItEasy;
using MathNet.Numerics.LinearAlgebra;
using MediatR;
using Microsoft.Extensions.DependencyInjection;
using NLog;

List<Order> orders = new Bogus.Faker<Order>().UseSeed(7)
    .RuleFor(order => order.Id, faker => faker.IndexFaker + 1)
    .RuleFor(order => order.Customer, faker => faker.Name.FullName())
    .RuleFor(order => order.Total, faker => faker.Random.Int(1, 900)).Generate(200);
var mapper = new AutoMapper.MapperConfiguration(maps => maps.CreateMap<Order, Summary>()).CreateMapper();
Console.WriteLine(mapper.Map<List<Summary>>(orders)[17]);

using var database = new LiteDB.LiteDatabase(new MemoryStream());
var stored = database.GetCollection<Order>();
stored.InsertBulk(orders);
stored.EnsureIndex(order => order.Total);
var services = new ServiceCollection().AddSingleton(stored).AddMediatR(options => options.RegisterServicesFromAssemblyContaining<Order>());
Console.WriteLine(await services.BuildServiceProvider().GetRequiredService<IMediator>().Send(new CountAbove(450)));

var file = new MemoryStream();
using (var book = new XLWorkbook())
{
    IXLWorksheet sheet = book.AddWorksheet();
    sheet.Cell("A1").InsertData(orders);
    sheet.Cell("E1").FormulaA1 = "SUM(C1:C200)";
    book.SaveAs(file);
}
Console.WriteLine(new XLWorkbook(file).Worksheet(1).Cell("E1").Value);

var matrix = Matrix<double>.Build.Dense(12, 12, (row, column) => orders[12 * row + column].Total);
Console.WriteLine($"{matrix.Determinant():E6} {matrix.Svd().S[0]:F4}");

var clock = A.Fake<TimeProvider>();
A.CallTo(() => clock.GetUtcNow()).Returns(DateTimeOffset.UnixEpoch);
LogManager.Setup().LoadConfiguration(rules => rules.ForLogger().WriteToConsole("${level} ${callsite} ${message}"));
LogManager.GetCurrentClassLogger().Warn("{@order} in {year}", orders[0], clock.GetUtcNow().Year);

new XmlSerializer(typeof(Order)).Serialize(Console.Out, orders[1]);
var contract = new MemoryStream();
new DataContractSerializer(typeof(List<Order>)).WriteObject(contract, orders);
Console.WriteLine(((List<Order>)new DataContractSerializer(typeof(List<Order>)).ReadObject(new MemoryStream(contract.ToArray())))[199].Customer);

public class Order
{
    public int Id { get; set; }
    public string Customer { get; set; }
    public int Total { get; set; }
}

public record Summary(string Customer, double Total);
public record CountAbove(int Total) : IRequest<int>;

public class Counter(LiteDB.ILiteCollection<Order> orders) : IRequestHandler<CountAbove, int>
{
    public Task<int> Handle(CountAbove request, CancellationToken token) => Task.FromResult(orders.Count(order => order.Total > request.Total));
}
