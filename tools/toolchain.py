#!/usr/bin/env python3
"""Finds the .NET SDK, and compiles single-file C# and IL programs into a cache keyed by content.

As a command, it compiles the programs that it is given, and prints the path of each assembly.
"""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("BRISK_TEST_CACHE", BUILD / "test-cache")).resolve()
SOURCE_SUFFIXES = (".cs", ".il")
ILASM_PACKAGE = "runtime.linux-x64.Microsoft.NETCore.ILAsm"
RUNTIME_PACKAGE = "Microsoft.NETCore.App.Runtime.linux-x64"
ILASM_VERSION = "10.0.11"
RUNTIME_CONFIG = {
    "runtimeOptions": {"tfm": "net10.0", "framework": {"name": "Microsoft.NETCore.App", "version": "10.0.0"}}
}

_restore_lock = threading.Lock()

# No run of brisk that a tool starts may touch the user's own cache.
CACHE.mkdir(parents=True, exist_ok=True)
os.environ["XDG_CACHE_HOME"] = str(CACHE / "user-cache")


class ToolchainError(Exception):
    """A tool is missing, refused a program, or was asked for what it does not have."""


def run_main(main: Callable[[], int | None]) -> NoReturn:
    """Exits with the result of a tool's main function, or with the message of its failure."""
    try:
        sys.exit(main())
    except ToolchainError as error:
        sys.exit(str(error))


def choose(kind: str, names: list[str], known: Iterable[str]) -> list[str]:
    """The names from a command line, or else all that are known."""
    choices = list(known)
    for name in names:
        if name not in choices:
            raise ToolchainError(f"there is no {kind} {name}; choose from {', '.join(choices)}")
    return names or choices


@dataclass(frozen=True)
class Sdk:
    """The parts of one .NET 10 installation that the tests use."""

    dotnet: Path
    compiler: Path
    references: list[Path]
    framework: Path


def _newest(folder: Path) -> Path | None:
    versions = [path for path in folder.glob("10.0.*") if re.fullmatch(r"[\d.]+", path.name)]
    return max(versions, key=lambda path: [int(part) for part in path.name.split(".")], default=None)


@functools.cache
def find_sdk() -> Sdk:
    """Looks in DOTNET_ROOT, on the PATH, and where tools/install.sh puts an SDK."""
    roots = [Path(os.environ["DOTNET_ROOT"])] if os.environ.get("DOTNET_ROOT") else []
    if on_path := shutil.which("dotnet"):
        roots.append(Path(on_path).resolve().parent)
    roots.append(BUILD / "dotnet/lib/dotnet")
    for root in roots:
        sdk = _newest(root / "sdk")
        pack = _newest(root / "packs/Microsoft.NETCore.App.Ref")
        framework = _newest(root / "shared/Microsoft.NETCore.App")
        if sdk and pack and framework:
            # Every child, brisk included, then uses this installation.
            os.environ["DOTNET_ROOT"] = str(root)
            references = sorted(pack.glob("ref/net10.0/*.dll"))
            return Sdk(root / "dotnet", sdk / "Roslyn/bincore/csc.dll", references, framework)
    raise ToolchainError("no .NET 10 SDK in DOTNET_ROOT or on the PATH; run tools/install.sh dotnet")


def _run_tool(command: list[str | Path]) -> None:
    result = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise ToolchainError((result.stdout + result.stderr).strip())


def restore_package(name: str, version: str) -> Path:
    """The folder of a package's files for this platform, restored from NuGet on first use."""
    packages = CACHE / "packages"
    files = packages / name.lower() / version / "runtimes/linux-x64"
    with _restore_lock:
        if not files.exists():
            with tempfile.TemporaryDirectory() as folder:
                project = Path(folder, "download.csproj")
                project.write_text(
                    '<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup><TargetFramework>net10.0</TargetFramework>'
                    f'</PropertyGroup><ItemGroup><PackageDownload Include="{name}" Version="[{version}]" />'
                    "</ItemGroup></Project>"
                )
                _run_tool([find_sdk().dotnet, "restore", project, "--packages", packages, "--disable-build-servers"])
    return files


def find_ilasm() -> Path:
    """The IL assembler."""
    ilasm = restore_package(ILASM_PACKAGE, ILASM_VERSION) / "native/ilasm"
    ilasm.chmod(0o755)
    return ilasm


