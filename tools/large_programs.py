"""Writes IL programs that are large in one way, such as in types or in the statements of one method."""

from __future__ import annotations

import tempfile
from pathlib import Path

import toolchain

OBJECT = "[System.Runtime]System.Object"
VIRTUAL = ".method public virtual instance int32"
CALLS_PER_METHOD = 100
VARIABLES = 8

# The declarations, and pieces of IL that each leave an int32.
Program = tuple[list[str], list[str]]


def declare(name: str, members: str, base: str = OBJECT, interfaces: str = "") -> str:
    """A class with a default constructor."""
    return (
        f".class public {name} extends {base} {interfaces and 'implements ' + interfaces} {{\n{members}\n"
        f".method public specialname rtspecialname instance void .ctor() {{ ldarg.0 "
        f"call instance void {base}::.ctor() ret }} }}"
    )


def interface(name: str, methods: list[str], required: str = "") -> str:
    """An interface of abstract methods."""
    members = "".join(f".method public newslot abstract virtual instance int32 {method}() {{ }}" for method in methods)
    return f".class interface public abstract {name} {required and 'implements ' + required} {{ {members} }}"


def new(name: str) -> str:
    """Leaves an instance."""
    return f"newobj instance void {name}::.ctor()"


def many_types(count: int) -> Program:
    """Each class is made, and called through one interface."""
    classes = [declare(f"C{n}", f"{VIRTUAL} F() {{ ldc.i4 {n} ret }}", interfaces="I") for n in range(count)]
    return [interface("I", ["F"]), *classes], [f"{new(f'C{n}')} callvirt instance int32 I::F()" for n in range(count)]


def many_instantiations(count: int) -> Program:
    """Each class is the argument of a list, for which stock shares one body."""
    lists = [f"class [System.Collections]System.Collections.Generic.List`1<class C{n}>" for n in range(count)]
    return [declare(f"C{n}", "") for n in range(count)], [
        f"{new(name)} dup ldnull call instance void {name}::Add(!0) call instance int32 {name}::get_Count()"
        for name in lists
    ]


def deep_hierarchy(depth: int, name: str = "C") -> Program:
    """Each level overrides one method, adds another, and is cast to the level half as deep."""
    classes = [
        declare(
            f"{name}{n}",
            f".field int32 f {VIRTUAL} F() {{ ldc.i4 {n} ret }} "
            f".method public newslot virtual instance int32 G{n}() {{ ldc.i4.1 ret }}",
            f"{name}{n - 1}" if n else OBJECT,
        )
        for n in range(depth)
    ]
    return classes, [
        f"{new(f'{name}{n}')} castclass {name}{n // 2} callvirt instance int32 {name}0::F()" for n in range(depth)
    ]


def many_hierarchies(count: int) -> Program:
    """Each is 200 deep."""
    programs = [deep_hierarchy(200, f"H{n}C") for n in range(count)]
    return [line for lines, _ in programs for line in lines], [piece for _, pieces in programs for piece in pieces]


def many_interfaces(count: int) -> Program:
    """Ten classes implement them all, by name or explicitly."""
    names = ", ".join(f"I{n}" for n in range(count))
    implicit = "\n".join(f"{VIRTUAL} F{n}() {{ ldc.i4 {n} ret }}" for n in range(count))
    explicit = "\n".join(f"{VIRTUAL} E{n}() {{ .override I{n}::F{n} ldc.i4 {n} ret }}" for n in range(count))
    classes = [declare(f"C{k}", explicit if k % 2 else implicit, interfaces=names) for k in range(10)]
    return [*(interface(f"I{n}", [f"F{n}"]) for n in range(count)), *classes], [
        f"{new(f'C{k}')} castclass I{n} callvirt instance int32 I{n}::F{n}()" for k in range(10) for n in range(count)
    ]


def many_members(count: int) -> Program:
    """One generic class, whose members are all found by name."""
    members = "\n".join(
        f".field public int32 f{n} {VIRTUAL} F{n}() {{ ldarg.0 ldfld int32 class C`1<!0>::f{n} ret }}"
        for n in range(count)
    )
    name = "class C`1<int32>"
    return [declare("C`1<T>", members)], [f"{new(name)} callvirt instance int32 {name}::F{n}()" for n in range(count)]


