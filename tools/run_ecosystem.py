#!/usr/bin/env python3
"""Runs NuGet packages, the SDK's compilers and an ASP.NET Core server on brisk, and compares them with dotnet."""

from __future__ import annotations

import argparse
import hashlib
import json
import re
import shlex
import shutil
import subprocess
import tempfile
import threading
from functools import partial
from pathlib import Path

import toolchain
from checks import Check, Outcome, describe_status, differences, run_checks, run_process
from drop_in_checks import drop_in_checks
from run_programs import MODES
from toolchain import ToolchainError

Command = list[str | Path]

SOURCES = toolchain.ROOT / "tests/ecosystem"
TIMEOUT = 300
# Resident memory may grow by this factor between the first and the last third of the load.
LEVEL_MEMORY = 1.2

_build_lock = threading.Lock()


def succeed(command: Command) -> Outcome:
    """Runs a command that has to work."""
    outcome = run_process(command, TIMEOUT)
    if outcome.status != 0:
        output = (outcome.stdout + outcome.stderr)[:3000]
        raise ToolchainError(f"{describe_status(outcome.status)}\n{output}\n{shlex.join(map(str, command))}")
    return outcome


def build(source: Path) -> Path:
    """Restores and builds a file-based app, once for each version of its text."""
    folder = toolchain.CACHE / "ecosystem" / f"{source.stem}-{hashlib.sha256(source.read_bytes()).hexdigest()[:16]}"
    assembly = folder / f"{source.stem}.dll"
    with _build_lock:
        if not assembly.exists():
            # A file-based app is otherwise configured for ahead-of-time compilation, which turns Emit off.
            options = ["-c", "Release", "-p:PublishAot=false", "-p:Nullable=disable", "--disable-build-servers"]
            succeed([toolchain.find_sdk().dotnet, "build", source, "-o", folder, *options])
    return assembly


def same_behaviour(brisk: Command, arguments: Command) -> str:
    """Says how a program's output and exit code on brisk differ from those on dotnet."""
    expected = run_process([toolchain.find_sdk().dotnet, *arguments], TIMEOUT)
    if expected.status is None or expected.status < 0 or not expected.stdout:
        return f"the program does not work on dotnet: {expected.stderr[:1000]}"
    actual = run_process([*brisk, *arguments], TIMEOUT)
    problems = differences(expected, actual)
    details = [actual.stderr[:2000], shlex.join(map(str, [*brisk, *arguments]))]
    return "\n".join(problems + details) if problems else ""


def check_package(brisk: Command, source: Path) -> str:
    """One program of tests/ecosystem."""
    return same_behaviour(brisk, [build(source), *toolchain.directive_words(source, "arguments")])


def sdk_program(name: str) -> Path:
    """A file in the SDK's own folder."""
    return toolchain.find_sdk().compiler.parents[2] / name


def check_compiler(brisk: Command, compiler: str, arguments: Command) -> str:
    """The compiler must emit the same bytes on both runtimes, and its output must run on both."""
    sdk = toolchain.find_sdk()
    references = [f"-r:{path}" for path in sdk.references]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "program.dll")
        option = f"--out:{output}" if compiler.startswith("FSharp") else f"-out:{output}"
        command: Command = [sdk_program(compiler), option, *references, *arguments]
        # fsc records its working folder.
        in_folder: Command = ["env", "-C", folder]
        succeed([*in_folder, sdk.dotnet, *command])
        expected = output.read_bytes()
        output.unlink()
        succeed([*in_folder, *brisk, *command])
        if output.read_bytes() != expected:
            return "the assembly differs from the one that dotnet's run of the compiler emits"
        output.with_suffix(".runtimeconfig.json").write_text(json.dumps(toolchain.RUNTIME_CONFIG))
        shutil.copy(sdk_program("FSharp/FSharp.Core.dll"), folder)
        return same_behaviour(brisk, [output])


def resident_megabytes(process_id: int) -> float:
    """What /proc says now."""
    found = re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process_id}/status").read_text())
    if found is None:
        raise ToolchainError("the server has ended")
    return int(found[1]) / 1024


def check_load(brisk: Command, seconds: int) -> str:
    """The web server must answer wrk without an error, at level memory."""
    command: Command = [*brisk, "--no-cache", build(SOURCES / "web-api.cs"), "serve"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip() if server.stdout else ""
            if not address.startswith("http://127.0.0.1:"):
                return f"the server did not start: {address}"
            sizes = []
            for _ in range(3):
                report = succeed(
                    ["wrk", "-t1", "-c32", "--timeout", "10s", f"-d{seconds // 3}s", f"{address}/squares/20"]
                )
                if "errors" in report.stdout or "Non-2xx" in report.stdout:
                    return report.stdout
                sizes.append(resident_megabytes(server.pid))
            server.communicate(timeout=TIMEOUT)
        finally:
            server.kill()
    if sizes[-1] > sizes[0] * LEVEL_MEMORY:
        return f"resident memory grew from {sizes[0]:.0f} MB to {sizes[-1]:.0f} MB"
    return "" if server.returncode == 0 else f"the server ended with {describe_status(server.returncode)}"


def ecosystem_checks(brisk: Command, seconds: int) -> list[Check]:
    """Every check, for one way of running brisk."""
    script = SOURCES / "languages/tail-calls.fsx"
    csharp: Command = [
        "-deterministic",
        "-optimize",
        "-unsafe",
        toolchain.ROOT / "tests/programs/core/struct-passing.cs",
    ]
    basic: Command = ["-deterministic", "-nostdlib", "-vbruntime*", SOURCES / "languages/query.vb"]
    fsharp: Command = ["--deterministic", "--targetprofile:netcore", "--noframework", "--tailcalls+"]
    fsharp += [f"-r:{sdk_program('FSharp/FSharp.Core.dll')}", script]
    return [
        *[Check(source.stem, partial(check_package, brisk, source)) for source in sorted(SOURCES.glob("*.cs"))],
        Check("csc", partial(check_compiler, brisk, "Roslyn/bincore/csc.dll", csharp)),
        Check("vbc", partial(check_compiler, brisk, "Roslyn/bincore/vbc.dll", basic)),
        Check("fsc", partial(check_compiler, brisk, "FSharp/fsc.dll", fsharp)),
        Check("fsi", partial(same_behaviour, brisk, [sdk_program("FSharp/fsi.dll"), script])),
        Check("load", partial(check_load, brisk, seconds)),
        *drop_in_checks(brisk),
    ]


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the checks to run; all by default")
    parser.add_argument("-m", "--mode", choices=[mode for mode, options in MODES.items() if options], default="tiered")
    parser.add_argument("--seconds", type=int, default=60, help="of load on the web server (%(default)s)")
    parser.add_argument("--brisk", type=Path, default=toolchain.BUILD / "brisk")
    arguments = parser.parse_args()
    checks = ecosystem_checks([arguments.brisk.resolve(), *MODES[arguments.mode]], arguments.seconds)
    names = toolchain.choose("check", arguments.names, (check.name for check in checks))
    return run_checks([check for check in checks if check.name in names], jobs=1, verbose=True)


if __name__ == "__main__":
    toolchain.run_main(main)
