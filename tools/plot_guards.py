#!/usr/bin/env python3
"""Draws the time of virtual and interface calls against the probability of one class, with guards on and off."""

from __future__ import annotations

import argparse
import statistics
from pathlib import Path

from matplotlib.figure import Figure

import bench
import toolchain
from toolchain import ToolchainError

PROBABILITIES = [0, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 1]
GUARDS_ON, GUARDS_OFF, STOCK = "brisk", "brisk --off=guard", "dotnet"


def time_point(commands: dict[str, list[str]], program: list[str], runs: int) -> dict[str, float]:
    """The median milliseconds of each command, run in alternation."""
    turns = [
        {name: bench.measure([*words, *program], {}, False) for name, words in commands.items()} for _ in range(runs)
    ]
    if len({(run.status, run.output) for turn in turns for run in turn.values()}) != 1:
        raise ToolchainError(f"the outputs of {' '.join(program)} differ")
    return {name: statistics.median(turn[name].seconds for turn in turns) * 1000 for name in commands}


def main() -> None:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path, help="an .svg or .png file")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--runs", type=int, default=3, help="of each command at each point (%(default)s)")
    arguments = parser.parse_args()
    brisk = [str(toolchain.BUILD / "brisk"), "--no-cache"]
    commands = {STOCK: [str(toolchain.find_sdk().dotnet)], GUARDS_OFF: [*brisk, "--off=guard"], GUARDS_ON: brisk}

    figure = Figure(figsize=(9, 6.5), layout="constrained")
    panels = iter(figure.subplots(2, 2, sharex=True, sharey=True).flat)
    for kind in ("virtual", "interface"):
        assembly = toolchain.compile_cached(toolchain.ROOT / f"bench/dispatch/{kind}-mix.cs")
        for classes in (2, 3):
            program = [str(assembly), str(arguments.rounds), str(classes)]
            points = [time_point(commands, [*program, str(p)], arguments.runs) for p in PROBABILITIES]
            panel = next(panels)
            for name in commands:
                panel.plot(PROBABILITIES, [point[name] for point in points], marker=".", label=name)
            title = f"{kind} call, {classes} classes"
            panel.set(title=title)
            panel.grid(alpha=0.3)
            worst = max(point[GUARDS_ON] / point[GUARDS_OFF] for point in points)
            print(f"{title}: guards on take at most {worst:.2f} of the time of guards off", flush=True)
    figure.axes[0].legend()
    figure.axes[0].set_ylim(bottom=0)
    figure.supxlabel("p, the probability of the first class")
    figure.supylabel("whole process, ms")
    figure.savefig(arguments.output)
    print(f"wrote {arguments.output}")


if __name__ == "__main__":
    toolchain.run_main(main)
