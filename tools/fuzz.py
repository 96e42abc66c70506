#!/usr/bin/env python3
"""Damages our own test programs, their configuration files and a cache file, and reports each crash or hang."""

from __future__ import annotations

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import toolchain
from toolchain import BUILD, ROOT

PROBE = ROOT / "tests/command/programs/probe.cs"
REFLECT = ROOT / "tests/fuzz/reflect.cs"
SECONDS_PER_REFLECTION = 120
SEEDS_PER_TURN = 300
CACHE_FILES_PER_TURN = 20
# Nothing that the runtime loads is freed, and its own handlers deal with faults in managed code.
ENVIRONMENT = {"ASAN_OPTIONS": "detect_leaks=0:allow_user_segv_handler=1", "UBSAN_OPTIONS": "print_stacktrace=1"}

ASSET = {"assemblyVersion": "1.0.0.0", "fileVersion": "1.0.0.0", "localPath": "Greeter.dll"}
LIBRARY = {
    "runtime": {"lib/net10.0/Greeter.dll": ASSET, "System.Linq.dll": {}},
    "native": {"native/libgreeter.so": {}},
    "resources": {"lib/de/Greeter.resources.dll": {"locale": "de"}},
    "runtimeTargets": {"unix/Greeter.dll": {"rid": "unix", "assetType": "runtime"}},
}
CONFIGURATIONS = {
    "deps": {
        "runtimeTarget": {"name": "target"},
        "targets": {"target": {"Greeter/1.0.0": LIBRARY}},
        "libraries": {"Greeter/1.0.0": {"path": "greeter/1.0.0"}},
    },
    "runtimeconfig": {
        "runtimeOptions": {
            "rollForward": "Major",
            "frameworks": [{"name": "Microsoft.NETCore.App", "version": "10.0.0", "rollForwardOnNoCandidateFx": 1}],
            "additionalProbingPaths": ["packages"],
            "configProperties": {"System.GC.Concurrent": False, "STARTUP_HOOKS": "hook", "Size": 1},
        }
    },
}


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs to the end, with the sanitizers set up."""
    environment = {**os.environ, **ENVIRONMENT}
    return subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment, check=False)


def install(source: Path, folder: Path) -> Path:
    """A copy of the compiled program, beside which damaged files can be written."""
    assembly = toolchain.compile_cached(source)
    shutil.copytree(assembly.parent, folder, dirs_exist_ok=True)
    return folder / assembly.name


def fuzz_file(build: Path, assembly: Path, file: Path, first: int, count: int) -> str:
    """What went wrong, with the command that repeats it."""
    command = [str(part) for part in (build / "fuzz", assembly, file, first, count)]
    result = run(*command)
    return f"{result.stderr}{' '.join(command)}\n" if result.returncode != 0 else ""


def fuzz_assembly(source: Path, build: Path, folder: Path, seed: int) -> str:
    """One turn on the headers, metadata and IL of a program."""
    assembly = install(source, folder)
    return fuzz_file(build, assembly, assembly, seed, SEEDS_PER_TURN)


def fuzz_reflection(source: Path, build: Path, folder: Path, seed: int) -> str:
    """One turn on what reflection reads of a program."""
    assembly = install(source, folder)
    run(build / "fuzz", assembly, assembly, str(seed), str(SEEDS_PER_TURN), "--write").check_returncode()
    inputs = sorted(folder.glob(f"{assembly.name}.*"))
    reflect = toolchain.compile_cached(REFLECT)
    result = run("prlimit", f"--cpu={SECONDS_PER_REFLECTION}", build / "brisk", "--no-cache", reflect, *inputs)
    last = result.stdout.splitlines()[-1:]
    return f"{result.stderr[:4000]}FAILED: {reflect} {' '.join(last)}\n" if result.returncode != 0 else ""


def fuzz_configuration(kind: str, build: Path, folder: Path, seed: int) -> str:
    """One turn on a deps or runtimeconfig file."""
    assembly = install(PROBE, folder)
    for name, document in CONFIGURATIONS.items():
        assembly.with_suffix(f".{name}.json").write_text(json.dumps(document))
    return fuzz_file(build, assembly, assembly.with_suffix(f".{kind}.json"), seed, SEEDS_PER_TURN)


def damaged(contents: bytes, draw: random.Random) -> bytes:
    """Cut short, or with a run of bytes changed, most often near the start. The mark of a cache file is spared."""
    start = 8 + draw.randrange(min(len(contents) - 8, draw.choice([256, 4096, len(contents)])))
    if draw.random() < 0.1:
        return contents[:start]
    run_of_bytes = draw.choice([draw.randbytes(1), draw.randbytes(8), b"\xff" * 8, bytes(4096)])
    return contents[:start] + run_of_bytes + contents[start + len(run_of_bytes) :]


def fuzz_cache(build: Path, folder: Path, seed: int) -> str:
    """One turn on a cache file, with which a program must run as it does without."""
    cache = folder / "cache"
    command = (build / "brisk", f"--cache={cache}", install(PROBE, folder), "greet")
    expected = run(*command)
    if expected.returncode != 0:
        return expected.stderr
    contents = cache.read_bytes()
    for number in range(seed, seed + CACHE_FILES_PER_TURN):
        cache.write_bytes(damaged(contents, random.Random(number)))
        result = run(*command)
        if (result.returncode, result.stdout) != (0, expected.stdout):
            return f"{result.stderr}FAILED: seed {number} of the cache file: status {result.returncode}\n"
    return ""


Turn = Callable[[Path, Path, int], str]


def turns(sources: list[Path]) -> dict[str, Turn]:
    """Each takes a build folder, a scratch folder and a first seed."""
    result: dict[str, Turn] = {f"{kind}.json": partial(fuzz_configuration, kind) for kind in CONFIGURATIONS}
    result["cache"] = fuzz_cache
    for source in sources:
        name = f"{source.parent.name}/{source.name}"
        result |= {name: partial(fuzz_assembly, source), f"{name} in reflection": partial(fuzz_reflection, source)}
    return result


def take_turn(turn: Turn, build: Path, seed: int) -> str:
    """The scratch folder stays if it holds an input that failed."""
    folder = Path(tempfile.mkdtemp(prefix="brisk-fuzz-"))
    failure = turn(build, folder, seed)
    if not failure:
        shutil.rmtree(folder)
    return failure


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT / "tests/programs"], help="programs to start from")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=random.randrange(10**12))
    parser.add_argument("--build", type=Path, default=BUILD / "sanitized", help="the folder with `fuzz` and `brisk`")
    arguments = parser.parse_args()
    toolchain.find_sdk()
    order = list(turns(toolchain.find_programs(arguments.paths)).items())
    random.Random(arguments.seed).shuffle(order)
    deadline, taken, failures = time.monotonic() + arguments.minutes * 60, 0, 0
    while time.monotonic() < deadline:
        name, turn = order[taken % len(order)]
        if failure := take_turn(turn, arguments.build, arguments.seed + taken * SEEDS_PER_TURN):
            print(f"FAIL {name}\n{failure}", flush=True)
            failures += 1
        taken += 1
    print(f"{taken} turns of up to {SEEDS_PER_TURN} inputs from seed {arguments.seed}; {failures} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
