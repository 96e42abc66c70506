#!/usr/bin/env python3
"""The whole test suite: unit tests, tests of the command, CoreLib through both compilers, and programs in each mode."""

from __future__ import annotations

import argparse
import os
import sys
import unittest
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import fuzz
import run_programs
import toolchain
from checks import Check, describe_status, run_checks, run_process
from run_programs import Settings
from toolchain import BUILD, ROOT

TIMEOUT = 180
HUNT_TIMEOUT = 600
PARTS = ["corelib", "unit", "command", "programs", "checked", "generated", "fuzz"]
FUZZED_PROGRAMS = [
    "core/exception-two-pass.cs",
    "core/generic-virtual-methods.cs",
    "il/flow-opcodes.il",
    "interop/classic-marshalling.cs",
    "types/method-impls.il",
]


def check_succeeds(*command: str | Path, timeout: int = TIMEOUT) -> str:
    """The end of a command's output if it fails."""
    outcome = run_process(list(command), timeout)
    if outcome.status == 0:
        return ""
    lines = [line for line in (outcome.stdout + outcome.stderr).splitlines() if not line.startswith(("[ RUN", "[    "))]
    return "\n".join([describe_status(outcome.status), *lines[-40:]])


def check_case(case: unittest.TestCase) -> str:
    """Runs one unittest method."""
    result = unittest.TestResult()
    case.run(result)
    return "\n".join(trace for _, trace in result.errors + result.failures)


def cases_in(suite: unittest.TestSuite) -> Iterator[unittest.TestCase]:
    """The leaves of a suite."""
    for member in suite:
        if isinstance(member, unittest.TestSuite):
            yield from cases_in(member)
        else:
            yield member


def checks_of(part: str) -> list[Check]:
    """The checks in one of PARTS."""
    brisk = BUILD / "brisk"
    if part == "unit":
        names = sorted(source.stem for source in (ROOT / "tests/unit").glob("test_*.c"))
        return [Check(f"unit/{name}", partial(check_succeeds, BUILD / "unit" / name)) for name in names]
    if part == "command":
        suite = unittest.defaultTestLoader.discover(str(ROOT / "tests/command"))
        return [Check(case.id(), partial(check_case, case)) for case in cases_in(suite)]
    if part == "corelib":
        corelib = toolchain.find_sdk().framework / "System.Private.CoreLib.dll"
        return [Check("CoreLib compiles in both tiers", partial(check_succeeds, brisk, "compile", corelib))]
    if part == "generated":
        hunt = [sys.executable, str(ROOT / "tools/hunt_miscompiles.py"), "--count=600", "--batch=120", "--keep-going"]
        return [Check("generated programs agree with dotnet", partial(check_succeeds, *hunt, timeout=HUNT_TIMEOUT))]
    if part == "fuzz":
        return [
            Check(
                f"damaged {target.name} of {source.name}",
                partial(target.take_turn, source, BUILD / "checked", range(target.inputs_per_turn // 5)),
            )
            for target in fuzz.targets([ROOT / "tests/programs" / name for name in FUZZED_PROGRAMS])
            for source in target.sources
        ] + [Check("the fuzzer reaches every tier", partial(fuzz.unreached_tiers, BUILD / "checked"))]
    sources = toolchain.find_programs([ROOT / "tests/programs"])
    if part == "programs":
        return run_programs.program_checks(sources, list(run_programs.MODES), Settings(brisk, ["--verify"], TIMEOUT))
    checks = run_programs.program_checks(sources, ["tiered"], Settings(BUILD / "checked/brisk", [], TIMEOUT))
    return [Check(f"{check.name} with assertions", check.run) for check in checks]


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"some of {', '.join(PARTS)} (default: all)")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("-v", "--verbose", action="store_true", help="also list what passes")
    parser.add_argument("--class-library", metavar="VERSION", help="run brisk on this runtime pack, such as 10.0.0")
    arguments = parser.parse_args()
    parts = toolchain.choose("part", arguments.parts, PARTS)
    toolchain.find_sdk()
    if arguments.class_library:
        # The dotnet command ignores this, so the oracle stays the installed one.
        os.environ["DOTNET_ROOT_X64"] = str(toolchain.install_class_library(arguments.class_library))
    checks = [check for part in parts for check in checks_of(part)]
    return run_checks(checks, arguments.jobs, arguments.verbose)


if __name__ == "__main__":
    toolchain.run_main(main)
