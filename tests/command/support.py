"""What the tests of the `brisk` command share."""

import fcntl
import json
import os
import shutil
import struct
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import toolchain
from checks import STEADY_STOCK

BRISK = toolchain.BUILD / "brisk"
PROGRAMS = Path(__file__).parent / "programs"
CORE = "Microsoft.NETCore.App"
# A `struct flock` that covers the whole file: type, whence, start, length and process.
LOCK_RECORD = struct.Struct("hhqqi4x")


def is_being_saved(cache_folder):
    """Every saver holds a shared lock on its folder, which the run takes before it ends."""
    folder = os.open(cache_folder, os.O_RDONLY)
    try:
        obstacle = fcntl.fcntl(folder, fcntl.F_OFD_GETLK, LOCK_RECORD.pack(fcntl.F_WRLCK, 0, 0, 0, 0))
    finally:
        os.close(folder)
    return LOCK_RECORD.unpack(obstacle)[0] != fcntl.F_UNLCK


class CommandTest(unittest.TestCase):
    """Each test has a scratch folder. Tests run on threads, so none changes the environment or working folder."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.cache_folder = self.folder / "home/.cache/brisk"
        (self.folder / "home").mkdir()
        self.addCleanup(shutil.rmtree, self.folder)
        self.addCleanup(self.wait_for_saves)

    def install(self, name, folder="app"):
        """Copies a compiled program, with its libraries, into the scratch folder."""
        assembly = toolchain.compile_cached(PROGRAMS / name)
        shutil.copytree(assembly.parent, self.folder / folder, dirs_exist_ok=True)
        return self.folder / folder / assembly.name

    def write_executable(self, path, content):
        """Linux refuses to run a file that is open for writing, as ours would be in another test's new child."""
        subprocess.run(["install", "-D", "/dev/stdin", path], input=content, check=True)
        return path

    def environment(self, **changes):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("BRISK_")}
        changes = {"XDG_CACHE_HOME": self.cache_folder.parent, **changes}
        return {**inherited, **{name: str(value) for name, value in changes.items()}}

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def wait_for_saves(self):
        if os.access(self.cache_folder, os.R_OK):
            self.wait_until(lambda: not is_being_saved(self.cache_folder))

    def run_command(self, *command, timeout=120, waits_for_saves=True, **environment):
        """A save goes on after its run. Without the wait, chance would decide whether the next run is warm."""
        result = subprocess.run(
            command,
            cwd=self.folder,
            env=self.environment(**environment),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=timeout,
        )
        if waits_for_saves:
            self.wait_for_saves()
        return result

    def brisk(self, *arguments, **environment):
        return self.run_command(BRISK, *arguments, **environment)

    def output(self, *arguments, **environment):
        """The standard output of a run that must succeed quietly."""
        result = self.brisk(*arguments, **environment)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_as_stock(self, *arguments, **environment):
        expected = self.run_command(toolchain.find_sdk().dotnet, *arguments, **STEADY_STOCK, **environment)
        actual = self.brisk(*arguments, **environment)
        self.assertEqual(actual.stdout, expected.stdout, actual.stderr)
        self.assertEqual(actual.returncode, expected.returncode, actual.stderr)
        return actual

    def assert_refused(self, result, *phrases, status=1):
        """One line on standard error, with each phrase in it."""
        self.assertEqual((result.returncode, result.stdout), (status, ""), result.stderr)
        self.assertRegex(result.stderr, r"\Abrisk: .*\n\Z")
        for phrase in phrases:
            self.assertIn(phrase, result.stderr)


def write_config(assembly, version="10.0.0", **options):
    options.setdefault("framework", {"name": CORE, "version": version})
    options = {name: value for name, value in options.items() if value is not None}
    assembly.with_suffix(".runtimeconfig.json").write_text(json.dumps({"runtimeOptions": options}))


def write_deps(assembly, **libraries):
    """Each keyword names a library, and gives its entry under `targets`."""
    entries = {f"{assembly.stem}/1.0.0": {"runtime": {assembly.name: {}}}}
    entries.update({f"{name}/1.0.0": entry for name, entry in libraries.items()})
    document = {
        "runtimeTarget": {"name": "target"},
        "targets": {"target": entries},
        "libraries": {name: {"type": "package", "sha512": "", "path": name.lower()} for name in entries},
    }
    assembly.with_suffix(".deps.json").write_text(json.dumps(document))
