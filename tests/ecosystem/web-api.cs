// An ASP.NET Core minimal API on the loopback interface. With no argument it calls itself; with "serve" it prints its
// address and serves until its standard input ends.
#:sdk Microsoft.NET.Sdk.Web
using System.Collections.Concurrent;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders();
builder.WebHost.UseUrls("http://127.0.0.1:0");
builder.Services.AddSingleton<ConcurrentDictionary<int, Item>>();
var app = builder.Build();
app.MapGet("/squares/{count:int}", (int count) => Enumerable.Range(1, count).Select(n => new Item(n * n, "square " + n)));
app.MapGet("/items/{id}", (int id, ConcurrentDictionary<int, Item> items) => items.TryGetValue(id, out var item) ? Results.Ok(item) : Results.NotFound());
app.MapPost("/items", (Item item, ConcurrentDictionary<int, Item> items) => Results.Created($"/items/{item.Id}", items[item.Id] = item));
app.MapGet("/fail", string () => throw new InvalidOperationException());
await app.StartAsync();

if (args is ["serve"])
{
    Console.WriteLine(app.Urls.Single());
    await Task.Run(Console.In.ReadToEnd);
}
else
{
    using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false }) { BaseAddress = new Uri(app.Urls.Single()) };
    Console.WriteLine((await client.PostAsJsonAsync("/items", new Item(7, "café"))).Headers.Location);
    foreach (string path in new[] { "/items/7", "/items/8", "/items/x", "/squares/3", "/fail" })
    {
        var response = await client.GetAsync(path);
        Console.WriteLine($"{path} {response.StatusCode} {await response.Content.ReadAsStringAsync()}");
    }
    var sizes = await Task.WhenAll(Enumerable.Range(0, 8).Select(async _ => {
        long size = 0;
        for (int count = 0; count < 200; count++)
            size += (await client.GetStringAsync($"/squares/{count}")).Length;
        return size;
    }));
    Console.WriteLine(sizes.Sum());
}
await app.StopAsync();

record Item(int Id, string Name);
