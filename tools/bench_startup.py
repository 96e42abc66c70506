#!/usr/bin/env python3
"""Times start-up: brisk cold and warm, beside dotnet and its ReadyToRun and NativeAOT builds of the same programs."""

from __future__ import annotations

import argparse
import hashlib
import http.client
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit
from xml.sax.saxutils import quoteattr

import run_ecosystem
import toolchain
from bench import WARMING_RUNS, Run, measure, median_ratio, peak_megabytes
from toolchain import ToolchainError

STARTUP = toolchain.ROOT / "bench/startup"
PRECOMPILED = {
    "ReadyToRun": ["-p:PublishReadyToRun=true", "--self-contained=false"],
    "NativeAOT": ["-p:PublishAot=true", "-p:JsonSerializerIsReflectionEnabledByDefault=true"],
}
COLUMNS = ["dotnet", *PRECOMPILED, "brisk cold", "brisk warm"]
PROJECT = """<Project Sdk="Microsoft.NET.Sdk">
  <PropertyGroup><OutputType>Exe</OutputType><TargetFramework>net10.0</TargetFramework></PropertyGroup>
  <ItemGroup><Compile Include={source} /></ItemGroup>
</Project>
"""


def time_process(command: list[str]) -> Run:
    """From starting the process to its end."""
    return measure(command, {}, cpu_time=False)


def time_first_request(command: list[str]) -> Run:
    """From starting the web server to the end of its first answer."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        address = urlsplit(server.stdout.readline().strip() if server.stdout else "")
        if address.hostname != "127.0.0.1":
            raise ToolchainError("the web server did not start")
        connection = http.client.HTTPConnection(address.hostname, address.port)
        connection.request("GET", "/squares/3")
        response = connection.getresponse()
        run = Run(time.perf_counter() - start, response.status, response.read())
        connection.close()
    return run


@dataclass
class Subject:
    """One row: what follows `dotnet` or `brisk`, and the commands of any precompiled builds."""

    name: str
    program: list[str]
    precompiled: dict[str, list[str]] = field(default_factory=dict)
    run: Callable[[list[str]], Run] = time_process


def publish(source: Path, kind: str) -> list[str] | None:
    """The command of a precompiled build, or None if its packages do not restore or it does not build."""
    sdk = toolchain.find_sdk()
    digest = hashlib.sha256(source.read_bytes() + bytes(sdk.framework)).hexdigest()[:16]
    folder = toolchain.CACHE / "published" / f"{source.stem}-{kind}-{digest}"
    result = folder / (source.stem if kind == "NativeAOT" else f"{source.stem}.dll")
    if not result.exists():
        with tempfile.TemporaryDirectory() as scratch:
            project = Path(scratch, f"{source.stem}.csproj")
            project.write_text(PROJECT.format(source=quoteattr(str(source))))
            options = ["-r", "linux-x64", "-o", str(folder), "--disable-build-servers", *PRECOMPILED[kind]]
            built = subprocess.run(
                [sdk.dotnet, "publish", project, *options], capture_output=True, text=True, check=False
            )
        if built.returncode != 0:
            reason = next((line.strip() for line in built.stdout.splitlines() if "error" in line), "")
            print(f"no {kind} build of {source.name}: {reason[:300]}", file=sys.stderr)
            return None
    return [str(result)] if kind == "NativeAOT" else [str(sdk.dotnet), str(result)]


def group_subjects(names: list[str], precompiles: bool) -> list[Subject]:
    """The programs of bench/startup."""
    kinds = list(PRECOMPILED) if precompiles else []
    subjects = []
    for source in toolchain.find_programs([STARTUP]):
        if source.stem in names:
            builds = {kind: command for kind in kinds if (command := publish(source, kind))}
            kinds = list(builds)
            subjects.append(Subject(source.stem, [str(toolchain.compile_cached(source))], builds))
    return subjects


def compiler_subject(scratch: Path) -> Subject:
    """The SDK's C# compiler, which is ReadyToRun already, on a small file."""
    sdk = toolchain.find_sdk()
    references = [f"-r:{path}" for path in sdk.references]
    source = STARTUP / "top-words.cs"
    return Subject(
        "csc", [str(sdk.compiler), "-nologo", "-noconfig", f"-out:{scratch}/out.dll", *references, str(source)]
    )


def server_subject() -> Subject:
    """An ASP.NET Core minimal API."""
    assembly = run_ecosystem.build(run_ecosystem.SOURCES / "web-api.cs")
    return Subject("first-request", [str(assembly), "serve"], run=time_first_request)


