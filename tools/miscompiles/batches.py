"""Compiles many programs into one assembly, and runs them all in one process."""

from __future__ import annotations

import bisect
import hashlib
import json
import os
import re
import shlex
import shutil
import signal
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import toolchain
from toolchain import ToolchainError

SUPPORT = Path(__file__).with_name("support.cs")
SERVER = Path(__file__).with_name("compiler.cs")
COMPILER_SETTINGS = {"DOTNET_TieredPGO": "0", "DOTNET_gcConcurrent": "0", "DOTNET_GCgen0size": "4000000"}
# A program is endless if it uses up this much processor time alone. A busy machine is then not taken for a hang.
CPU_SECONDS = 10
ENDLESS = "endless"
# Stock's unoptimized code is the simplest oracle that it has.
ORACLE_SETTINGS = {"DOTNET_JITMinOpts": "1", "DOTNET_TieredCompilation": "0"}


@dataclass(frozen=True)
class Batch:
    """The programs that compiled, by number, and the first error of each that did not."""

    assembly: Path
    numbers: list[int]
    errors: dict[int, str]


def source_of(programs: dict[int, str]) -> str:
    """One file, whose Main runs the programs from the number in its first argument on."""
    classes = [f"static class P{number}\n{{\n{text}}}\n" for number, text in programs.items()]
    calls = "".join(f"        if (first <= {number}) P{number}.Run({number});\n" for number in programs)
    main = (
        "static class Program\n{\n    [MethodImpl(MethodImplOptions.NoOptimization)]\n"
        "    static void Main(string[] args)\n    {\n        int first = args.Length > 0 ? int.Parse(args[0]) : 0;\n"
        f"{calls}    }}\n}}\n"
    )
    return "\n".join([SUPPORT.read_text(), *classes, main])


class Compiler:
    """One process for all batches, since a cold C# compiler is many times slower than a warm one."""

    def __init__(self, folder: Path) -> None:
        sdk = toolchain.find_sdk()
        roslyn = sdk.compiler.parent
        flags = shlex.join(f"-reference:{roslyn}/Microsoft.CodeAnalysis{part}.dll" for part in ("", ".CSharp"))
        server = folder / SERVER.name
        server.write_text(f"// test: csc {flags}\n{SERVER.read_text()}")
        (folder / "batch.runtimeconfig.json").write_text(json.dumps(toolchain.RUNTIME_CONFIG))
        self.source = folder / "batch.cs"
        self.process = subprocess.Popen(
            [sdk.dotnet, toolchain.compile_cached(server), roslyn, sdk.references[0].parent],
            env={**os.environ, **COMPILER_SETTINGS},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def close(self) -> None:
        """Ends the process."""
        self.process.communicate()

    def _errors(self, text: str) -> Iterator[tuple[int, str]]:
        assert self.process.stdin and self.process.stdout
        self.source.write_text(text)
        print(self.source, file=self.process.stdin, flush=True)
        while (answer := self.process.stdout.readline()) != "\n":
            if not answer:
                raise ToolchainError("the C# compiler has stopped")
            line, _, message = answer.strip().partition(" ")
            yield int(line), message

    def compile(self, programs: dict[int, str]) -> Batch:
        """Leaves out the programs that the compiler refuses."""
        refusals: dict[int, str] = {}
        while True:
            numbers = [number for number in programs if number not in refusals]
            text = source_of({number: programs[number] for number in numbers})
            errors = list(self._errors(text))
            if not errors:
                return Batch(self.source.with_suffix(".dll"), numbers, refusals)
            starts = [line for line, words in enumerate(text.split("\n"), 1) if re.match(r"static class P\d", words)]
            for line, message in errors:
                if not starts or line < starts[0]:
                    raise ToolchainError(f"{SUPPORT}, line {line}: {message}")
                refusals.setdefault(numbers[bisect.bisect_right(starts, line) - 1], message)


def run_batch(batch: Batch, runtime: list[str], settings: dict[str, str] | None = None) -> dict[int, str]:
    """Each program's digest, or how it ended the process. A new process then goes on from the next."""
    environment = {name: value for name, value in os.environ.items() if name != "BRISK_OPTIONS"} | (settings or {})
    results: dict[int, str] = {}
    while waiting := [number for number in batch.numbers if number not in results]:
        command = ["prlimit", f"--cpu={CPU_SECONDS}", "--core=0", *runtime, str(batch.assembly), str(waiting[0])]
        process = subprocess.run(command, env=environment, capture_output=True, text=True, errors="replace")
        results.update({int(number): digest for number, digest in re.findall(r"^(\d+) (\d+)$", process.stdout, re.M)})
        stopped = next((number for number in waiting if number not in results), None)
        if stopped is not None and process.returncode != -signal.SIGKILL:
            results[stopped] = f"status {process.returncode}: {process.stderr.partition(chr(10))[0][:200]}"
        elif stopped == waiting[0]:
            results[waiting[0]] = ENDLESS
    return results


def run_oracle(batch: Batch) -> dict[int, str]:
    """What dotnet gives."""
    return run_batch(batch, [str(toolchain.find_sdk().dotnet)], ORACLE_SETTINGS)


def prepare(programs: dict[int, str], compiler: Compiler) -> tuple[Batch, dict[int, str]]:
    """Compiles the programs and runs the oracle, unless the cache has both. That is over half of a hunt's work."""
    key = hashlib.sha256(f"{toolchain.find_sdk()}{source_of(programs)}".encode()).hexdigest()[:16]
    folder = toolchain.CACHE / "generated" / key
    record = folder / "oracle.json"
    if not record.exists():
        batch = compiler.compile(programs)
        for number, error in batch.errors.items():
            print(f"seed {number} is left out, as its program is not valid C#: {error}", flush=True)
        folder.mkdir(parents=True, exist_ok=True)
        for path in (batch.assembly, batch.assembly.with_suffix(".runtimeconfig.json")):
            shutil.copy(path, folder)
        record.with_suffix(".new").write_text(json.dumps(list(run_oracle(batch).items())))
        record.with_suffix(".new").replace(record)
    expected = dict(json.loads(record.read_text()))
    return Batch(folder / "batch.dll", list(expected), {}), expected
