#!/usr/bin/env python3
"""Times one C host on libbrisk and on hostfxr, in alternation. A ratio is the median over the pairs."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import time
from pathlib import Path

import toolchain
from toolchain import BUILD, ROOT, ToolchainError

SOURCES = ROOT / "tools/embedding"
STARTS = {"first": "first call", "plug-in": "first call, in a context of its own"}
# Each kind of call on brisk, with the one on stock that does the same job.
CALLS = {
    "into-managed": ("into-managed", "C to C#, [UnmanagedCallersOnly]"),
    "ordinary-method": ("into-managed", "C to C#, ordinary method"),
    "into-c": ("into-c", "C# to C, function pointer"),
    "internal-call": ("into-c", "C# to C, internal call"),
    "invoke": ("", "C to C#, brisk_invoke"),
}


def find_in_sdk(pattern: str) -> Path:
    """A file of the .NET installation."""
    found = sorted(toolchain.find_sdk().dotnet.parent.glob(pattern))
    if not found:
        raise ToolchainError(f"the .NET installation has no {pattern}")
    return found[-1]


def build_hosts() -> tuple[Path, Path]:
    """The host for stock, then the one for brisk."""
    headers = find_in_sdk("packs/Microsoft.NETCore.App.Host.*/10.0.*/runtimes/*/native/hostfxr.h").parent
    flags = {
        "stock": [f"-I{headers}", f'-DHOSTFXR="{find_in_sdk("host/fxr/10.0.*/libhostfxr.so")}"'],
        "brisk": [f"-I{ROOT}/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib", "-lbrisk"],
    }
    for name, words in flags.items():
        subprocess.run(["cc", "-O2", "-o", BUILD / f"host-{name}", SOURCES / "host.c", *words], check=True)
    return BUILD / "host-stock", BUILD / "host-brisk"


def run_host(host: Path, mode: str) -> dict[str, float]:
    """What the host prints, and under the mode's name the milliseconds of the whole process."""
    assembly = toolchain.compile_cached(SOURCES / "Calls.cs")
    command = [str(host), mode, str(assembly), str(assembly.with_suffix(".runtimeconfig.json"))]
    environment = {name: value for name, value in os.environ.items() if name != "BRISK_OPTIONS"}
    start = time.perf_counter()
    output = subprocess.check_output(command, env=environment, text=True)
    figures = {mode: (time.perf_counter() - start) * 1000}
    return figures | {name: float(value) for name, value in map(str.split, output.splitlines())}


def print_row(label: str, unit: str, stock: list[float], brisk: list[float]) -> None:
    """Medians, and the median ratio if stock has a figure."""
    ratio = f"{statistics.median(a / b for a, b in zip(stock, brisk, strict=True)):9.1f}x" if stock else ""
    theirs = f"{statistics.median(stock):.2f} {unit}" if stock else ""
    print(f"{label:40}{theirs:>12}{statistics.median(brisk):9.2f} {unit}{ratio}", flush=True)


def main() -> int:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=3, help="of runs for calls; start-up gets ten times as many")
    pairs = parser.parse_args().pairs
    stock, brisk = build_hosts()

    print(f"{'':40}{'hostfxr':>12}{'libbrisk':>12}{'speed-up':>10}")
    for mode, label in STARTS.items():
        times = [(run_host(stock, mode)[mode], run_host(brisk, mode)[mode]) for _ in range(10 * pairs)]
        print_row(label, "ms", [pair[0] for pair in times], [pair[1] for pair in times])
    runs = [(run_host(stock, "calls"), run_host(brisk, "calls")) for _ in range(pairs)]
    for name, (rival, label) in CALLS.items():
        print_row(label, "ns", [pair[0][rival] for pair in runs if rival], [pair[1][name] for pair in runs])
    return 0


if __name__ == "__main__":
    toolchain.run_main(main)
