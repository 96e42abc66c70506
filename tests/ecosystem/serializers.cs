// Newtonsoft.Json, YamlDotNet, protobuf-net, MessagePack and CsvHelper each write an object graph and read it back.
#:package Newtonsoft.Json@13.0.3
#:package YamlDotNet@16.3.0
#:package protobuf-net@3.2.52
#:package MessagePack@2.5.192
#:package CsvHelper@33.0.1
using System.Globalization;
using MessagePack;
using MessagePack.Resolvers;
using Newtonsoft.Json;
using Newtonsoft.Json.Linq;
using ProtoBuf;
using YamlDotNet.Serialization;

var orders = Enumerable.Range(1, 400).Select(id => new Order {
    Id = id,
    Customer = $"Zoë {id % 7}",
    State = (State)(id % 3),
    Lines = Enumerable.Range(0, id % 5 + 1).Select(n => new Line { Item = $"item \"{n}\"", Price = id * 0.25m + n, Count = n % 2 == 0 ? n : null }).ToList(),
}).ToList();

void Report(string format, int size, List<Order> copy) =>
    Console.WriteLine($"{format} {size} {copy.Count} {copy.Sum(order => order.Lines.Sum(line => line.Price * (line.Count ?? 1)))} {copy[^1].Customer} {copy[^1].State}");

string json = JsonConvert.SerializeObject(orders, new JsonSerializerSettings { TypeNameHandling = TypeNameHandling.Auto, Formatting = Formatting.Indented });
Report("json", json.Length, JsonConvert.DeserializeObject<List<Order>>(json));
dynamic tree = JArray.Parse(json);
Console.WriteLine($"{tree[3].Lines[1].Item} {((JArray)tree).SelectTokens("$[?(@.Id > 390)].Lines[*]").Count()}");

string yaml = new SerializerBuilder().Build().Serialize(orders);
Report("yaml", yaml.Length, new DeserializerBuilder().Build().Deserialize<List<Order>>(yaml));

var stream = new MemoryStream();
ProtoBuf.Serializer.Serialize(stream, orders);
stream.Position = 0;
Report("protobuf", (int)stream.Length, ProtoBuf.Serializer.Deserialize<List<Order>>(stream));

var packing = ContractlessStandardResolver.Options.WithCompression(MessagePackCompression.Lz4BlockArray);
byte[] packed = MessagePackSerializer.Serialize(orders, packing);
Report("messagepack", packed.Length, MessagePackSerializer.Deserialize<List<Order>>(packed, packing));

var text = new StringWriter();
using (var writer = new CsvHelper.CsvWriter(text, CultureInfo.InvariantCulture))
    writer.WriteRecords(orders.SelectMany(order => order.Lines));
using var reader = new CsvHelper.CsvReader(new StringReader(text.ToString()), CultureInfo.InvariantCulture);
Console.WriteLine($"csv {text.ToString().Length} {reader.GetRecords<Line>().Sum(line => line.Price)}");

public enum State { Open, Paid, Sent }

[ProtoContract(ImplicitFields = ImplicitFields.AllPublic)]
public class Line
{
    public string Item { get; set; }
    public decimal Price { get; set; }
    public int? Count { get; set; }
}

[ProtoContract(ImplicitFields = ImplicitFields.AllPublic)]
public class Order
{
    public int Id { get; set; }
    public string Customer { get; set; }
    public State State { get; set; }
    public List<Line> Lines { get; set; }
}
