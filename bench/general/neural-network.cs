// Trains a small perceptron with a home-made generic matrix class: indexers, operators and element-wise lambdas.
using System;
using System.Linq;
using System.Numerics;

class Matrix<T>(int rows, int columns) where T : struct, INumber<T>
{
    readonly T[] cells = new T[rows * columns];
    public int Rows => rows;
    public int Columns => columns;
    public T this[int row, int column] { get => cells[row * columns + column]; set => cells[row * columns + column] = value; }

    public static Matrix<T> Create(int rows, int columns, Func<int, int, T> cell)
    {
        var result = new Matrix<T>(rows, columns);
        for (int row = 0; row < rows; row++)
            for (int column = 0; column < columns; column++) result[row, column] = cell(row, column);
        return result;
    }

    public Matrix<T> Map(Func<T, T> change) => Create(rows, columns, (row, column) => change(this[row, column]));
    public Matrix<T> Zip(Matrix<T> other, Func<T, T, T> join) => Create(rows, columns, (row, column) => join(this[row, column], other[row, column]));
    public Matrix<T> Transposed() => Create(columns, rows, (row, column) => this[column, row]);
    public T Sum() => cells.Aggregate(T.Zero, (sum, cell) => sum + cell);
    public static Matrix<T> operator -(Matrix<T> a, Matrix<T> b) => a.Zip(b, (x, y) => x - y);
    public static Matrix<T> operator *(Matrix<T> a, T factor) => a.Map(x => x * factor);

    public static Matrix<T> operator *(Matrix<T> a, Matrix<T> b)
    {
        var result = new Matrix<T>(a.Rows, b.Columns);
        for (int row = 0; row < a.Rows; row++)
            for (int inner = 0; inner < a.Columns; inner++)
                for (int column = 0; column < b.Columns; column++) result[row, column] += a[row, inner] * b[inner, column];
        return result;
    }
}

interface ILayer
{
    Matrix<double> Forward(Matrix<double> input);
    Matrix<double> Backward(Matrix<double> gradient);
}

class Dense(int inputs, int outputs, Random random) : ILayer
{
    Matrix<double> weights = Matrix<double>.Create(inputs, outputs, (_, _) => (random.NextDouble() - 0.5) / 2), seen;
    public Matrix<double> Forward(Matrix<double> input) => (seen = input) * weights;

    public Matrix<double> Backward(Matrix<double> gradient)
    {
        Matrix<double> earlier = gradient * weights.Transposed();
        weights -= seen.Transposed() * gradient * 0.001;
        return earlier;
    }
}

class Rectifier : ILayer
{
    Matrix<double> seen;
    public Matrix<double> Forward(Matrix<double> input) => (seen = input).Map(x => x > 0 ? x : x / 10);
    public Matrix<double> Backward(Matrix<double> gradient) => gradient.Zip(seen, (slope, x) => x > 0 ? slope : slope / 10);
}

static class Program
{
    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        var random = new Random(9);
        ILayer[] layers = [new Dense(16, 48, random), new Rectifier(), new Dense(48, 24, random), new Rectifier(), new Dense(24, 4, random)];
        double loss = 0;
        for (int step = 0; step < rounds * 200; step++)
        {
            var input = Matrix<double>.Create(32, 16, (_, _) => random.NextDouble());
            var wanted = Matrix<double>.Create(32, 4, (row, column) => input[row, column] * input[row, column + 4]);
            var error = layers.Aggregate(input, (signal, layer) => layer.Forward(signal)) - wanted;
            Enumerable.Reverse(layers).Aggregate(error, (gradient, layer) => layer.Backward(gradient));
            loss += error.Map(x => x * x).Sum();
        }
        Console.WriteLine($"checksum {BitConverter.DoubleToInt64Bits(loss)}");
    }
}
