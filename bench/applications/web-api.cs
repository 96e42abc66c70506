// An ASP.NET Core minimal API starts on the loopback interface and answers eight clients in the same process.
#:sdk Microsoft.NET.Sdk.Web
using System.Collections.Concurrent;

int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
builder.Services.AddSingleton<ConcurrentDictionary<int, Item>>();
var app = builder.Build();
app.MapGet("/squares/{count:int}", (int count) => Enumerable.Range(1, count).Select(n => new Item(n * n, "square " + n)));
app.MapGet("/items/{id}", (int id, ConcurrentDictionary<int, Item> items) => items.TryGetValue(id, out var item) ? Results.Ok(item) : Results.NotFound());
app.MapPost("/items", (Item item, ConcurrentDictionary<int, Item> items) => Results.Created($"/items/{item.Id}", items[item.Id] = item));
await app.StartAsync();

using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new Uri(app.Urls.Single()) };
long[] sizes = await Task.WhenAll(Enumerable.Range(0, 8).Select(async user =>
{
    long size = 0;
    for (int visit = 0; visit < 100 * rounds; visit++)
    {
        using var created = await client.PostAsJsonAsync("/items", new Item(visit * 8 + user, "café " + visit));
        size += (await client.GetFromJsonAsync<Item>(created.Headers.Location)).Name.Length;
        size += (await client.GetStringAsync($"/squares/{visit % 40}")).Length;
    }
    return size;
}));
Console.WriteLine($"checksum {sizes.Sum()}");
await app.StopAsync();

record Item(int Id, string Name);
