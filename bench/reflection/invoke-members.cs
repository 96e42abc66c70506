// Calls methods and constructors, and reads and writes properties and fields, through reflection.
using System;
using System.Reflection;

class Account
{
    public static int Opened;
    public long Balance;
    public string Owner { get; set; } = "nobody";
    public int Number { get; set; }

    public Account() { }
    public Account(string owner, int number) => (Owner, Number) = (owner, number);
    public long Deposit(int amount, string note) => Balance += amount + note.Length;
    public static int Ping() => ++Opened;
}

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        Type type = typeof(Account);
        MethodInfo deposit = type.GetMethod("Deposit"), ping = type.GetMethod("Ping");
        ConstructorInfo constructor = type.GetConstructor([typeof(string), typeof(int)]);
        PropertyInfo owner = type.GetProperty("Owner"), number = type.GetProperty("Number");
        FieldInfo balance = type.GetField("Balance"), opened = type.GetField("Opened");
        MethodInvoker invoker = MethodInvoker.Create(deposit);
        long sum = 0;
        for (int step = 0; step < rounds * 400_000; step++)
        {
            object account = constructor.Invoke(["someone", step]);
            owner.SetValue(account, "another");
            balance.SetValue(account, (long)step);
            sum += (long)deposit.Invoke(account, [step, "note"]) + (long)invoker.Invoke(account, 1, "");
            sum += (int)number.GetValue(account) + (int)ping.Invoke(null, null);
            sum += (long)balance.GetValue(account) + (int)opened.GetValue(null);
        }
        Console.WriteLine(sum);
    }
}
