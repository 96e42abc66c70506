"""Forms that the compiler knows by name or by shape: intrinsics, and the patterns that single passes look for.

In a form, `T` in backquotes is a value of that type and `&T` a place. # is a number type, § a vector class, ¶ a text
literal, and @ a new name.
"""

from __future__ import annotations

TEXTS = ["", "a", "Z", "ab", "aB", "abc", "ab[", "ab{", "abcd", "abcdE", "abcdefgh", "abcdefghi", "abcdefghijklmnopq"]

NUMBERS = [
    "Twice(`#`)",
    "#.CreateSaturating(`long`)",
    "#.CreateTruncating(`int`)",
    "Volatile.Read(ref `&#`)",
    "Unsafe.Add(ref `#[]`.AsSpan(0, 4)[0], `int` & 3)",
    "`#[]`[^1]",
    "`Span<#>`[1..^1][`int` & 1]",
    "((`bool` ? `#` : default(#?)) ?? `#`)",
    "(#)((`bool` ? `#` : default(#?)) + `#`).GetValueOrDefault()",
    "new Pair<#>(`#`, `#`).Swapped().First",
    "Opaque(new Pair<#>(`#`, `#`) with { Second = `#` }).Second",
    "LastOf<#>(`#`, `#`, `#`)",
    "(Vector128.Create(`#`) * Vector128.CreateScalar(`#`))[`int` & 1]",
]
INTEGERS = [
    "#.PopCount(`#`)",
    "#.LeadingZeroCount(`#`)",
    "#.TrailingZeroCount(`#`)",
    "#.RotateRight(`#`, 5)",
    "#.RotateLeft(`#`, `int`)",
    "#.Log2(`#`)",
    "#.Clamp(`#`, 3, 90)",
    "#.DivRem(`#`, (#)(`#` | 1)).Remainder",
    "BinaryPrimitives.ReverseEndianness(`#`)",
    "Interlocked.Exchange(ref `&#`, `#`)",
    "Interlocked.CompareExchange(ref `&#`, `#`, `#`)",
    "(#)Unsafe.As<#, byte>(ref `&#`)",
    "(#)MemoryMarshal.Read<uint>(MemoryMarshal.AsBytes(`Span<#>`).Slice(1))",
    "(#)Math.BigMul(`long`, `long`, out _)",
    "(#)((UInt128)`ulong` * `ulong` >> 40)",
    "(#)((nint)`#` * (nint)`int` >> 3)",
    "(#)BitConverter.DoubleToInt64Bits(`#`)",
    "(#)Unsafe.BitCast<Pair<short>, int>(new(`short`, `short`))",
]
REALS = [
    "#.FusedMultiplyAdd(`#`, `#`, `#`)",
    "#.Ceiling(`#`)",
    "#.Truncate(`#`)",
    "#.MaxMagnitude(`#`, `#`)",
    "#.CopySign(`#`, `int`)",
    "(#)BitConverter.Int32BitsToSingle(`int`)",
    "(#)(new Vector3(`float`, `float`, 2) * `float` - Vector3.One).Y",
    "(#)Opaque(new Vector2(`float`, `float`) + new Vector2(`float`)).X",
]
INTS = [
    "Interlocked.Add(ref `&int`, `int`)",
    "Interlocked.Increment(ref `&int`)",
    "Comparer<#>.Default.Compare(`#`, `#`)",
    "(`#`).CompareTo(`#`)",
    "`Span<#>`.IndexOf(`#`)",
    "`string`.Length",
    "(int)`string`[`int` & 3]",
    '(int)"0123456789abcdef"[`int` & 15]',
    "(int)((ReadOnlySpan<short>)[3, -1, 4, 1, -5, 9])[`int` & 7]",
    '(`string` switch { "a" => 1, "ab" => 2, "aB" => 3, "abc" => 4, "abcd" => 5, "Z" => 6, "" => 7, _ => 0 })',
    "(`int` switch { < 0 => 1, >= 3 and <= 40 => 2, 64 or 65 or 67 => `int`, _ => 4 })",
    "(`#[]` switch { [] => 1, [_, > 9, ..] => 2, [.., < 50] => 3, _ => 4 })",
    "(`bool` ? Late<Tag>.Limit : `int`)",
    "(IsWild ? Late<Pair<Tag>>.Total++ : `int`)",
    "Late<Tag>.Table[`int` & 7]",
    "Late<Tag>.Worker.Work(`int`)",
    "Apply(`bool` ? Same : Late<Tag>.Worker.Work, `int`)",
    "Apply((Func<int, int>)Noted + Twice, `int`)",
    "Through(`bool`, `int`)",
]
TRUTHS = [
    "(`#` is >= 5 and <= 60)",
    "(`#` is < 9 or > 70)",
    "char.IsAsciiLetterOrDigit((char)`int`)",
    "((Marks)`int`).HasFlag(Marks.Low | Marks.High)",
    "EqualityComparer<#>.Default.Equals(`#`, `#`)",
    "((object)`#`).Equals(`#`)",
    "(new Pair<#>(`#`, `#`) == new Pair<#>(`#`, `#`))",
    "((`bool` ? (object)`#` : `int`).GetType() == typeof(int))",
    "Unsafe.AreSame(ref `&#`, ref `&#`)",
    "`Span<#>`.Slice(0, 3).SequenceEqual(`Span<#>`.Slice(1, 3))",
    "(`string` == ¶)",
    "(`string` != `string`)",
    "`string`.StartsWith(¶, StringComparison.Ordinal)",
    "`string`.EndsWith(¶, StringComparison.OrdinalIgnoreCase)",
    "string.Equals(`string`, ¶, StringComparison.OrdinalIgnoreCase)",
    "(`string`.AsSpan() is ¶)",
]
STRINGS = ["Text(`int`)", "Text(`int`)", "Same(¶)", "(`string` ?? ¶)", "Text(`int`).Substring(`int` & 1)"]

