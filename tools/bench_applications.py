#!/usr/bin/env python3
"""Times real applications beside dotnet: the C# compiler, and the programs in bench/applications."""

from __future__ import annotations

import tempfile

import bench
import run_ecosystem
import toolchain

COMPILED_GROUPS = ("abstraction", "dispatch", "library", "loops", "memory")
COPIES = 4


def compiler_program() -> list[str]:
    """csc builds a library from several copies of the benchmarks, each in a namespace of its own."""
    folder = toolchain.CACHE / "compiler-benchmark"
    folder.mkdir(parents=True, exist_ok=True)
    sdk = toolchain.find_sdk()
    words = ["-nologo", "-deterministic", "-optimize", "-unsafe", "-warn:0", "-target:library"]
    words += [f'-out:"{folder}/copies.dll"', *(f'-reference:"{path}"' for path in sdk.references)]
    sources = toolchain.find_programs([toolchain.ROOT / "bench" / group for group in COMPILED_GROUPS])
    for number, source in enumerate(sources * COPIES):
        copy = folder / f"copy{number}.cs"
        copy.write_text(f"namespace Copy{number}\n{{\n{source.read_text()}}}\n")
        words.append(f'"{copy}"')
    (folder / "arguments.rsp").write_text("\n".join(words))
    return [str(sdk.compiler), "-noconfig", f"@{folder}/arguments.rsp"]


def program(name: str, rounds: int | None) -> list[str]:
    """The assembly of one application, and its arguments."""
    if name == "csc":
        return compiler_program()
    return [str(run_ecosystem.build(bench.APPLICATIONS / f"{name}.cs")), *([str(rounds)] if rounds else [])]


def main() -> int:
    """The command line."""
    known = ["csc", *sorted(source.stem for source in bench.APPLICATIONS.glob("*.cs"))]
    parser = bench.argument_parser(__doc__, f"some of {', '.join(known)} (default: all)")
    arguments = parser.parse_args()
    names = toolchain.choose("application", arguments.names, known)
    print(bench.HEADING)
    results = []
    for name in names:
        with tempfile.TemporaryDirectory() as cache_folder:
            results.append(bench.run_benchmark(name, program(name, arguments.rounds), arguments, cache_folder))
    return 0 if all(results) else 1


if __name__ == "__main__":
    toolchain.run_main(main)
