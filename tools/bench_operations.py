#!/usr/bin/env python3
"""Times the runtime's small operations beside dotnet's, with operation_probe.cs, and lists them slowest first."""

from __future__ import annotations

import argparse
import statistics
import subprocess
from pathlib import Path

import toolchain


def nanoseconds(command: list[str | Path]) -> dict[str, float]:
    """By operation."""
    output = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return {name: float(time) for name, time in (line.split("\t") for line in output.splitlines())}


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    """By operation. Where code and data lie differs between processes, and can cost an operation a nanosecond."""
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="parts of names, such as 'array:' (default: all)")
    parser.add_argument("--brisk", type=Path, default=toolchain.BUILD / "brisk")
    parser.add_argument("--pairs", type=int, default=5, help="alternating runs of each runtime")
    arguments = parser.parse_args()
    program = [toolchain.compile_cached(toolchain.ROOT / "tools/operation_probe.cs"), *arguments.names]
    commands = [[toolchain.find_sdk().dotnet, *program], [arguments.brisk, "--no-cache", *program]]
    pairs = [[nanoseconds(command) for command in commands] for _ in range(arguments.pairs)]
    stock, brisk = (medians(list(runs)) for runs in zip(*pairs, strict=True))
    if not stock:
        parser.error("no operation has such a name")
    speed_ups = {name: stock[name] / brisk[name] for name in stock}
    print(f"{'':48}{'dotnet ns':>12}{'brisk ns':>12}{'speed-up':>10}")
    for name in sorted(speed_ups, key=speed_ups.__getitem__):
        print(f"{name:48}{stock[name]:12.1f}{brisk[name]:12.1f}{speed_ups[name]:9.2f}x")
    print(f"{f'geometric mean of {len(stock)}':72}{statistics.geometric_mean(speed_ups.values()):9.2f}x")


if __name__ == "__main__":
    toolchain.run_main(main)
