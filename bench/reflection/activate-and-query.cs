// What a container or serializer does for each object: asks about its type, builds generic types, and creates instances.
using System;
using System.Collections.Generic;

class Order { public int Count = 1; public string Name { get; set; } public void Close() { } }
class Customer(string name, int age) { public override int GetHashCode() => name.Length + age; }
struct Point { public int X; }

static class Program
{
    static T Make<T>() where T : new() => new T();

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        Type[] types = [typeof(Order), typeof(Point), typeof(List<int>), typeof(object)];
        long sum = 0;
        for (int step = 0; step < rounds * 100_000; step++)
        {
            Type type = types[step % types.Length];
            for (int repeat = 0; repeat < 8; repeat++)
                sum += (type.IsInstanceOfType(Activator.CreateInstance(type)) ? 1 : 0) + Make<Order>().Count;
            sum += Activator.CreateInstance(typeof(Customer), "name", step).GetHashCode();
            sum += typeof(List<>).MakeGenericType(type).GetGenericArguments().Length + Array.CreateInstance(type, 2).Length;
            sum += type.GetProperties().Length + type.GetInterfaces().Length + type.Name.Length;
            sum += type.GetMethod("Close") is null ? 0 : 1;
            sum += (type.IsValueType ? 1 : 0) + (type.IsPublic ? 1 : 0) + (typeof(IEnumerable<int>).IsAssignableFrom(type) ? 1 : 0);
            if (step % 8 == 0)
                sum += Type.GetType("Order").Name.Length + typeof(Array).GetMethod("Empty").MakeGenericMethod(type).Name.Length;
        }
        Console.WriteLine(sum);
    }
}