# These need the program's vector type, whose element is #.
VECTORS = [
    *[f"(`§<#>` {operator} `§<#>`)" for operator in "++-*&|^"],
    *[f"§.{name}(`§<#>`, `§<#>`)" for name in ("Min", "Max", "Equals", "LessThan", "GreaterThanOrEqual", "AndNot")],
    *[f"(`§<#>` {operator})" for operator in ("<< 3", ">> 5", ">>> 1", "<< `int`", ">> `int`", "* `#`")],
    *["§.Create(`#`)", "§.Create(`#[]`, `int` & 1)"] * 3,
    "(~`§<#>`)",
    "(-`§<#>`)",
    "§.Abs(`§<#>`)",
    "§.CreateScalar(`#`)",
    "(§<#>.Indices + §.Create((#)3))",
    "§.ConditionalSelect(`§<#>`, `§<#>`, `§<#>`)",
    "§.Shuffle(`§<#>`, `§<#>` & §.Create((#)7))",
    "§.Shuffle(`§<#>`, §<#>.Indices ^ §<#>.One)",
    "`§<#>`.WithElement(1, `#`)",
    "(`§<#>`.AsInt16() + §.Create((short)77)).As<short, #>()",
    "§.Narrow(§.WidenUpper(`§<#>`.AsByte()), `§<#>`.AsUInt16()).As<byte, #>()",
]
FROM_VECTORS = [
    "(int)§.Sum(`§<#>`)",
    "(int)`§<#>`[1]",
    "(int)`§<#>`[`int` & 3]",
    "(int)`§<#>`.ExtractMostSignificantBits()",
    "(`§<#>` == `§<#>` ? 1 : 0)",
    "(§.GreaterThanAny(`§<#>`, `§<#>`) ? 1 : 0)",
]

