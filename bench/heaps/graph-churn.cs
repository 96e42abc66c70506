// A large graph stays alive while members are replaced, edges are rewired and neighbourhoods are searched.
using System;
using System.Collections.Generic;

sealed class Member(int id)
{
    public readonly int Id = id;
    public readonly string Name = "member " + id;
    public readonly List<Member> Friends = [];
}

static class Program
{
    static int Reach(Member start)
    {
        var seen = new HashSet<int>();
        foreach (Member friend in start.Friends)
        {
            foreach (Member other in friend.Friends) seen.Add(other.Id + other.Name.Length);
        }
        return seen.Count;
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(411);
        var members = new Member[500_000];
        for (int i = 0; i < members.Length; i++) members[i] = new Member(i);
        foreach (Member member in members)
        {
            for (int i = 0; i < 3; i++) member.Friends.Add(members[random.Next(members.Length)]);
        }

        long checksum = 0;
        for (int step = 0; step < rounds * 50_000; step++)
        {
            int slot = random.Next(members.Length);
            checksum = checksum * 31 + Reach(members[slot]);
            members[slot].Friends.Clear();
            Member joiner = members[slot] = new Member(members.Length + step);
            for (int i = 0; i < 3; i++)
            {
                Member friend = members[random.Next(members.Length)];
                joiner.Friends.Add(friend);
                if (friend.Friends.Count > 0) friend.Friends[random.Next(friend.Friends.Count)] = joiner;
            }
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
