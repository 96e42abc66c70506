#!/usr/bin/env python3
"""Damages our own test programs and their configuration, PDB and cache files, and stops at the first crash or hang."""

from __future__ import annotations

import argparse
import json
import os
import random
import resource
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import toolchain
from toolchain import BUILD, ROOT

PROBE = ROOT / "tests/command/programs/probe.cs"
REFLECT = ROOT / "tests/fuzz/reflect.cs"
# Most programs have no PDB, and few attributes, so these get turns of their own.
WITH_PDB = ROOT / "tests/command/programs/shapes.cs"
WITH_ATTRIBUTES = ROOT / "tests/fuzz/attributes.cs"
WITH_LOOPS = ROOT / "tests/programs/optimizer/deoptimization.cs"
SECONDS_PER_REFLECTION = 120
# Nothing that the runtime loads is freed, and its own handlers deal with faults in managed code. A stack trace for each
# allocation, and a long quarantine, would take half of the time. The collector must find C variables on the real stack.
ENVIRONMENT = {
    "ASAN_OPTIONS": "detect_leaks=0:allow_user_segv_handler=1:malloc_context_size=0:quarantine_size_mb=4"
    ":detect_stack_use_after_return=0",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    # The class library believes the length of an array in an attribute, and gigabytes of nulls are slow to verify.
    "DOTNET_GCHeapHardLimit": "0x6000000",
}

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


# The bodies that all turns together have compiled, by kind.
COMPILED: Counter[str] = Counter()


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs to the end, with the sanitizers set up."""
    environment = {**os.environ, **ENVIRONMENT}
    return subprocess.run(command, capture_output=True, text=True, errors="replace", env=environment, check=False)


def compiled_bodies(output: str) -> Counter[str]:
    """The counts with which the fuzzer ends."""
    return Counter({kind: int(count) for kind, count in map(str.split, output.splitlines())})


def unreached_tiers(build: Path) -> str:
    """Names the kinds of bodies that a short turn never gets to compile."""
    assembly = toolchain.compile_cached(WITH_LOOPS)
    result = run(build / "fuzz", assembly, assembly, "0", "400")
    counts = compiled_bodies(result.stdout)
    return result.stderr if not counts else "".join(f"no {kind} body\n" for kind in counts if counts[kind] == 0)


def fuzz_file(suffix: str, build: Path, assembly: Path, seeds: range) -> str:
    """Damages the assembly's file of that suffix. Returns what went wrong, with the command that repeats it."""
    command = [str(part) for part in (build / "fuzz", assembly, assembly.with_suffix(suffix), seeds.start, len(seeds))]
    result = run(*command)
    COMPILED.update(compiled_bodies(result.stdout))
    return f"{result.stderr}{' '.join(command)}\n" if result.returncode != 0 else ""


def fuzz_reflection(build: Path, assembly: Path, seeds: range) -> str:
    """One turn on what reflection reads of a program."""
    written = run(build / "fuzz", assembly, assembly, str(seeds.start), str(len(seeds)), "--write")
    written.check_returncode()
    inputs = assembly.with_name("inputs.txt")
    inputs.write_text(written.stdout)
    reflect = toolchain.compile_cached(REFLECT)
    result = run("prlimit", f"--cpu={SECONDS_PER_REFLECTION}", build / "brisk", "--no-cache", reflect, inputs)
    last = "".join(result.stdout.splitlines()[-1:])
    return f"{result.stderr[:4000]}FAILED: {reflect} on the line {last}\n" if result.returncode != 0 else ""


def fuzz_configuration(kind: str, build: Path, assembly: Path, seeds: range) -> str:
    """One turn on a deps or runtimeconfig file."""
    for name, document in CONFIGURATIONS.items():
        assembly.with_suffix(f".{name}.json").write_text(json.dumps(document))
    return fuzz_file(f".{kind}.json", build, assembly, seeds)


