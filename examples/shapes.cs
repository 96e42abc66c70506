// Something to look at: brisk explain examples/shapes.cs
var shapes = new IShape[1000];
for (int i = 0; i < shapes.Length; i++)
    shapes[i] = i % 4 == 0 ? new Square(i) : new Circle(i);

double total = 0;
for (int round = 0; round < 200_000; round++)
    total += Report.Of(shapes, shapes.Length).Area;
Console.WriteLine($"Total area: {total:E3}");

record Report(double Area, int Count)
{
    public static Report? Latest;

    public static Report Of(IShape[] shapes, int count)
    {
        double area = 0;
        for (int i = 0; i < count; i++)
            area += shapes[i].Area();
        return Latest = new Report(area, count);
    }
}

interface IShape
{
    double Area();
}

class Circle(double radius) : IShape
{
    public double Area() => Math.PI * radius * radius;
}

class Square(float side) : IShape
{
    public double Area() => side * side;
}
