#!/usr/bin/env python3
"""Shows that the generated programs catch miscompiles: builds brisk with one bug at a time, and hunts for it."""

from __future__ import annotations

import argparse
import contextlib
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from hunt_miscompiles import Hunt
from miscompiles.batches import Compiler
from toolchain import BUILD, ROOT

BATCH = 200
MOST_PROGRAMS = 2000


@dataclass(frozen=True)
class Bug:
    """One replacement in one file."""

    name: str
    effect: str
    path: str
    right: str
    wrong: str


BUGS = [
    Bug(
        "ranges",
        "range analysis forgets that a sum can wrap",
        "src/jit/opt/ranges.c",
        "return unless_wrapped(type, (Wide)left.low + right.low, (Wide)left.high + right.high);",
        "return unless_wrapped(type, (Wide)left.low + right.low,"
        " MINIMUM((Wide)left.high + right.high, (Wide)full_range(type).high));",
    ),
    Bug(
        "loads",
        "a store to a field, element or static is taken to miss whatever a `ref` points at",
        "src/jit/opt/location.c",
        "written->alias != ALIAS_UNKNOWN && read->alias != ALIAS_UNKNOWN",
        "written->alias != ALIAS_UNKNOWN",
    ),
    Bug(
        "version",
        "the test before a loop leaves out its last iteration",
        "src/jit/opt/hoist.c",
        "build_binary(&builder, OP_MULTIPLY, count, stride)",
        "build_binary(&builder, OP_MULTIPLY, build_with_constant(&builder, OP_ADD, count, -1), stride)",
    ),
    Bug(
        "vectorize",
        "the overlap test lets through arrays that are a few elements apart",
        "src/jit/opt/vectorize.c",
        "build_integer(tests, SCALAR_I64, window - 1)",
        "build_integer(tests, SCALAR_I64, window / 8 - 1)",
    ),
    Bug(
        "promote",
        "a handler misses the stores in a try region nested within its own",
        "src/jit/opt/promote_locals.c",
        "set_has(promotion, handler->reloaded, slice))",
        "set_has(promotion, handler->reloaded, slice) && region == block->region)",
    ),
    Bug(
        "allocate",
        "a value that only a handler uses shares its frame slot",
        "src/jit/codegen/allocate_slots.c",
        "lifetime->is_parked || ",
        "",
    ),
]


def build_with(bug: Bug) -> Path:
    """Links brisk with a changed copy of one file."""
    text = (ROOT / bug.path).read_text()
    if text.count(bug.right) != 1:
        sys.exit(f"{bug.path} no longer has exactly one `{bug.right}`; update the bug `{bug.name}`")
    folder = BUILD / "planted"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "bug.c").write_text(text.replace(bug.right, bug.wrong))
    subprocess.run(["make", "-s", "build/planted/brisk", f"REPLACED={bug.path}"], cwd=ROOT, check=True)
    return folder / "brisk"


def is_caught(bug: Bug, compiler: Compiler, reduces: bool) -> bool:
    """Hunts, and says how long it took."""
    hunt = Hunt(build_with(bug), ["optimized", "profiled"], compiler)
    for start in range(0, MOST_PROGRAMS, BATCH):
        if differences := hunt.compare(range(start, start + BATCH)):
            print(f"{bug.name}: caught by {len(differences)} of the first {start + BATCH} programs ({bug.effect})")
            if reduces:
                (BUILD / f"planted/{bug.name}.cs").write_text(hunt.reduce(differences[0]))
            return True
    print(f"{bug.name}: MISSED by {MOST_PROGRAMS} programs ({bug.effect})")
    return False


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(bug.name for bug in BUGS)} (default: all)")
    parser.add_argument("--reduce", action="store_true", help="leave a reduced program in build/planted/NAME.cs")
    arguments = parser.parse_args()
    bugs = [bug for bug in BUGS if bug.name in arguments.names or not arguments.names]
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(Compiler(Path(folder))) as compiler:
        caught = [is_caught(bug, compiler, arguments.reduce) for bug in bugs]
    return 0 if caught and all(caught) else 1


if __name__ == "__main__":
    sys.exit(main())
