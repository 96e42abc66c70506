// Short queues and streams of nodes that point forwards. One outdated reference to a node would keep all later ones.
using System;

class Node(int value)
{
    public readonly int Value = value;
    public Node Next;

    public Node Rest => Next ??= new Node(Value + 1);
}

static class Program
{
    static long Queue(int steps)
    {
        Node head = new(0), tail = head;
        long sum = 0;
        for (int step = 0; step < steps; step++)
        {
            tail = tail.Next = new Node(step);
            if (step > 100)
                sum += (head = head.Next).Value;
        }
        return sum;
    }

    static long Stream(int steps)
    {
        long sum = 0;
        for (Node node = new(0); node.Value < steps; node = node.Rest)
            sum += node.Value % 500_000 == 499_999 ? $"{node.Value}".Length : node.Value % 7;
        return sum;
    }

    static void Main(string[] args)
    {
        int steps = (args.Length > 0 ? int.Parse(args[0]) : 10) * 1_000_000;
        Console.WriteLine($"checksum {Queue(steps) + Stream(steps)}");
    }
}
