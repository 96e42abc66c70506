"""What the test runners share: running a process, comparing its outcome with dotnet's, and counting what passes."""

from __future__ import annotations

import contextlib
import difflib
import os
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from toolchain import ToolchainError

SHOWN_LINES = 12
# When dotnet optimizes a method depends on timing, and stack traces, lifetimes and its own faults depend on that. As
# the oracle it waits for hours (the milliseconds are hexadecimal), so only loops are optimized, at fixed counts.
STEADY_STOCK = {"DOTNET_TC_CallCountingDelayMs": "FFFFFF"}


@dataclass(frozen=True)
class Outcome:
    """What a process did. The status is negative for a signal, and None after a timeout."""

    status: int | None
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Check:
    """One test: `run` returns what is wrong, or an empty string."""

    name: str
    run: Callable[[], str]


def run_process(command: list[str | Path], timeout: float, settings: dict[str, str] | None = None) -> Outcome:
    """Runs a command in an empty folder, keeping brisk out of the user's cache. A timeout kills its children too."""
    uses_cache = any(str(word).startswith("--cache=") for word in command)
    environment = {**os.environ, **(settings or {}), "BRISK_OPTIONS": "" if uses_cache else "--no-cache"}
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


def differences(expected: Outcome, actual: Outcome) -> list[str]:
    """How the exit code and standard output on brisk differ from those on dotnet."""
    problems = difference("standard output", expected.stdout, actual.stdout)
    if actual.status != expected.status:
        problems.insert(0, f"{describe_status(actual.status)}, where dotnet gives {describe_status(expected.status)}")
    return problems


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
