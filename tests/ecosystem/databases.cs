// Entity Framework Core and Dapper on one SQLite database, through its native library.
#:package Microsoft.EntityFrameworkCore.Sqlite@10.0.0
#:package Dapper@2.1.66
using Dapper;
using Microsoft.Data.Sqlite;
using Microsoft.EntityFrameworkCore;

using var connection = new SqliteConnection("Data Source=:memory:");
connection.Open();
connection.CreateFunction("shout", (string text) => text.ToUpperInvariant());
using (var blogs = new Blogs(connection))
{
    blogs.Database.EnsureCreated();
    for (int n = 0; n < 60; n++)
        blogs.Add(new Author { Name = "author " + n, Posts = Enumerable.Range(0, n % 9).Select(m => new Post { Title = $"post {n}.{m}", Score = n * m % 17, Written = new DateTime(2020, 1, 1).AddDays(n * m) }).ToList() });
    Console.WriteLine(await blogs.SaveChangesAsync());
}
using (var blogs = new Blogs(connection))
{
    var query = blogs.Authors.Where(author => author.Posts.Count > 3).Select(author => new { author.Name, Total = author.Posts.Sum(post => post.Score) })
                    .OrderByDescending(row => row.Total).ThenBy(row => row.Name).Take(3);
    Console.WriteLine(query.ToQueryString());
    Console.WriteLine(string.Join(" ", await query.ToListAsync()));
    Author first = blogs.Authors.Include(author => author.Posts).OrderBy(author => author.Id).First(author => author.Posts.Any());
    first.Posts.Clear();
    first.Name = "renamed";
    Console.WriteLine($"{blogs.SaveChanges()} {blogs.Set<Post>().Where(post => post.Score == 0).ExecuteDelete()}");
}
Console.WriteLine(connection.Query<Post>("select * from Post where Score in @scores order by Id", new { scores = new[] { 3, 5 } }).Sum(post => post.Written.DayOfYear));
Console.WriteLine(connection.QuerySingle("select shout(Name) as Name from Authors where Id = @id", new { id = 2 }).Name);
Console.WriteLine(connection.Query<(long Score, int Count)>("select Score, count(*) from Post group by Score order by Score").Last());

class Blogs(SqliteConnection connection) : DbContext
{
    public DbSet<Author> Authors { get; set; }
    protected override void OnConfiguring(DbContextOptionsBuilder options) => options.UseSqlite(connection);
}

public class Author
{
    public int Id { get; set; }
    public string Name { get; set; }
    public List<Post> Posts { get; set; }
}

public class Post
{
    public int Id { get; set; }
    public int AuthorId { get; set; }
    public string Title { get; set; }
    public int Score { get; set; }
    public DateTime Written { get; set; }
}