def install_class_library(version: str) -> Path:
    """A .NET folder that holds only this version of the class library, from its runtime pack."""
    files = restore_package(RUNTIME_PACKAGE, version)
    root = CACHE / f"class-library-{version}"
    framework = root / "shared/Microsoft.NETCore.App" / version
    for part in ("lib/net10.0", "native"):
        shutil.copytree(files / part, framework, dirs_exist_ok=True)
    return root


def directives(source: Path, name: str) -> list[str]:
    """The rest of each comment line of the form `// test: NAME ...`."""
    pattern = rf"^\s*// test: {re.escape(name)}(?: +(.*?))?\s*$"
    return re.findall(pattern, source.read_text(encoding="utf-8-sig"), re.MULTILINE)


def directive_words(source: Path, name: str) -> list[str]:
    """The words, split as a shell would, of every directive of one name."""
    return [word for line in directives(source, name) for word in shlex.split(line)]


def _companions(source: Path) -> list[Path]:
    return [source.parent / name for name in directive_words(source, "library")]


def _compile_one(source: Path, folder: Path, target: str, libraries: list[Path]) -> Path:
    if source.suffix == ".c":
        output = folder / f"lib{source.stem}.so"
        _run_tool([os.environ.get("CC", "cc"), "-O1", "-shared", "-fPIC", "-o", output, source])
        return output
    output = folder / f"{source.stem}.dll"
    if source.suffix == ".il":
        _run_tool([find_ilasm(), "-quiet", f"-{target.replace('library', 'dll')}", f"-output={output}", source])
        return output
    sdk = find_sdk()
    references = sdk.references + [path for path in libraries if path.suffix == ".dll"]
    flags = ["-shared", "-keepalive:60", "-nologo", "-noconfig", "-deterministic", "-optimize+", "-unsafe"]
    flags += [f"-target:{target}", f"-out:{output}", *directive_words(source, "csc")]
    flags += [f"-reference:{path}" for path in references]
    _run_tool([sdk.dotnet, sdk.compiler, *flags, source.resolve()])
    return output


def compile_into(source: Path, folder: Path) -> Path:
    """Writes NAME.dll, its runtimeconfig.json and its companion libraries into a folder."""
    libraries: list[Path] = []
    for companion in _companions(source):
        libraries.append(_compile_one(companion, folder, "library", libraries))
    assembly = _compile_one(source, folder, "exe", libraries)
    (folder / f"{source.stem}.runtimeconfig.json").write_text(json.dumps(RUNTIME_CONFIG, indent=2) + "\n")
    return assembly


def compile_cached(source: Path) -> Path:
    """As compile_into, in a folder of the cache that is named after everything the result depends on."""
    sdk = find_sdk()
    digest = hashlib.sha256(f"{sdk.compiler} {sdk.framework}".encode())
    for path in [source, *_companions(source)]:
        digest.update(path.name.encode() + b"\0" + path.read_bytes())
    # A PDB names its source by its whole path.
    if any(word.startswith("-debug") for word in directive_words(source, "csc")):
        digest.update(bytes(source.resolve()))
    folder = CACHE / "programs" / f"{source.stem}-{digest.hexdigest()[:16]}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        scratch = Path(tempfile.mkdtemp(dir=folder.parent, prefix="."))
        try:
            compile_into(source, scratch)
            scratch.rename(folder)
        except OSError:
            # Another run got there first.
            if not folder.exists():
                raise
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    return folder / f"{source.stem}.dll"


def find_programs(paths: list[Path]) -> list[Path]:
    """The named files, and the programs in the named folders. Folders called `libraries` hold no programs."""
    programs: list[Path] = []
    for path in paths:
        if path.is_dir():
            programs += sorted(
                found
                for found in path.rglob("*")
                if found.suffix in SOURCE_SUFFIXES and "libraries" not in found.relative_to(path).parts
            )
        elif path.suffix in SOURCE_SUFFIXES and path.exists():
            programs.append(path)
        else:
            raise ToolchainError(f"{path} is not a folder, a .cs file or an .il file")
    return programs


def main() -> None:
    """The command line."""
    for source in find_programs([Path(word) for word in sys.argv[1:]]):
        print(compile_cached(source))


if __name__ == "__main__":
    run_main(main)
