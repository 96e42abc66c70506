// Reads the attributes of a type and its properties, as a validator does.
using System;
using System.Reflection;

class RangeAttribute(int least, int most) : Attribute { public int Width => most - least; public string Message { get; set; } }
class TableAttribute(string name, Type key) : Attribute { public int Size => name.Length + key.Name.Length; }
class KeyAttribute : Attribute { }

[Table("entities", typeof(int))] class Entity { [Key] public virtual int Id { get; set; } }
class Person : Entity
{
    public override int Id { get; set; }
    [Range(0, 150, Message = "age")] public int Age { get; set; }
    [Key, Range(1, 80)] public string Name { get; set; }
}

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        long sum = 0;
        for (int step = 0; step < rounds * 8000; step++)
        {
            sum += typeof(Person).GetCustomAttribute<TableAttribute>().Size;
            foreach (PropertyInfo property in typeof(Person).GetProperties())
            {
                sum += property.GetCustomAttribute<RangeAttribute>()?.Width ?? 0;
                sum += Attribute.IsDefined(property, typeof(KeyAttribute)) ? 1 : 0;
                sum += property.GetCustomAttributes(false).Length;
                if (step % 4 == 0)
                    sum += property.GetCustomAttributesData().Count;
            }
        }
        Console.WriteLine(sum);
    }
}
