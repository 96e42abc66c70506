#!/usr/bin/env python3
"""What guards add to the code size and compile time of applications, alone and with the inlining that they allow."""

from __future__ import annotations

import re
import statistics
import subprocess

import bench_applications
import toolchain

RUNS = 9
VARIANTS = [["--off=guard"], ["--off=guarded-inline"], []]


def totals(options: list[str], program: list[str]) -> tuple[float, float]:
    """The bytes of code and the milliseconds of compiling in one cold run, over both tiers."""
    command = [str(toolchain.BUILD / "brisk"), "--no-cache", "--stats", *options, *program]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    size, time = (
        sum(map(float, re.findall(rf"{label} +([\d.]+)", report))) for label in ("code bytes", "compile time")
    )
    return size, time


def main() -> None:
    """The command line."""
    print(f"{'':12}{'without guards':>20}{'guards':>18}{'and inlining':>18}")
    for name in ("csc", "javascript", "markdown", "web-api"):
        program = bench_applications.program(name, None)
        turns = [[totals(options, program) for options in VARIANTS] for _ in range(RUNS)]
        size, time = (statistics.median(turn[0][part] for turn in turns) for part in (0, 1))
        changes = [
            statistics.median(turn[variant][part] / turn[0][part] - 1 for turn in turns)
            for variant in (1, 2)
            for part in (0, 1)
        ]
        print(
            f"{name:12}{size / 1e6:8.1f} MB{time:6.0f} ms{''.join(f'{change:+9.0%}' for change in changes)}", flush=True
        )


if __name__ == "__main__":
    toolchain.run_main(main)
