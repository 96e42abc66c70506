#!/usr/bin/env python3
"""Times whole processes of brisk and dotnet in alternation. A speed-up is the median of the pairs' ratios."""

from __future__ import annotations

import argparse
import fnmatch
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import toolchain

# These need NuGet or ASP.NET Core, and bench_applications.py runs them.
APPLICATIONS = toolchain.ROOT / "bench/applications"
TUNED_STOCK = {
    "DOTNET_JitGuardedDevirtualizationMaxTypeChecks": "3",
    "DOTNET_TC_CallCountingDelayMs": "0",
    "DOTNET_gcConcurrent": "0",
}
# Runs this short are noisy and cheap, so they get more pairs.
SHORT_RUN_SECONDS = 0.2
SHORT_RUN_FACTOR = 6
WARMING_RUNS = 2
HEADING = f"{'':40}{'dotnet':>10}{'brisk':>10}{'speed-up':>10}{'vs tuned':>10}{'dotnet':>9}{'brisk':>9}{'memory':>8}"


@dataclass(frozen=True)
class Run:
    """One process."""

    seconds: float
    status: int
    output: bytes


@dataclass(frozen=True)
class Result:
    """The ratios of one benchmark. Tuned stock can crash, and then has none."""

    speed_up: float
    tuned_speed_up: float | None
    memory_ratio: float


def measure(command: list[str], settings: dict[str, str], cpu_time: bool) -> Run:
    """Runs a command, with its output going to a file."""
    environment = {**os.environ, **settings}
    environment.pop("BRISK_OPTIONS", None)
    with tempfile.TemporaryFile() as output:
        start = time.perf_counter()
        child = os.posix_spawn(
            command[0], command, environment, file_actions=[(os.POSIX_SPAWN_DUP2, output.fileno(), 1)]
        )
        _, status, usage = os.wait4(child, 0)
        seconds = usage.ru_utime + usage.ru_stime if cpu_time else time.perf_counter() - start
        output.seek(0)
        return Run(seconds, status, output.read())


def peak_megabytes(command: list[str]) -> float:
    """Through GNU time, because a child of this process would inherit Python's own peak."""
    result = subprocess.run(
        ["time", "-f", "%M", *command], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False
    )
    return int(result.stderr.split()[-1]) / 1024


def median_ratio(numerators: list[Run], denominators: list[Run]) -> float | None:
    """The median over the pairs in which both runs gave the same answer."""
    ratios = [
        numerator.seconds / denominator.seconds
        for numerator, denominator in zip(numerators, denominators, strict=False)
        if (numerator.status, numerator.output) == (denominator.status, denominator.output)
    ]
    return statistics.median(ratios) if ratios else None


def needs_more_pairs(stock: list[Run], pairs: int) -> bool:
    """Whether to go on, after these runs of dotnet."""
    return not stock or len(stock) < pairs * (SHORT_RUN_FACTOR if stock[0].seconds < SHORT_RUN_SECONDS else 1)


def ratio_text(ratio: float | None) -> str:
    """A cell of the table."""
    return f"{ratio:9.2f}x" if ratio else f"{'-':>10}"


