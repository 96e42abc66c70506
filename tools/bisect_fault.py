#!/usr/bin/env python3
"""Finds the one step of the optimizer, a method or a pass on it, that changes a program's output or exit code."""

from __future__ import annotations

import argparse
import re
import subprocess
from collections.abc import Callable
from pathlib import Path

import toolchain

EVERY_STEP = 2**32 - 1


def first_bad_step(is_good: Callable[[int], bool]) -> int:
    """Zero steps are good, and all of them are not."""
    good, bad = 0, 1
    while is_good(bad):
        good, bad = bad, min(bad * 16, EVERY_STEP)
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if is_good(middle) else (good, middle)
    return bad


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="an assembly, or a .cs or .il test program")
    parser.add_argument("arguments", nargs="*", help="for the program")
    parser.add_argument("--options", default="", help="for brisk, as in --options='--jit=optimized --stress=inline'")
    parser.add_argument("--brisk", type=Path, default=toolchain.BUILD / "brisk")
    parser.add_argument("-t", "--timeout", type=float, default=120, help="seconds for one run (%(default)s)")
    arguments = parser.parse_args()
    program = arguments.program
    assembly = toolchain.compile_cached(program) if program.suffix in toolchain.SOURCE_SUFFIXES else program

    def run(steps: int) -> tuple[tuple[int | None, bytes], bytes]:
        command = [arguments.brisk, *arguments.options.split(), f"--bisect={steps}", assembly, *arguments.arguments]
        try:
            process = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=arguments.timeout)
        except subprocess.TimeoutExpired as timeout:
            return (None, b""), timeout.stderr or b""
        return (process.returncode, process.stdout), process.stderr

    expected = run(0)[0]
    if run(EVERY_STEP)[0] == expected:
        print("the program does the same with every step of the optimizer as with none")
        return 1
    step = first_bad_step(lambda steps: run(steps)[0] == expected)
    named = re.search(rb"^brisk: (step \d+ is .*)$", run(step)[1], re.MULTILINE)
    print(named[1].decode() if named else f"there is no step {step}: the program does not run the same way each time")
    return 0 if named else 1


if __name__ == "__main__":
    toolchain.run_main(main)
