#!/usr/bin/env python3
"""The collector's pauses as a program sees them, and the cost of a full collection, beside dotnet's."""

from __future__ import annotations

import argparse
import json
import math
import statistics
import subprocess
from pathlib import Path

import toolchain

COLUMNS = ["pauses", "full", "median", "99th", "longest", "paused", "run", "GC.Collect", "peak"]


def print_row(label: str, cells: list[str]) -> None:
    """One line of the table."""
    print(f"{label:16}{''.join(f'{cell:>12}' for cell in cells)}", flush=True)


def measure(command: list[str]) -> list[str]:
    """Runs the probe, and gives a cell for each column."""
    figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    pauses = sorted(figures["pauses"]) or [0]
    percentile = pauses[math.ceil(len(pauses) * 0.99) - 1]
    single = [f"{pause:.1f} ms" for pause in (statistics.median(pauses), percentile, pauses[-1])]
    totals = [f"{total:.0f} ms" for total in (sum(pauses), figures["serving"], figures["collecting"])]
    return [str(len(figures["pauses"])), str(figures["full"]), *single, *totals, f"{figures['peak']} MB"]


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000, 2000, 4000], help="live heaps in MB")
    parser.add_argument("--requests", type=int, default=10, help="in millions, at each size (%(default)s)")
    parser.add_argument("--only", choices=["dotnet", "brisk"])
    arguments = parser.parse_args()

    probe = str(toolchain.compile_cached(Path(__file__).with_name("pause_probe.cs")))
    runtimes = {"dotnet": [str(toolchain.find_sdk().dotnet)], "brisk": [str(toolchain.BUILD / "brisk"), "--no-cache"]}
    print_row("", COLUMNS)
    for size in arguments.sizes:
        for name, command in runtimes.items():
            if arguments.only in (None, name):
                print_row(f"{size} MB, {name}", measure([*command, probe, str(size), str(arguments.requests)]))


if __name__ == "__main__":
    toolchain.run_main(main)