def fuzz_cache(build: Path, assembly: Path, seeds: range) -> str:
    """One turn on a cache file, which one run writes and another starts from."""
    for _ in range(2):
        result = run(build / "brisk", f"--cache={assembly.with_suffix('.cache')}", assembly, "greet")
        if result.returncode != 0:
            return f"{result.stderr}FAILED: status {result.returncode} with a sound cache file\n"
    return fuzz_file(".cache", build, assembly, seeds)


def children_seconds() -> float:
    """The processor time of all the processes that have ended."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Target:
    """One way to damage the files of some programs, and how much of it has been done."""

    name: str
    damage: Callable[[Path, Path, range], str]
    sources: list[Path]
    share: int  # Of the time, in percent.
    inputs_per_turn: int
    inputs: int = 0
    seconds: float = 0

    def take_turn(self, source: Path, build: Path, seeds: range) -> str:
        """What went wrong, if anything. The scratch folder then stays, with the input."""
        original = toolchain.compile_cached(source)
        toolchain.compile_cached(REFLECT)
        folder = Path(tempfile.mkdtemp(prefix="brisk-fuzz-"))
        shutil.copytree(original.parent, folder, dirs_exist_ok=True)
        start = children_seconds()
        failure = self.damage(build, folder / original.name, seeds)
        self.seconds += children_seconds() - start
        self.inputs += len(seeds)
        if not failure:
            shutil.rmtree(folder)
        return failure


def targets(sources: list[Path]) -> list[Target]:
    """Every parser."""
    return [
        Target("assemblies", partial(fuzz_file, ".dll"), [*sources, WITH_ATTRIBUTES], 65, 5000),
        Target("reflection", fuzz_reflection, sources, 18, 2000),
        Target("attributes", fuzz_reflection, [WITH_ATTRIBUTES], 7, 4000),
        Target("PDB", partial(fuzz_file, ".pdb"), [WITH_PDB], 3, 5000),
        Target("deps.json", partial(fuzz_configuration, "deps"), [PROBE], 2, 5000),
        Target("runtimeconfig.json", partial(fuzz_configuration, "runtimeconfig"), [PROBE], 2, 5000),
        Target("cache", fuzz_cache, [PROBE], 3, 2000),
    ]


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT / "tests/programs"], help="programs to start from")
    parser.add_argument("--minutes", type=float, default=60, help="of processor time")
    parser.add_argument("--seed", type=int, default=random.randrange(10**12))
    parser.add_argument("--build", type=Path, default=BUILD / "sanitized", help="the folder with `fuzz` and `brisk`")
    parser.add_argument("--keep-going", action="store_true", help="go on after a failure")
    arguments = parser.parse_args()
    toolchain.find_sdk()
    sources = toolchain.find_programs(arguments.paths)
    random.Random(arguments.seed).shuffle(sources)
    every, seed, failures = targets(sources), arguments.seed, 0
    while (minutes := sum(each.seconds for each in every) / 60) < arguments.minutes:
        target = min(every, key=lambda each: each.seconds / each.share)
        source = target.sources[target.inputs // target.inputs_per_turn % len(target.sources)]
        print(f"{minutes:5.1f} min: {target.name} of {source.parent.name}/{source.name} from seed {seed}", flush=True)
        if failure := target.take_turn(source, arguments.build, range(seed, seed + target.inputs_per_turn)):
            print(failure, flush=True)
            failures += 1
            if not arguments.keep_going:
                break
        seed += target.inputs_per_turn
    for target in every:
        print(f"{target.name:20}{target.inputs:10} inputs in {target.seconds / 60:4.1f} minutes")
    print("bodies compiled:", ", ".join(f"{count} {kind}" for kind, count in COMPILED.items()))
    print(f"{failures} turns failed, from seed {arguments.seed}")
    return 1 if failures else 0


if __name__ == "__main__":
    toolchain.run_main(main)
