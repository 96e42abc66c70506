#!/usr/bin/env python3
"""Runs C# and IL programs on brisk, in each mode, and compares standard output and exit code with dotnet's."""

from __future__ import annotations

import argparse
import contextlib
import difflib
import fnmatch
import json
import os
import re
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import toolchain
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
DECISION = re.compile(r"^\s*// explain (.+?) (has|lacks): (.+?)\s*$", re.MULTILINE)
EXPLAIN_HEADING = re.compile(r"^== (.+?)(?: \(.*\))?$", re.MULTILINE)
# Advice, observed classes and lines of source, which are not decisions.
EXPLAIN_ASIDE = re.compile(r"^ +(hint: |IL_\w+  seen: |\S+:\d+  ).*\n", re.MULTILINE)
SHOWN_LINES = 12


@dataclass(frozen=True)
class Outcome:
    """What a process did. The status is negative for a signal, and None after a timeout."""

    status: int | None
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Settings:
    """What to run programs on."""

    brisk: Path
    options: list[str]
    timeout: float


@dataclass(frozen=True)
class Check:
    """One test: `run` returns what is wrong, or an empty string."""

    name: str
    run: Callable[[], str]


def run_process(command: list[str | Path], timeout: float) -> Outcome:
    """Runs a command in an empty folder, keeping brisk out of the user's cache. A timeout kills its children too."""
    uses_cache = any(str(word).startswith("--cache=") for word in command)
    environment = {**os.environ, "BRISK_OPTIONS": "" if uses_cache else "--no-cache"}
    with tempfile.TemporaryDirectory() as folder:
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                stdout, stderr = process.communicate(timeout=timeout)
                status: int | None = process.returncode
            except subprocess.TimeoutExpired:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                stdout, stderr = process.communicate()
                status = None
        return Outcome(status, stdout.decode(errors="backslashreplace"), stderr.decode(errors="backslashreplace"))


def invocation(source: Path) -> list[str | Path]:
    """The compiled program and its arguments."""
    return [toolchain.compile_cached(source), *toolchain.directive_words(source, "arguments")]


def stock_outcome(source: Path, timeout: float) -> Outcome:
    """What dotnet does, remembered beside the compiled program."""
    record = toolchain.compile_cached(source).with_suffix(".stock.json")
    if record.exists():
        return Outcome(**json.loads(record.read_text()))
    outcome = run_process([toolchain.find_sdk().dotnet, *invocation(source)], timeout)
    if outcome.status is None:
        raise ToolchainError(f"dotnet did not finish within {timeout:g} s")
    with tempfile.NamedTemporaryFile("w", dir=record.parent, delete=False) as scratch:
        json.dump(asdict(outcome), scratch)
    os.replace(scratch.name, record)
    return outcome


def describe_status(status: int | None) -> str:
    """An exit status in words."""
    if status is None:
        return "a timeout"
    return signal.Signals(-status).name if status < 0 else f"exit code {status}"


def difference(stream: str, expected: str, actual: str) -> list[str]:
    """The first lines in which two outputs differ."""
    if expected == actual:
        return []
    lines = difflib.unified_diff(expected.split("\n"), actual.split("\n"), n=0, lineterm="")
    return [f"{stream} differs (- dotnet, + brisk):", *[line[:300] for line in list(lines)[2 : 2 + SHOWN_LINES]]]


def compare(source: Path, options: list[str], settings: Settings) -> str:
    """Runs brisk once, and says how it differs from dotnet."""
    expected = stock_outcome(source, settings.timeout)
    command: list[str | Path] = [settings.brisk, *settings.options, *options, *invocation(source)]
    actual = run_process(command, settings.timeout)
    problems = difference("standard output", expected.stdout, actual.stdout)
    if toolchain.directives(source, "compare-stderr"):
        problems += difference("standard error", expected.stderr, actual.stderr)
    if actual.status != expected.status:
        problems.insert(0, f"{describe_status(actual.status)}, where dotnet gives {describe_status(expected.status)}")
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


def run_checks(checks: Iterable[Check], jobs: int, verbose: bool) -> int:
    """Runs checks in parallel, prints the failures and the totals, and returns an exit code."""

    def passes(check: Check) -> bool:
        start = time.monotonic()
        try:
            problem = check.run()
        except (ToolchainError, OSError) as error:
            problem = str(error) or repr(error)
        if problem or verbose:
            details = "".join(f"\n    {line}" for line in problem.splitlines())
            heading = f"{'FAIL' if problem else 'pass'} {check.name} {time.monotonic() - start:.1f} s"
            print(f"{heading}{details}\n", end="", flush=True)
        return not problem

    # Many tests abort on purpose.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with ThreadPoolExecutor(jobs) as pool:
        results = list(pool.map(passes, checks))
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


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
    modes = arguments.modes.split(",")
    if unknown := [mode for mode in modes if mode not in MODES]:
        parser.error(f"there is no mode {unknown[0]}; choose from {', '.join(MODES)}")
    try:
        sources = toolchain.find_programs(arguments.paths)
    except ToolchainError as error:
        parser.error(str(error))
    settings = Settings(arguments.brisk.resolve(), shlex.split(arguments.options), arguments.timeout)
    return run_checks(program_checks(sources, modes, settings) * arguments.repeat, arguments.jobs, arguments.verbose)


if __name__ == "__main__":
    sys.exit(main())