def warm_up(run: Callable[[list[str]], Run], command: list[str]) -> None:
    """Makes the earlier runs, and lets their saves end, as listing the cache does, so that they take no core later."""
    for _ in range(WARMING_RUNS):
        run(command)
        time_process([command[0], "cache", "list"])


def succeeds(command: list[str]) -> bool:
    """NativeAOT may have left out what a program reaches by reflection."""
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def print_row(name: str, cells: list[str], memory: str) -> None:
    """One line of the table."""
    print(f"{name:16}{''.join(f'{cell:>19}' for cell in cells)}{memory:>26}", flush=True)


def compare(subject: Subject, brisk: Path, rounds: int) -> dict[str, float]:
    """Prints a row. The result has each column's speed-up, and the ratio of warm brisk's peak memory to dotnet's."""
    commands = {
        "dotnet": [str(toolchain.find_sdk().dotnet), *subject.program],
        **{kind: command for kind, command in subject.precompiled.items() if succeeds(command)},
        "brisk cold": [str(brisk), "--no-cache", *subject.program],
        "brisk warm": [str(brisk), *subject.program],
    }
    warm_up(subject.run, commands["brisk warm"])
    runs: dict[str, list[Run]] = {column: [] for column in commands}
    for _ in range(rounds):
        for column, command in commands.items():
            runs[column].append(subject.run(command))
    ratios = {column: ratio for column in runs if (ratio := median_ratio(runs["dotnet"], runs[column]))}
    if "brisk cold" not in ratios or "brisk warm" not in ratios:
        raise ToolchainError(f"{subject.name}: brisk's output or exit code differs from dotnet's")

    def cell(column: str) -> str:
        if column not in ratios:
            return "fails" if column in subject.precompiled else "-"
        milliseconds = f"{statistics.median(run.seconds for run in runs[column]) * 1000:.1f} ms"
        return milliseconds if column == "dotnet" else f"{milliseconds} {ratios[column]:5.1f}x"

    memory = ""
    if subject.run is time_process:
        stock, warm = peak_megabytes(commands["dotnet"]), peak_megabytes(commands["brisk warm"])
        ratios["memory"] = warm / stock
        memory = f"{warm:.0f} of {stock:.0f} MB {warm / stock:5.2f}"
    print_row(subject.name, [cell(column) for column in COLUMNS], memory)
    return ratios


def print_means(rows: list[dict[str, float]]) -> None:
    """Of each column that every row has."""
    means = {
        column: statistics.geometric_mean(row[column] for row in rows)
        for column in [*COLUMNS[1:], "memory"]
        if all(column in row for row in rows)
    }
    cells = [f"{means[column]:.1f}x" if column in means else "" for column in COLUMNS]
    print_row("geometric mean", cells, f"{means['memory']:.2f}")


def compare_script(brisk: Path, rounds: int) -> None:
    """What running an unchanged source file costs beyond running its assembly."""
    script = [str(brisk), str(STARTUP / "hello.cs")]
    warm_up(time_process, script)
    (assembly,) = Path(os.environ["XDG_CACHE_HOME"]).glob("brisk/hello-*.script/hello.dll")
    extra = [time_process(script).seconds - time_process([str(brisk), str(assembly)]).seconds for _ in range(rounds)]
    print(f"\nbrisk hello.cs takes {statistics.median(extra) * 1000:.2f} ms longer than brisk hello.dll")


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="programs of bench/startup, csc, first-request, script (default: all)")
    parser.add_argument("--pairs", type=int, default=5, help="alternations (%(default)s; thrice that for short runs)")
    parser.add_argument("--quick", action="store_true", help="leave out the ReadyToRun and NativeAOT builds")
    parser.add_argument("--brisk", type=Path, default=toolchain.BUILD / "brisk")
    arguments = parser.parse_args()
    programs = [source.stem for source in toolchain.find_programs([STARTUP])]
    names = toolchain.choose("subject", arguments.names, [*programs, "csc", "first-request", "script"])
    brisk, pairs = arguments.brisk.resolve(), arguments.pairs
    os.environ.pop("BRISK_OPTIONS", None)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        subjects = group_subjects(names, not arguments.quick)
        print_row("", COLUMNS, "warm memory")
        rows = [compare(subject, brisk, 3 * pairs) for subject in subjects]
        if len(rows) > 1:
            print_means(rows)
        if "csc" in names:
            compare(compiler_subject(Path(scratch)), brisk, pairs)
        if "first-request" in names:
            compare(server_subject(), brisk, pairs)
        if "script" in names:
            compare_script(brisk, 3 * pairs)
    return 0


if __name__ == "__main__":
    toolchain.run_main(main)
