// Compiles many small expression trees, runs each a few hundred times, and binds some `dynamic` calls.
using System;
using System.Linq.Expressions;

record Item(string Name, int Price);

static class Program
{
    static Func<Item, bool> Filter(int limit)
    {
        ParameterExpression item = Expression.Parameter(typeof(Item));
        Expression cheap = Expression.LessThan(Expression.Property(item, "Price"), Expression.Constant(limit));
        Expression named = Expression.Call(Expression.Property(item, "Name"), "EndsWith", null, Expression.Constant((char)('0' + limit % 10)));
        return Expression.Lambda<Func<Item, bool>>(Expression.OrElse(cheap, named), item).Compile();
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var items = new Item[500];
        for (int index = 0; index < items.Length; index++)
            items[index] = new Item("item" + index, index * 7 % 1000);
        long sum = 0;
        for (int step = 0; step < rounds * 500; step++)
        {
            Func<Item, bool> filter = Filter(step);
            foreach (Item item in items)
                sum += filter(item) ? ((dynamic)item).Price : 0;
        }
        Console.WriteLine(sum);
    }
}
