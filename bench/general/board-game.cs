// Plays Connect Four against itself with alpha-beta search, through an interface that any two-player game could have.
using System;
using System.Collections.Generic;

interface IGame<TMove>
{
    bool IsOver { get; }
    IEnumerable<TMove> Moves();
    void Play(TMove move);
    void Undo();
    int Evaluate();
}

enum Piece : byte { None, Red, Yellow }

class ConnectFour : IGame<int>
{
    const int Width = 7, Height = 6;
    static readonly (int X, int Y)[] Lines = [(1, 0), (0, 1), (1, 1), (1, -1)];
    readonly Piece[][] columns = new Piece[Width][];
    readonly int[] heights = new int[Width];
    readonly Stack<(int Column, int Score, bool Won)> played = new();
    int score;
    bool won;

    public ConnectFour()
    {
        for (int x = 0; x < Width; x++) columns[x] = new Piece[Height];
    }

    Piece Turn => played.Count % 2 == 0 ? Piece.Red : Piece.Yellow;
    Piece this[int x, int y] => x >= 0 && x < Width && y >= 0 && y < Height ? columns[x][y] : Piece.None;
    public bool IsOver => won || played.Count == Width * Height;
    public int Evaluate() => won ? -100_000 + played.Count : Turn == Piece.Red ? score : -score;

    public IEnumerable<int> Moves()
    {
        var moves = new List<int>();
        for (int step = 0; step < Width; step++)
        {
            int column = Width / 2 + (step % 2 == 0 ? step / 2 : -(step + 1) / 2);
            if (heights[column] < Height) moves.Add(column);
        }
        return moves;
    }

    int Run(int x, int y, int dx, int dy, Piece piece)
    {
        int length = 0;
        while (this[x += dx, y += dy] == piece) length++;
        return length;
    }

    public void Play(int column)
    {
        Piece piece = Turn;
        played.Push((column, score, won));
        int row = heights[column]++;
        columns[column][row] = piece;
        foreach (var (dx, dy) in Lines)
        {
            int length = 1 + Run(column, row, dx, dy, piece) + Run(column, row, -dx, -dy, piece);
            won |= length >= 4;
            score += (piece == Piece.Red ? 1 : -1) * length * length;
        }
    }

    public void Undo()
    {
        (int column, score, won) = played.Pop();
        columns[column][--heights[column]] = Piece.None;
    }
}

static class Program
{
    static (int Score, TMove Move) Best<TMove>(IGame<TMove> game, int depth, int alpha, int beta)
    {
        if (depth == 0 || game.IsOver) return (game.Evaluate(), default);
        (int Score, TMove Move) best = (int.MinValue, default);
        foreach (TMove move in game.Moves())
        {
            game.Play(move);
            int score = -Best(game, depth - 1, -beta, -Math.Max(alpha, best.Score)).Score;
            game.Undo();
            if (score > best.Score) best = (score, move);
            if (score >= beta) break;
        }
        return best;
    }

    static void Main(string[] args)
    {
        int rounds = args.Length > 0 ? int.Parse(args[0]) : 10;
        long checksum = 0;
        for (int round = 0; round < rounds; round++)
        {
            var game = new ConnectFour();
            game.Play(round % 7);
            while (!game.IsOver)
            {
                var (score, move) = Best(game, 8, -1_000_000, 1_000_000);
                game.Play(move);
                checksum = checksum * 31 + score + move;
            }
        }
        Console.WriteLine($"checksum {checksum}");
    }
}
