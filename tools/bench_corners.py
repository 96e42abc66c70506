#!/usr/bin/env python3
"""Times unusual programs beside dotnet, cold, at a usual size and at ten times it, and prints a Markdown table."""

from __future__ import annotations

import argparse
import shlex
import shutil
import statistics
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import bench
import large_programs
import toolchain

HEADING = (
    "| Corner | Usual size | `dotnet` | brisk | Speed-up | At ten times the size | brisk's time grows | "
    "Its peak memory grows |\n|---|---|---|---|---|---|---|---|"
)


@dataclass(frozen=True)
class Corner:
    """A usual size, what that counts, and the assembly and arguments for any size."""

    size: int
    unit: str
    program: Callable[[int], list[str]]


@dataclass(frozen=True)
class Timing:
    """One corner at one size. The peak is brisk's."""

    stock_seconds: float
    seconds: float
    speed_up: float
    megabytes: float


def generated(shape: Callable[[int], large_programs.Program], size: int, unit: str) -> Corner:
    """A program that is written for each size."""
    return Corner(size, unit, lambda count: [str(large_programs.compile_program(shape(count)))])


def benchmark(name: str, size: int, unit: str = "rounds", each_round: int = 1) -> Corner:
    """A program of bench/, whose argument sets the size."""
    source = toolchain.ROOT / f"bench/{name}.cs"
    return Corner(size, unit, lambda count: [str(toolchain.compile_cached(source)), str(count // each_round)])


CORNERS = {
    "method": generated(large_programs.long_method, 50_000, "statements"),
    "hot-method": generated(large_programs.hot_long_method, 5000, "statements"),
    "switch": generated(large_programs.wide_switch, 5000, "cases"),
    "types": generated(large_programs.many_types, 20_000, "classes"),
    "instantiations": generated(large_programs.many_instantiations, 500, "lists"),
    "hierarchies": generated(large_programs.many_hierarchies, 10, "of depth 200"),
    # Ten times 200 would pass the limit of 1,000.
    "depth": generated(large_programs.deep_hierarchy, 90, "levels"),
    "interfaces": generated(large_programs.many_interfaces, 100, "on a class"),
    "members": generated(large_programs.many_members, 1000, "in a class"),
    "dynamic-methods": benchmark("reflection/dynamic-methods", 100_000, "methods", each_round=1000),
    "threads": benchmark("threads/many-threads", 1000, "threads", each_round=100),
    "locks": benchmark("threads/contended-locks", 5),
    "recursion": benchmark("threads/deep-recursion", 100_000, "calls deep", each_round=50_000),
    "queues": benchmark("corners/linked-queues", 2),
    "structs": benchmark("corners/large-structs", 5),
    "decimal": benchmark("corners/decimals", 5),
    "big-integer": benchmark("corners/big-integers", 5),
    "cultures": benchmark("corners/cultures", 5),
    "files": benchmark("threads/file-io", 2),
    "sockets": benchmark("threads/socket-io", 5),
    "native-calls": benchmark("corners/native-calls", 5),
    "imports": generated(large_programs.many_imports, 500, "P/Invokes"),
    "invoke": benchmark("reflection/invoke-members", 5),
    "activate": benchmark("reflection/activate-and-query", 5),
    "attributes": benchmark("reflection/read-attributes", 5),
    "scan": benchmark("reflection/scan-assemblies", 1000, "types", each_round=1000),
}


def time_program(program: list[str], arguments: argparse.Namespace) -> Timing | None:
    """None if a run fails or the outputs differ. Both runtimes run under GNU time, which gives the peak memory."""
    with tempfile.NamedTemporaryFile("r") as peak:
        timed = [shutil.which("time") or "time", "-f", "%M", "-o", peak.name]
        stock_command = [*timed, str(toolchain.find_sdk().dotnet), *program]
        brisk_command = [*timed, str(arguments.brisk), "--no-cache", *shlex.split(arguments.options), *program]
        stock: list[bench.Run] = []
        brisk: list[bench.Run] = []
        while bench.needs_more_pairs(stock, arguments.pairs):
            stock.append(bench.measure(stock_command, {}, False))
            brisk.append(bench.measure(brisk_command, {}, False))
            if stock[-1].status or brisk[-1].status or stock[-1].output != brisk[-1].output:
                return None
        megabytes = int(peak.read()) / 1024
    stock_seconds, seconds = (statistics.median(run.seconds for run in runs) for runs in (stock, brisk))
    return Timing(stock_seconds, seconds, bench.median_ratio(stock, brisk) or 0, megabytes)


def print_row(name: str, arguments: argparse.Namespace) -> bool:
    """Whether both sizes gave dotnet's output."""
    corner = CORNERS[name]
    usual, large = (time_program(corner.program(corner.size * factor), arguments) for factor in (1, 10))
    cells = [f"`{name}`", f"{corner.size:,} {corner.unit}"]
    if usual and large:
        cells += [f"{seconds * 1000:,.0f} ms" for seconds in (usual.stock_seconds, usual.seconds)]
        cells += [f"{timing.speed_up:.2f}x" for timing in (usual, large)]
        cells += [f"{large.seconds / usual.seconds:.1f}x", f"{usual.megabytes:,.0f} to {large.megabytes:,.0f} MB"]
    else:
        cells.append(f"a run fails or the outputs differ, at {'ten times' if usual else 'this size'}")
    print(f"| {' | '.join(cells)} |", flush=True)
    return bool(usual and large)


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"some of {', '.join(CORNERS)} (default: all)")
    parser.add_argument("--pairs", type=int, default=1, help="alternations (%(default)s; more for very short runs)")
    parser.add_argument("--paths", action="store_true", help="time nothing, and print each assembly and its arguments")
    parser.add_argument("--brisk", type=Path, default=toolchain.BUILD / "brisk")
    parser.add_argument("--options", default="", help="given to brisk")
    arguments = parser.parse_args()
    names = toolchain.choose("corner", arguments.names, CORNERS)
    if arguments.paths:
        for name in names:
            for factor in (1, 10):
                print(shlex.join(CORNERS[name].program(CORNERS[name].size * factor)), flush=True)
        return 0
    print(HEADING)
    agreed = [print_row(name, arguments) for name in names]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    toolchain.run_main(main)
