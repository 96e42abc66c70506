// Sixteen clients exchange small messages with an echo server in the same process, over the loopback interface.
using System;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading.Tasks;

static class Program
{
    static async Task Echo(TcpListener listener)
    {
        using TcpClient client = await listener.AcceptTcpClientAsync();
        NetworkStream stream = client.GetStream();
        var buffer = new byte[1024];
        for (int read; (read = await stream.ReadAsync(buffer)) != 0;) await stream.WriteAsync(buffer.AsMemory(0, read));
    }

    static async Task<long> Talk(IPEndPoint server, int exchanges)
    {
        using var client = new TcpClient { NoDelay = true };
        await client.ConnectAsync(server);
        NetworkStream stream = client.GetStream();
        long digest = 0;
        var reply = new byte[200];
        for (int exchange = 0; exchange < exchanges; exchange++)
        {
            var request = new byte[reply.Length];
            request[^1] = (byte)exchange;
            await stream.WriteAsync(request);
            await stream.ReadExactlyAsync(reply);
            digest += reply[^1];
        }
        return digest;
    }

    static async Task Main(string[] args)
    {
        int exchanges = (args.Length > 0 ? int.Parse(args[0]) : 10) * 150;
        using var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        Task serving = Task.WhenAll(Enumerable.Range(0, 16).Select(_ => Echo(listener)));
        long[] digests = await Task.WhenAll(Enumerable.Range(0, 16).Select(_ => Talk((IPEndPoint)listener.LocalEndpoint, exchanges)));
        await serving;
        Console.WriteLine($"checksum {digests.Sum()}");
    }
}
