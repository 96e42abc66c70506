// EventSource and EventListener within the process, and the figures of JitInfo.
using System;
using System.Diagnostics.Tracing;
using System.Runtime;

[EventSource(Name = "Shop")]
sealed class Shop : EventSource
{
    [Event(1, Level = EventLevel.Informational)] public void OrderStart(string item, int count) => WriteEvent(1, item, count);
    [Event(2, Level = EventLevel.Informational)] public void OrderStop() => WriteEvent(2);
    [Event(3, Level = EventLevel.Verbose)] public void Detail(double price) => WriteEvent(3, price);
}

sealed class Listener : EventListener
{
    protected override void OnEventWritten(EventWrittenEventArgs e) =>
        Console.WriteLine($"{e.EventSource.Name} {e.EventName}({string.Join(", ", e.Payload)}) {e.Level} {e.ActivityId}");
}

static class Program
{
    static void Main()
    {
        using Shop shop = new();
        using EventSource free = new("Free");
        using Listener listener = new();
        shop.OrderStart("unheard", 0);
        listener.EnableEvents(shop, EventLevel.Informational);
        listener.EnableEvents(free, EventLevel.Verbose);
        EventSource.SetCurrentThreadActivityId(new Guid(7, 0, 0, new byte[8]));
        shop.OrderStart("tea", 2);
        shop.Detail(1.5);
        shop.OrderStop();
        free.Write("Described", new { Name = "self", Size = 3 });
        listener.DisableEvents(shop);
        Console.WriteLine(shop.IsEnabled());
        Console.WriteLine(JitInfo.GetCompiledILBytes() >= JitInfo.GetCompiledMethodCount());
    }
}
