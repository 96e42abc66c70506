#!/usr/bin/env python3
"""Checks formatting, clang-tidy, the layering of includes, ruff and mypy."""

from __future__ import annotations

import argparse
import functools
import hashlib
import os
import re
import subprocess
import sys
from functools import partial
from pathlib import Path

from checks import Check, run_checks
from toolchain import BUILD, CACHE, ROOT

# A layer may include itself and those after it.
LAYERS = "preload cli host inspect corelib interop engine jit code heap threads types image arch base".split()
INCLUDE = re.compile(r'^\s*#\s*include "([^"]+)"', re.MULTILINE)


def files(folders: list[str], suffixes: tuple[str, ...]) -> list[Path]:
    """The files of some kinds under some folders."""
    return sorted(path for folder in folders for path in Path(folder).rglob("*") if path.suffix in suffixes)


def complaints(*command: str | Path) -> str:
    """A tool's output if it fails, else an empty string."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    return "" if result.returncode == 0 else result.stdout + result.stderr or f"exit code {result.returncode}"


def check_layers() -> str:
    """Includes name their layer, and point down."""
    problems = []
    for path in files(["src"], (".c", ".h", ".S")):
        if path.parts[1] not in LAYERS:
            problems.append(f"{path} is in no layer")
            continue
        allowed = [*LAYERS[LAYERS.index(path.parts[1]) :], "brisk.h"]
        problems += [
            f"{path} includes {name}, which is not in its own layer or a lower one"
            for name in INCLUDE.findall(path.read_text())
            if name.split("/")[0] not in allowed
        ]
    return "\n".join(problems)


@functools.cache
def direct_includes(path: Path) -> list[Path]:
    """The project's headers that a file names."""
    folders = [path.parent, Path("src"), Path("include")]
    names = INCLUDE.findall(path.read_text())
    return [folder / name for name in names for folder in folders if (folder / name).exists()]


def check_tidy(source: Path, version: bytes) -> str:
    """Runs clang-tidy, unless it has passed this text with these headers and settings before."""
    inputs = [source]
    for path in inputs:
        inputs += [header for header in direct_includes(path) if header not in inputs]
    digest = hashlib.sha256(version)
    for path in [*inputs, Path(".clang-tidy"), Path("compile_flags.txt")]:
        digest.update(path.read_bytes())
    stamp = CACHE / "tidy" / digest.hexdigest()
    if stamp.exists():
        return ""
    problems = complaints("clang-tidy", "--quiet", source)
    if not problems:
        stamp.parent.mkdir(parents=True, exist_ok=True)
        stamp.touch()
    return "\n".join(line for line in problems.splitlines() if "error" in line and "generated" not in line) or problems


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-j", "--jobs", type=int, default=len(os.sched_getaffinity(0)))
    jobs = parser.parse_args().jobs
    os.chdir(ROOT)
    os.environ["PATH"] += os.pathsep + str(BUILD / "python-tools/bin")
    c_files = files(["src", "include", "tests", "examples"], (".c", ".h"))
    version = subprocess.run(["clang-tidy", "--version"], capture_output=True, check=True).stdout
    checks = [
        Check("clang-format", partial(complaints, "clang-format", "--dry-run", "-Werror", *c_files)),
        Check("layers", check_layers),
        Check("ruff check", partial(complaints, "ruff", "check", "--no-cache", ".")),
        Check("ruff format", partial(complaints, "ruff", "format", "--no-cache", "--check", "tools", "tests")),
        Check("mypy", partial(complaints, "mypy", f"--cache-dir={BUILD}/mypy", "tools")),
    ]
    checks += [
        Check(f"clang-tidy {path}", partial(check_tidy, path, version)) for path in c_files if path.suffix == ".c"
    ]
    return run_checks(checks, jobs, verbose=False)


if __name__ == "__main__":
    sys.exit(main())
