#!/usr/bin/env python3
"""Runs C# and IL programs on brisk, in each mode, and compares standard output and exit code with dotnet's."""

from __future__ import annotations

import argparse
import fnmatch
import json
import os
import re
import shlex
import tempfile
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import toolchain
from checks import (
    SHOWN_LINES,
    STEADY_STOCK,
    Check,
    Outcome,
    describe_status,
    difference,
    differences,
    run_checks,
    run_process,
)
from toolchain import ToolchainError

# The last two add to these options: `cache` runs thrice on one cache file, and `explain` checks recorded decisions.
MODES = {
    "tiered": ["--jit=tiered"],
    "baseline": ["--jit=baseline"],
    "optimized": ["--jit=optimized"],
    "stress-gc": ["--stress=gc"],
    "stress-tier": ["--stress=tier"],
    "stress-deopt": ["--stress=deopt"],
    "stress-deopt-gc": ["--stress=deopt,gc"],
    "cache": [],
    "explain": [],
}
# A stale word on a stack can point at a later object by chance. A leak shows in every run.
RETRIES_FOR_STALE_WORDS = 2
DECISION = re.compile(r"^\s*// explain (.+?) (has|lacks): (.+?)\s*$", re.MULTILINE)
EXPLAIN_HEADING = re.compile(r"^== (.+?)(?: \(.*\))?$", re.MULTILINE)
# Advice, observed classes and lines of source, which are not decisions.
EXPLAIN_ASIDE = re.compile(r"^ +(hint: |IL_\w+  seen: |\S+:\d+  ).*\n", re.MULTILINE)


@dataclass(frozen=True)
class Settings:
    """What to run programs on."""

    brisk: Path
    options: list[str]
    timeout: float


def invocation(source: Path) -> list[str | Path]:
    """The compiled program and its arguments."""
    return [toolchain.compile_cached(source), *toolchain.directive_words(source, "arguments")]


def stock_outcome(source: Path, timeout: float) -> Outcome:
    """What dotnet does, remembered beside the compiled program."""
    record = toolchain.compile_cached(source).with_suffix(".stock.json")
    if record.exists():
        return Outcome(**json.loads(record.read_text()))
    outcome = run_process([toolchain.find_sdk().dotnet, *invocation(source)], timeout, STEADY_STOCK)
    if outcome.status is None:
        raise ToolchainError(f"dotnet did not finish within {timeout:g} s")
    with tempfile.NamedTemporaryFile("w", dir=record.parent, delete=False) as scratch:
        json.dump(asdict(outcome), scratch)
    os.replace(scratch.name, record)
    return outcome


def compare(source: Path, options: list[str], settings: Settings) -> str:
    """Runs brisk once, and says how it differs from dotnet."""
    expected = stock_outcome(source, settings.timeout)
    options = [*settings.options, *options, *toolchain.directive_words(source, "options")]
    command: list[str | Path] = [settings.brisk, *options, *invocation(source)]
    actual = run_process(command, settings.timeout)
    for _ in range(RETRIES_FOR_STALE_WORDS if toolchain.directives(source, "expects-deaths") else 0):
        if actual.status == expected.status and actual.stdout != expected.stdout:
            actual = run_process(command, settings.timeout)
    problems = differences(expected, actual)
    if toolchain.directives(source, "compare-stderr"):
        problems += difference("standard error", expected.stderr, actual.stderr)
    if not problems:
        return ""
    errors = [f"stderr: {line[:300]}" for line in actual.stderr.splitlines()[:SHOWN_LINES]]
    return "\n".join([*problems, *errors, shlex.join(map(str, command))])


def compare_from_cache(source: Path, settings: Settings) -> str:
    """The run that writes a cache file, one that maps it and adds to it, and one that maps that must all match."""
    with tempfile.TemporaryDirectory() as folder:
        for run in ("first", "second", "third"):
            if problem := compare(source, [f"--cache={folder}/cache"], settings):
                return f"in the {run} run: {problem}"
            if not Path(folder, "cache").exists() and stock_outcome(source, settings.timeout).status == 0:
                if not toolchain.directives(source, "unsaved"):
                    return "no cache file was written"
    return ""


def decisions_of(source: Path) -> list[tuple[str, str, str]]:
    """The (method, has or lacks, regular expression) of each `// explain` comment."""
    return DECISION.findall(source.read_text(encoding="utf-8-sig"))


def check_decisions(source: Path, settings: Settings) -> str:
    """Holds the report of `brisk explain` against the program's `// explain` comments."""
    assembly, *arguments = invocation(source)
    options = [*settings.options, *toolchain.directive_words(source, "explain-options")]
    command: list[str | Path] = [settings.brisk, "explain", "--all", *options, assembly, "--", *arguments]
    outcome = run_process(command, settings.timeout)
    problems = []
    if outcome.status != stock_outcome(source, settings.timeout).status:
        problems.append(f"{describe_status(outcome.status)}: {outcome.stderr[:1000]}")
    parts = EXPLAIN_HEADING.split(EXPLAIN_ASIDE.sub("", outcome.stdout))
    sections = list(zip(parts[1::2], parts[2::2], strict=True))
    for method, verb, pattern in decisions_of(source):
        bodies = [body for name, body in sections if name == method or fnmatch.fnmatchcase(name, method)]
        found = [line for body in bodies for line in body.splitlines() if re.search(pattern, line)]
        if not bodies:
            problems.append(f"{method} was never optimized")
        elif verb == "has" and not found:
            problems.append(f"{method} has no decision like /{pattern}/")
        elif verb == "lacks" and found:
            problems.append(f"{method} has a decision like /{pattern}/: {found[0].strip()}")
    return "\n".join([*problems, shlex.join(map(str, command))]) if problems else ""


def program_checks(sources: list[Path], modes: list[str], settings: Settings) -> list[Check]:
    """One check for each program and mode, by mode, so that no two threads compile one program at the start."""
    checks = []
    for mode in modes:
        for source in sources:
            if mode in toolchain.directive_words(source, "skip") or (mode == "explain" and not decisions_of(source)):
                continue
            run = {
                "cache": partial(compare_from_cache, source, settings),
                "explain": partial(check_decisions, source, settings),
            }.get(mode, partial(compare, source, MODES[mode], settings))
            checks.append(Check(f"{source.parent.name}/{source.name} [{mode}]", run))
    return checks


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="folders, .cs files or .il files")
    parser.add_argument("-m", "--modes", default=",".join(MODES), help="some of %(default)s")
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("-t", "--timeout", type=float, default=120, help="seconds for one run (%(default)s)")
    parser.add_argument("-n", "--repeat", type=int, default=1, help="how often to run each")
    parser.add_argument("-v", "--verbose", action="store_true", help="also list what passes")
    parser.add_argument("--brisk", type=Path, default=toolchain.BUILD / "brisk")
    parser.add_argument("--options", default="--verify", help="given to every run of brisk (%(default)s)")
    arguments = parser.parse_args()
    modes = toolchain.choose("mode", arguments.modes.split(","), MODES)
    sources = toolchain.find_programs(arguments.paths)
    settings = Settings(arguments.brisk.resolve(), shlex.split(arguments.options), arguments.timeout)
    return run_checks(program_checks(sources, modes, settings) * arguments.repeat, arguments.jobs, arguments.verbose)


if __name__ == "__main__":
    toolchain.run_main(main)
