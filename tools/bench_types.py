#!/usr/bin/env python3
"""Times the type system beside dotnet on generated programs, at a usual size and at ten times that."""

from __future__ import annotations

import argparse
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path

import bench
import toolchain

OBJECT = "[System.Runtime]System.Object"
VIRTUAL = ".method public virtual instance int32"
CALLS_PER_METHOD = 100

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


def deep_hierarchy(depth: int) -> Program:
    """Each level overrides one method, adds another, and is cast to the level half as deep."""
    classes = [
        declare(
            f"C{n}",
            f".field int32 f {VIRTUAL} F() {{ ldc.i4 {n} ret }} "
            f".method public newslot virtual instance int32 G{n}() {{ ldc.i4.1 ret }}",
            f"C{n - 1}" if n else OBJECT,
        )
        for n in range(depth)
    ]
    return classes, [f"{new(f'C{n}')} castclass C{n // 2} callvirt instance int32 C0::F()" for n in range(depth)]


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


SHAPES: dict[str, tuple[Callable[[int], Program], int]] = {
    "types": (many_types, 2000),
    "instantiations": (many_instantiations, 500),
    "depth": (deep_hierarchy, 90),
    "interfaces": (many_interfaces, 100),
    "members": (many_members, 1000),
    "imports": (many_imports, 500),
}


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


def compile_shape(name: str, size: int) -> Path:
    """The assembly, in the cache of compiled programs."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "shape.il")
        source.write_text(source_of(SHAPES[name][0](size)))
        return toolchain.compile_cached(source)


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=list(SHAPES), help=f"some of {', '.join(SHAPES)}")
    parser.add_argument("--pairs", type=int, default=3)
    arguments = parser.parse_args()
    runtimes = [[str(toolchain.find_sdk().dotnet)], [str(toolchain.BUILD / "brisk"), "--no-cache"]]
    print(f"{'shape':16}{'size':>8}{'dotnet ms':>11}{'brisk ms':>10}{'speed-up':>10}")
    for name in arguments.shapes:
        for size in (SHAPES[name][1], SHAPES[name][1] * 10):
            assembly = str(compile_shape(name, size))
            pairs = [
                [bench.measure([*runtime, assembly], {}, False) for runtime in runtimes] for _ in range(arguments.pairs)
            ]
            if pairs:
                stock, ours = (list(runs) for runs in zip(*pairs, strict=True))
                times = [statistics.median(run.seconds for run in runs) * 1000 for runs in (stock, ours)]
                ratio = bench.ratio_text(bench.median_ratio(stock, ours))
                print(f"{name:16}{size:8}{times[0]:11.0f}{times[1]:10.0f}{ratio}")


if __name__ == "__main__":
    main()
