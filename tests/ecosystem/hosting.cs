// A generic host that logs through Serilog and runs a worker, which uses Polly and Reactive Extensions.
#:package Microsoft.Extensions.Hosting@10.0.0
#:package Serilog.Extensions.Hosting@9.0.0
#:package Serilog.Sinks.Console@6.0.0
#:package Polly@8.5.2
#:package System.Reactive@6.0.1
using System.Reactive.Linq;
using Microsoft.Extensions.Configuration;
using Microsoft.Extensions.DependencyInjection;
using Microsoft.Extensions.Hosting;
using Microsoft.Extensions.Logging;
using Microsoft.Extensions.Options;
using Polly;
using Serilog;

var builder = Host.CreateApplicationBuilder(new[] { "--Work:Attempts=3", "--Work:Names:0=first", "--Work:Names:1=second" });
builder.Services.AddSerilog(log => log.MinimumLevel.Override("Microsoft", Serilog.Events.LogEventLevel.Warning).Enrich.FromLogContext()
                                       .WriteTo.Console(outputTemplate: "[{Level:u3}] {SourceContext} {Message:lj}{NewLine}"));
builder.Services.Configure<Settings>(builder.Configuration.GetSection("Work")).AddTransient<Counter>().AddHostedService<Worker>();
await builder.Build().RunAsync();

class Settings
{
    public int Attempts { get; set; }
    public List<string> Names { get; set; }
}

class Counter(IOptions<Settings> settings)
{
    public int Step => settings.Value.Attempts;
}

class Worker(ILogger<Worker> log, IOptions<Settings> settings, IServiceProvider services, IHostApplicationLifetime lifetime) : BackgroundService
{
    protected override async Task ExecuteAsync(CancellationToken stopping)
    {
        log.LogInformation("Settings are {@Settings}", settings.Value);
        int calls = 0;
        var retry = new ResiliencePipelineBuilder().AddRetry(new() { MaxRetryAttempts = settings.Value.Attempts, Delay = TimeSpan.FromMilliseconds(1) }).Build();
        log.LogWarning("Succeeded at call {Call}", await retry.ExecuteAsync(_ => ++calls < 3 ? throw new IOException() : ValueTask.FromResult(calls)));
        log.LogInformation("Resolved {Total}", Enumerable.Range(0, 50000).Sum(_ => services.GetRequiredService<Counter>().Step));
        log.LogInformation("Observed {Sums}", await Observable.Range(1, 20000).GroupBy(n => n % 3).SelectMany(group => group.Sum()).ToArray());
        lifetime.StopApplication();
    }
}
