"""The ecosystem's checks of `brisk exec`: the SDK builds, tests, installs and benchmarks the projects of one folder."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import toolchain
from checks import Check, describe_status, run_process
from toolchain import ToolchainError

PROJECTS = toolchain.ROOT / "tests/ecosystem/projects"
TIMEOUT = 900
# A server that an earlier command left behind would do the work on whichever runtime started it.
NO_SERVERS = ["UseSharedCompilation=false", "MSBUILDDISABLENODEREUSE=1", "DOTNET_CLI_USE_MSBUILD_SERVER=0"]


class Workspace:
    """A copy of the projects, with a record of every .NET process that has run in it under brisk."""

    def __init__(self, brisk: list[str | Path], folder: Path) -> None:
        self.brisk = brisk
        self.folder = Path(shutil.copytree(PROJECTS, folder / "projects"))
        self.witnesses = Path(tempfile.mkdtemp(dir=folder))
        self.dotnet = toolchain.find_sdk().dotnet

    def run(self, *command: str | Path, on_brisk: bool = True, status: int = 0) -> str:
        """The output of a command that has to end with this status."""
        words: list[str | Path] = ["env", "-C", self.folder, f"DOTNET_ROOT={self.dotnet.resolve().parent}", *NO_SERVERS]
        if on_brisk:
            hook = toolchain.compile_cached(PROJECTS / "Witness.cs")
            words += [f"DOTNET_STARTUP_HOOKS={hook}", f"WITNESS_FOLDER={self.witnesses}", *self.brisk, "exec"]
        outcome = run_process([*words, *command], TIMEOUT)
        if outcome.status != status:
            raise ToolchainError(
                f"{command}: {describe_status(outcome.status)}\n{(outcome.stdout + outcome.stderr)[-3000:]}"
            )
        return outcome.stdout

    def require_on_brisk(self, *patterns: str) -> None:
        """Every process has run on brisk, and each pattern matches the program of one."""
        seen = sorted({path.read_text() for path in self.witnesses.iterdir()})
        expect(all(line.endswith(" brisk") for line in seen), f"some processes ran on stock: {seen}")
        for pattern in patterns:
            expect(any(re.fullmatch(f"{pattern} brisk", line) for line in seen), f"{pattern} is not among {seen}")


def expect(holds: object, problem: str) -> None:
    """Ends the check unless the condition holds."""
    if not holds:
        raise ToolchainError(problem)


def build(space: Workspace) -> None:
    """The build gives stock's bytes, and its launcher runs."""
    output = space.folder / "Adder/bin/Debug/net10.0"
    space.run(space.dotnet, "build", "Adder", on_brisk=False)
    expected = (output / "Adder.dll").read_bytes()
    for name in ("bin", "obj"):
        shutil.rmtree(space.folder / "Adder" / name)
    space.run(space.dotnet, "build", "Adder")
    expect((output / "Adder.dll").read_bytes() == expected, "the assembly differs from stock's")
    expect(space.run(output / "Adder", "40", "2") == "42\n", "the launcher gives a wrong sum")
    space.require_on_brisk("dotnet", "csc", "Adder")


def test(space: Workspace) -> None:
    """Three tests pass, and the one that fails is shown with its line."""
    report = space.run(space.dotnet, "test", "Adder.Tests", status=1)
    expect(re.search(r"Failed:\s+1, Passed:\s+3,", report) and re.search(r"Sums\.cs:line \d+", report), report[-3000:])
    space.require_on_brisk("dotnet", "testhost")


def tool(space: Workspace) -> None:
    """A tool is packed, installed and run."""
    space.run(space.dotnet, "pack", "Adder", "-o", "feed")
    space.run(space.dotnet, "tool", "install", "Adder", "--tool-path", "tools", "--source", "feed")
    expect(space.run(space.folder / "tools/adder", "1", "2", "3") == "6\n", "the tool gives a wrong sum")
    space.require_on_brisk("dotnet", "Adder")


def bundle(space: Workspace) -> None:
    """A program that is published as one file finds a package and a satellite inside it."""
    options = [
        "--self-contained",
        "false",
        "-p:PublishSingleFile=true",
        "-p:PublishAot=false",
        "--disable-build-servers",
    ]
    shutil.copy(PROJECTS.parent / "text.cs", space.folder)
    space.run(space.dotnet, "publish", "text.cs", "-o", "out", *options, on_brisk=False)
    expect(not list((space.folder / "out").rglob("*.dll")), "the assemblies were not bundled")
    expected = space.run(space.folder / "out/text", on_brisk=False)
    expect(space.run(space.folder / "out/text") == expected, "the output differs from stock's")
    space.require_on_brisk("text")


def benchmark(space: Workspace) -> None:
    """BenchmarkDotNet builds and starts a program of its own, which reports a time and the array's size."""
    space.run(space.dotnet, "build", "Adder.Benchmarks", "-c", "Release", "-o", "out", on_brisk=False)
    report = space.run(
        space.folder / "out/Adder.Benchmarks", "--filter", "*", "--job", "short", "--buildTimeout", "800"
    )
    expect(re.search(r"\| Allocate \|\s+[\d.,]+ [nuμ]s \|.*\|\s+3\.9\d KB \|", report), report[-3000:])
    space.require_on_brisk(r"Adder\.Benchmarks", r"Adder\.Benchmarks-.*")


def in_workspace(brisk: list[str | Path], check: Callable[[Workspace], None]) -> str:
    """Runs one of the checks above."""
    with tempfile.TemporaryDirectory() as folder:
        check(Workspace(brisk, Path(folder)))
    return ""


def drop_in_checks(brisk: list[str | Path]) -> list[Check]:
    """Each is named after its command."""
    return [
        Check(f"exec-{check.__name__}", partial(in_workspace, brisk, check))
        for check in (build, test, tool, bundle, benchmark)
    ]
