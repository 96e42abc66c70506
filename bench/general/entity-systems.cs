// A game loop: objects with components found by type, System.Numerics vectors, and a spatial hash for collisions.
using System;
using System.Collections.Generic;
using System.Numerics;

abstract class Component
{
    public Entity Owner { get; set; }
    public virtual void Update(float seconds) { }
    public virtual void Collide(Entity other) { }
}

class Entity
{
    readonly List<Component> components = [];
    public Vector2 Position { get; set; }

    public Entity With(Component component) { component.Owner = this; components.Add(component); return this; }
    public void Update(float seconds) { foreach (Component component in components) component.Update(seconds); }
    public void Collide(Entity other) => components.ForEach(component => component.Collide(other));

    public T Get<T>() where T : Component
    {
        foreach (Component component in components)
            if (component is T match) return match;
        return null;
    }
}

class Body : Component
{
    public Vector2 Velocity { get; set; }
    public override void Update(float seconds) => Owner.Position += Velocity * seconds;
    public override void Collide(Entity other) => Velocity = Velocity * 0.9f + (Owner.Position - other.Position) * 0.5f;
}

class Fence : Component
{
    public override void Update(float seconds)
    {
        Vector2 inside = Vector2.Clamp(Owner.Position, Vector2.Zero, new Vector2(400));
        if (inside == Owner.Position) return;
        Owner.Position = inside;
        Owner.Get<Body>().Velocity *= -1;
    }
}

class Seeker(Entity target) : Component
{
    public override void Update(float seconds)
    {
        Vector2 way = target.Position - Owner.Position;
        Owner.Get<Body>().Velocity += way / (way.Length() + 1) * seconds;
    }
}

class Health : Component
{
    public int Hits { get; private set; }
    public override void Collide(Entity other) => Hits += other.Get<Seeker>() is null ? 1 : 3;
}

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(7);
        var entities = new List<Entity>();
        for (int index = 0; index < 2000; index++)
        {
            var entity = new Entity { Position = new Vector2(random.Next(400), random.Next(400)) };
            if (index % 3 == 0) entity.With(new Health());
            entity.With(new Body { Velocity = new Vector2(random.Next(-9, 10), random.Next(-9, 10)) }).With(new Fence());
            entities.Add(index % 4 == 3 ? entity.With(new Seeker(entities[random.Next(index)])) : entity);
        }
        var buckets = new Dictionary<(int, int), List<Entity>>();
        for (int frame = 0; frame < rounds * 300; frame++)
        {
            foreach (var bucket in buckets.Values) bucket.Clear();
            foreach (Entity entity in entities)
            {
                entity.Update(1 / 60f);
                var key = ((int)entity.Position.X / 16, (int)entity.Position.Y / 16);
                if (!buckets.TryGetValue(key, out var near)) buckets[key] = near = [];
                foreach (Entity other in near)
                {
                    if (Vector2.DistanceSquared(entity.Position, other.Position) > 9) continue;
                    entity.Collide(other);
                    other.Collide(entity);
                }
                near.Add(entity);
            }
        }
        long checksum = 0;
        foreach (Entity entity in entities) checksum = checksum * 31 + (int)entity.Position.X + (entity.Get<Health>()?.Hits ?? 0);
        Console.WriteLine($"checksum {checksum}");
    }
}