def run_benchmark(name: str, program: list[str], arguments: argparse.Namespace, cache_folder: str) -> Result | None:
    """Prints one row. The result is None if brisk's output differs from dotnet's."""
    stock_command = [str(toolchain.find_sdk().dotnet), *program]
    cache = [f"--cache={cache_folder}/cache"] if arguments.warm else ["--no-cache"]
    brisk_command = [str(arguments.brisk), *cache, *shlex.split(arguments.options), *program]
    for _ in range(WARMING_RUNS if arguments.warm else 0):
        measure(brisk_command, {}, arguments.cpu_time)

    stock: list[Run] = []
    brisk: list[Run] = []
    tuned: list[Run] = []
    while needs_more_pairs(stock, arguments.pairs):
        stock.append(measure(stock_command, {}, arguments.cpu_time))
        brisk.append(measure(brisk_command, {}, arguments.cpu_time))
        if (brisk[-1].status, brisk[-1].output) != (stock[-1].status, stock[-1].output):
            print(f"{name:40}brisk's output or exit code differs from dotnet's", flush=True)
            return None
        if not arguments.quick:
            tuned.append(measure(stock_command, TUNED_STOCK, arguments.cpu_time))

    peaks = [peak_megabytes(command) for command in (stock_command, brisk_command) if not arguments.quick]
    result = Result(median_ratio(stock, brisk) or 0, median_ratio(tuned, brisk), peaks[1] / peaks[0] if peaks else 0)
    times = "".join(f"{statistics.median(run.seconds for run in runs) * 1000:7.1f} ms" for runs in (stock, brisk))
    memory = f"{peaks[0]:6.0f} MB{peaks[1]:6.0f} MB{result.memory_ratio:8.2f}" if peaks else ""
    print(f"{name:40}{times}{ratio_text(result.speed_up)}{ratio_text(result.tuned_speed_up)}{memory}", flush=True)
    return result


def print_means(label: str, results: list[Result]) -> None:
    """The geometric means of some rows."""

    def mean(ratios: list[float | None]) -> float | None:
        known = [ratio for ratio in ratios if ratio]
        return statistics.geometric_mean(known) if known else None

    speed = ratio_text(mean([result.speed_up for result in results]))
    tuned = ratio_text(mean([result.tuned_speed_up for result in results]))
    memory = mean([result.memory_ratio for result in results])
    print(f"{label:60}{speed}{tuned}{f'{memory:26.2f}' if memory else ''}\n", flush=True)


def select(names: list[str]) -> list[Path]:
    """Names are groups, globs on GROUP/NAME, or paths of programs."""
    known = [source for source in toolchain.find_programs([toolchain.ROOT / "bench"]) if source.parent != APPLICATIONS]
    chosen = []
    for name in names or ["*"]:
        matching = [
            source
            for source in known
            if name in (source.parent.name, source.stem) or fnmatch.fnmatch(f"{source.parent.name}/{source.stem}", name)
        ]
        chosen += matching or toolchain.find_programs([Path(name)])
    return chosen


def argument_parser(description: str | None, names: str) -> argparse.ArgumentParser:
    """The options of a comparison."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("names", nargs="*", help=names)
    parser.add_argument("--rounds", type=int, help="each benchmark's first argument (its own default: 10)")
    parser.add_argument("--pairs", type=int, default=5, help="alternations (%(default)s; more for very short runs)")
    parser.add_argument("--warm", action="store_true", help="time brisk after two runs with a code cache")
    parser.add_argument("--quick", action="store_true", help="leave out tuned stock and peak memory")
    parser.add_argument("--cpu-time", action="store_true", help="compare user plus system time, on a busy machine")
    parser.add_argument("--brisk", type=Path, default=toolchain.BUILD / "brisk")
    parser.add_argument("--options", default="", help="given to brisk")
    return parser


def main() -> int:
    """The command line."""
    arguments = argument_parser(
        __doc__, "groups, benchmarks, globs on GROUP/NAME, or paths (default: all)"
    ).parse_args()

    sources = select(arguments.names)
    print(HEADING)
    groups: dict[str, list[Result]] = {}
    for source, following in zip(sources, [*sources[1:], None], strict=True):
        group = groups.setdefault(source.parent.name, [])
        with tempfile.TemporaryDirectory() as cache_folder:
            program = [str(toolchain.compile_cached(source)), *([str(arguments.rounds)] if arguments.rounds else [])]
            if result := run_benchmark(f"{source.parent.name}/{source.stem}", program, arguments, cache_folder):
                group.append(result)
        if len(group) > 1 and (following is None or following.parent != source.parent):
            print_means(f"{source.parent.name}, geometric mean", group)
    results = [result for group in groups.values() for result in group]
    if len(groups) > 1:
        print_means("all, geometric mean", results)
    return 0 if len(results) == len(sources) else 1


if __name__ == "__main__":
    toolchain.run_main(main)