def many_imports(count: int) -> Program:
    """Each P/Invoke marshals a string, and is called once."""
    imports = [
        f'.method static pinvokeimpl("libc" as "atoi" cdecl) int32 F{n}(string) preservesig {{ }}' for n in range(count)
    ]
    return imports, [f'ldstr "{n}" call int32 F{n}(string)' for n in range(count)]


def statement(number: int) -> str:
    """Arithmetic, a branch, an array access or a call, on the variables of `repeated`."""
    target, source = number % VARIABLES, (number * 5 + 3) % VARIABLES
    return [
        f"ldloc {target} ldc.i4 {number | 1} mul ldloc {source} add stloc {target}",
        f"ldloc {source} ldc.i4 {1 << number % 7} and brfalse S{number} "
        f"ldloc {target} ldc.i4 {number} xor stloc {target} S{number}:",
        f"ldloc cells ldloc {source} ldc.i4 63 and ldloc {target} stelem.i4",
        f"ldloc cells ldc.i4 {number % 64} ldelem.i4 ldloc {target} add stloc {target}",
        f"ldloc {target} ldloc {source} call int32 Mix(int32, int32) stloc {target}",
    ][number % 5]


def repeated(body: str, trips: int, calls: int) -> Program:
    """A method that runs the body in a loop, with some variables and an array, and calls of that method."""
    variables = ", ".join(["int32"] * VARIABLES)
    total = " ".join(f"ldloc {n} add" for n in range(VARIABLES))
    return [
        ".method static int32 Mix(int32, int32) { ldarg.0 ldc.i4.3 shr ldarg.1 sub ret }",
        f".method static int32 Run(int32) {{ .locals init ({variables}, int32[] cells, int32 trip) "
        f"ldarg.0 stloc.3 ldc.i4 64 newarr int32 stloc cells\nTop: {body}\n"
        f"Next: ldloc trip ldc.i4.1 add dup stloc trip ldc.i4 {trips} blt Top ldc.i4.0 {total} ret }}",
    ], [f"ldc.i4 {n + 1} call int32 Run(int32)" for n in range(calls)]


def long_method(statements: int) -> Program:
    """It runs once, as generated initializers do."""
    return repeated("\n".join(statement(n) for n in range(statements)), 1, 1)


def hot_long_method(statements: int) -> Program:
    """It is called often enough to be worth optimizing."""
    return repeated("\n".join(statement(n) for n in range(statements)), 1, 5000)


def wide_switch(cases: int) -> Program:
    """An interpreter's loop, which takes each case a thousand times."""
    labels = ", ".join(f"Case{n}" for n in range(cases))
    bodies = "\n".join(f"Case{n}: {statement(n)} br Next" for n in range(cases))
    return repeated(f"ldloc trip ldc.i4.7 mul ldc.i4 {cases} rem switch ({labels}) br Next\n{bodies}", cases * 10, 100)


def source_of(program: Program) -> str:
    """Main prints the sum of the pieces."""
    declarations, pieces = program
    starts = range(0, len(pieces), CALLS_PER_METHOD)
    lines = [f".assembly extern System.{name} {{ }}" for name in ("Runtime", "Console", "Collections")]
    lines += [".assembly shape { }", *declarations]
    for start in starts:
        body = "\n".join(f"{piece} add" for piece in pieces[start : start + CALLS_PER_METHOD])
        lines.append(f".method static int32 Part{start}(int32) {{ ldarg.0\n{body} ret }}")
    lines += [".method static void Main() { .entrypoint ldc.i4.0", *(f"call int32 Part{n}(int32)" for n in starts)]
    return "\n".join([*lines, "call void [System.Console]System.Console::WriteLine(int32) ret }\n"])


def compile_program(program: Program) -> Path:
    """The assembly, in the cache of compiled programs."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "shape.il")
        source.write_text(source_of(program))
        return toolchain.compile_cached(source)