STATEMENTS = [
    "`Span<#>`.Slice(0, 3).CopyTo(`Span<#>`);",
    "`Span<#>`.Slice(1, 4).Fill(`#`);",
    "`Span<#>`.Slice(`int` & 1, 2).Clear();",
    "Array.Copy(`#[]`, 1, `#[]`, `int` & 3, 3);",
    "Volatile.Write(ref `&#`, `#`);",
    "Unsafe.Add(ref `#[]`.AsSpan(0, 4)[3], -(`int` & 3)) = `#`;",
    "MemoryMarshal.AsBytes(`int[]`.AsSpan())[`int` & 15] ^= 1;",
    "Unsafe.As<int, ushort>(ref `&int`) += 7;",
    "(`&#`, `&#`) = new Pair<#>(`#`, `#`);",
    "Late<Tag>.Total += `int`;",
    "unsafe { fixed (#* @ = `#[]`.AsSpan(0, 4)) { @[`int` & 3] = `#`; Note(`#`); Note(@[1]); } }",
    "{ # @ = `#`; void Add@(# x) => @ += x; Add@(`#`); if (`bool`) Add@(@); Note(@); }",
    "{ object[] @ = IsWild && `bool` ? new string[2] : new object[2]; @[1] = `bool` ? (object)`#` : ¶; "
    "Note(@[1] is #); }",
    "{ var @ = new List<#> { `#`, `#` }; if (`bool`) @.Add(`#`); @[0] = `#`; Note(@[`int` & 1]); Note(@.Count); }",
]
# Each runs about as many trips as an array has elements.
LOOPS = [
    "{ var (a@, b@, c@) = (`#[]`, `#[]`, `#[]`); for (int i@ = 0, j@ = 0, k@ = 0; k@ < size; k@++) "
    "if (a@[i@] <= b@[j@]) c@[k@] = a@[i@++]; else c@[k@] = b@[j@++]; }",
    "{ var a@ = `#[]`; int low@ = 0, high@ = a@.Length - 1; while (low@ <= high@) { int m@ = (low@ + high@) >>> 1; "
    "if (a@[m@] < `#`) low@ = m@ + 1; else high@ = m@ - 1; } Note(low@); }",
    "{ var a@ = `#[]`; for (int i@ = 0, j@ = size; i@ < j@; i@++, j@--) (a@[i@], a@[j@]) = (a@[j@], a@[i@]); }",
    "{ var a@ = `#[]`; # x@ = `#`; int j@ = size; while (j@ >= 0 && a@[j@] > x@) { a@[j@ + 1] = a@[j@]; j@--; } "
    "a@[j@ + 1] = x@; }",
    "{ var (a@, b@, w@) = (`#[]`, `#[]`, size / 4); for (int r@ = 0; r@ < 4; r@++) for (int c@ = 0; c@ < w@; c@++) "
    "a@[r@ * w@ + c@] += (#)(b@[c@ * 4 + r@] * `#`); }",
    "{ var (a@, b@) = (`#[]`, `#[]`); for (int i@ = 0; i@ < size; i@++) { # s@ = 0; for (int k@ = 0; k@ < 3; k@++) "
    "s@ += (#)(a@[i@ + k@] * (#)k@); b@[i@] = s@; } }",
    "{ var (a@, b@) = (`#[]`, `#[]`); int n@ = 0; foreach (var v@ in a@) if (v@ > `#`) b@[n@++] = v@; Note(n@); }",
    "for (var @ = `#[]`.AsSpan(); @.Length >= 2; @ = @.Slice(2)) @[0] += (#)(@[1] - `#`);",
    "foreach (ref # @ in `#[]`.AsSpan()) @ += `#`;",
    "foreach (char @ in `string`) if (@ is >= 'a' and <= 'c') `&int` += @;",
    "{ Link @ = null; for (int i@ = 0; i@ < size / 4; i@++) @ = new Link(`int`, `bool` ? @ : @?.Next); "
    "for (; @ != null; @ = @.Next) Note(@.Value); }",
    "{ # @ = `#`; Note(`#[]`.Where(v => v > @).Select(v => (#)(v + @)).Aggregate(@, (s, v) => (#)(s - v))); }",
    "{ int @ = `int`; foreach (int v@ in Enumerable.Range(0, size).Select(v => v * @++).Skip(1)) Note(v@); }",
    # Costly terms, which carried values feed or gather.
    "{ var a@ = `#[]`; double s@ = `double`, x@ = `double`; for (int i@ = 0; i@ < size; i@++) "
    "{ s@ += x@ / (a@[i@] + 0.5); x@ = -x@; } Note(s@); Note(x@); }",
    "{ var (a@, b@) = (`#[]`, `#[]`); (# s@, # t@) = (`#`, `#`); for (int i@ = 0; i@ < size; i@++) "
    "{ (s@, t@) = ((#)(t@ + (#)(int)Math.Sqrt(a@[i@])), (#)(s@ * 3)); b@[i@] = s@; } Note(s@); Note(t@); }",
    "{ var a@ = `#[]`; # p@ = `#`; float m@ = `float`; for (int i@ = 0; i@ < size; i@++) "
    "{ m@ = MathF.Min(m@, MathF.Sqrt((float)a@[i@]) / (float)p@); p@ = a@[i@]; } Note(m@); Note(p@); }",
    "{ var a@ = `#[]`; long k@ = `long`, h@ = 0; double s@ = 0; for (long i@ = 0; i@ < size; i@++) "
    "{ h@ ^= i@ * k@ + 5; s@ -= (ulong)(k@ - i@) / (double)a@[i@] + (k@ + 7 * i@); } Note(s@); Note(h@); }",
    "{ var a@ = `#[]`; double e@ = `double`, m@ = `double`, s@ = 0; for (int i@ = 0; i@ < size; i@++) "
    "{ double d@ = Math.Abs(a@[i@] - 3.0); if (d@ > e@) e@ = d@; m@ = Math.Max(m@, -(double)a@[i@]); "
    "if (a@[i@] < 40) s@ += a@[i@] * 0.3; } Note(e@); Note(m@); Note(s@); }",
    # Branches that go both ways.
    "{ var (a@, b@) = (`#[]`, `#[]`); int n@ = Draw(IsWild ? 3 : 1) * -2; for (int i@ = 0; i@ < size; i@++) "
    "{ # v@ = a@[i@]; if (Draw(2) == 0) b@[n@++] = v@; a@[i@] = b@[(n@ + 2) & 7]; } Note(n@); }",
    "{ var a@ = `#[]`; int n@ = 0; for (int i@ = 0; i@ < size; i@++) "
    "if (Draw(3) == 0) { a@[n@] = a@[i@]; n@++; } Note(n@); }",
    "{ # s@ = `#`; for (int i@ = 0; i@ < size; i@++) "
    "s@ += (Draw(IsWild ? 9 : 6) - 1) switch { 0 => (#)3, 1 or 2 => (#)100, 3 => (#)0, 4 => (#)7, _ => (#)1 }; "
    "Note(s@); }",
    "{ (# s@, # t@) = (`#`, `#`); for (int i@ = 0; i@ < size; i@++) switch (Draw(IsWild ? 5 : 3)) "
    "{ case 0: s@ += t@; break; case 1: s@ -= (#)2; break; case 2: t@ = s@; break; default: Note(s@); break; "
    "} Note(s@); }",
    "{ # s@ = `#`; foreach (# v@ in `#[]`) { int d@ = Draw(12); if (d@ > 5 && (d@ & 1) == 0 || d@ % 3 == 0) s@ = v@; "
    "if (d@ < 4 || v@ > s@) s@++; } Note(s@); }",
    "{ var a@ = `#[]`; # x@ = a@[Draw(size)]; int low@ = 0, high@ = size; "
    "while (low@ <= high@) { int m@ = (low@ + high@) / 2; "
    "if (a@[m@] < x@) low@ = m@ + 1; else if (a@[m@] > x@) high@ = m@ - 1; else break; } Note(low@); }",
    # Counters of 64 bits, and hashes.
    "{ var (a@, b@) = (`#[]`, `#[]`); for (long i@ = Draw(IsWild ? 3 : 1) * -1; i@ < size; i@++) b@[i@] += a@[i@]; }",
    "unsafe { long h@ = `long`; fixed (#* a@ = `#[]`.AsSpan(0, size)) for (#* p@ = a@; p@ < a@ + size; p@++) "
    "h@ = h@ * 31 + (int)*p@; Note(h@); }",
    # Fields in loops, of objects that hold one another.
    "{ Holder<#> a@ = new(), b@ = new() { Next = a@ }, c@ = `bool` ? a@ : new(); "
    "foreach (# v@ in `#[]`) { a@.Value += v@; "
    "if (Draw(16) == 0) b@.Pass(); c@.Value++; b@.Next.Value -= c@.Value; } Note(a@.Value); Note(b@.Value); }",
    "{ Holder<#> a@ = new(), b@ = new() { Next = a@ }; try { foreach (# v@ in `#[]`) { b@.Next.Value += v@; "
    "if (Draw(4) == 0) b@.Next = Draw(2) == 0 ? a@ : new(); if (`bool`) a@.Value++; } } finally { Note(a@.Value); } }",
    # Chains of iterators, some of which throw or stop early.
    "{ int k@ = `int`; foreach (int v@ in Take(Map(Count(k@, size), v => v * k@), Draw(size + 2))) Note(v@); }",
    "{ # s@ = 0; foreach (# v@ in Map(Filter(Closing(`#[]`, size), v => v > (#)3), v => (#)(v + v))) s@ += v@; "
    "Note(s@); }",
    "for (int i@ = 0; i@ < 3; i@++) try { foreach (int v@ in Filter(Map(Count(IsWild ? -2 : 1, 5), v => 60 / v), "
    "v => v != 30)) { Note(v@); if (`bool`) break; } } catch (DivideByZeroException) { Note(i@); }",
]
