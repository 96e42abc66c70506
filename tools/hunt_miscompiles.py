#!/usr/bin/env python3
"""Runs seeded, generated C# programs on dotnet and on brisk in every mode, and reduces any on which they differ."""

from __future__ import annotations

import argparse
import contextlib
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import toolchain
from miscompiles import batches, reduction, tree
from miscompiles.programs import Program

MODES = {
    "baseline": "--jit=baseline",
    "tiered": "--jit=tiered",
    "optimized": "--jit=optimized",
    "early": "--stress=tier,inline,deopt",
    "profiled": "--stress=foreground,gc,registers --off=hurry",
}


@dataclass(frozen=True)
class Difference:
    """A program on which brisk, with these options, does not do what dotnet does."""

    seed: int
    options: list[str]
    expected: str
    actual: str


@dataclass(frozen=True)
class Hunt:
    """What to run programs on."""

    brisk: Path
    modes: list[str]
    compiler: batches.Compiler

    def _run(self, batch: batches.Batch, options: list[str]) -> dict[int, str]:
        return batches.run_batch(batch, [str(self.brisk), "--no-cache", *options])

    def compare(self, seeds: range) -> list[Difference]:
        """The first difference of each program. The modes take turns at --verify, which is slow."""
        programs = {seed: tree.render(Program(seed).generate(), {}) for seed in seeds}
        batch, expected = batches.prepare(programs, self.compiler)
        differences: dict[int, Difference] = {}
        for index, mode in enumerate(self.modes):
            verifies = seeds.start // len(seeds) % len(self.modes) == index
            options = [*shlex.split(MODES[mode]), *(["--verify"] if verifies else [])]
            for seed, actual in self._run(batch, options).items():
                if actual != expected[seed]:
                    differences.setdefault(seed, Difference(seed, options, expected[seed], actual))
        # An endless program is slow to reduce.
        return sorted(differences.values(), key=lambda difference: difference.actual == batches.ENDLESS)

    def reduce(self, difference: Difference) -> str:
        """A small program that still differs, as a file that tools/run_programs.py can run."""

        def judge(programs: list[str]) -> set[int]:
            batch = self.compiler.compile(dict(enumerate(programs)))
            expected, actual = batches.run_oracle(batch), self._run(batch, difference.options)
            return {index for index in batch.numbers if expected[index].isdigit() and actual[index] != expected[index]}

        program = Program(difference.seed).generate()
        if judge([tree.render(program, {})]):
            program = reduction.reduce(program, judge)
            note = "reduced"
        else:
            note = "not reduced, as it fails only after the others of its batch, or by chance"
        text = tree.indented(tree.render(program, {}))
        return f"// Seed {difference.seed}, {note}: {shlex.join(difference.options)}\n{batches.source_of({0: text})}"


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-s", "--seed", type=int, default=0, help="of the first program (%(default)s)")
    parser.add_argument("-n", "--count", type=int, default=20000, help="how many programs (%(default)s)")
    parser.add_argument("-m", "--modes", default=",".join(MODES), help="some of %(default)s")
    parser.add_argument("--batch", type=int, default=200, help="programs in one assembly (%(default)s)")
    parser.add_argument("--brisk", type=Path, default=toolchain.BUILD / "brisk")
    parser.add_argument("--output", type=Path, default=toolchain.BUILD / "miscompiles", help="for reduced programs")
    parser.add_argument("--keep-going", action="store_true", help="list every difference, and reduce none")
    arguments = parser.parse_args()
    modes = arguments.modes.split(",")
    if unknown := [mode for mode in modes if mode not in MODES]:
        parser.error(f"there is no mode {unknown[0]}; choose from {', '.join(MODES)}")
    end, differing = arguments.seed + arguments.count, 0
    with tempfile.TemporaryDirectory() as folder, contextlib.closing(batches.Compiler(Path(folder))) as compiler:
        hunt = Hunt(arguments.brisk.absolute(), modes, compiler)
        for start in range(arguments.seed, end, arguments.batch):
            seeds = range(start, min(start + arguments.batch, end))
            for difference in hunt.compare(seeds):
                differing += 1
                options = shlex.join(difference.options)
                print(f"seed {difference.seed} with {options}: {difference.actual}; dotnet: {difference.expected}")
                if not arguments.keep_going:
                    arguments.output.mkdir(parents=True, exist_ok=True)
                    path = arguments.output / f"seed-{difference.seed}.cs"
                    sys.stdout.flush()
                    path.write_text(hunt.reduce(difference))
                    print(f"reduced to {path}")
                    return 1
            print(f"{seeds.stop - arguments.seed} programs, {differing} differing", flush=True)
    return 1 if differing else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except toolchain.ToolchainError as error:
        sys.exit(str(error))
