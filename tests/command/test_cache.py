"""The cache file: when it is used, when it is rebuilt, and that no fault in it changes a run."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from support import BRISK, CommandTest


class CacheFile(CommandTest):
    def setUp(self):
        super().setUp()
        self.app = self.install("probe.cs")
        self.cache = self.folder / "saved code"

    def compiled(self, *arguments, options=(), expected="ready\n", **environment):
        """How many methods a correct run compiled."""
        result = self.brisk("--stats", "--verify", "--cache=saved code", *options, self.app, *arguments, **environment)
        self.assertEqual((result.returncode, result.stdout), (0, expected), result.stderr)
        return int(re.search(r"baseline methods +(\d+)", result.stderr)[1])

    def assert_rebuilt(self, cold):
        self.assertEqual((self.compiled(), self.compiled()), (cold, 0))

    def test_later_runs_compile_only_what_is_new(self):
        cold = self.compiled()
        self.assertGreater(cold, 0)
        self.assertEqual(self.compiled(), 0)
        self.assertIn(self.compiled("greet", expected="good morning\n"), range(1, cold // 2))
        self.assertEqual(self.compiled("greet", expected="good morning\n"), 0)
        self.assertEqual(self.cache.stat().st_mode & 0o777, 0o600)

    def test_nothing_of_a_run_is_kept(self):
        for value in ("first-secret", "second-secret"):
            self.compiled("environment", value, expected=f"{value}\n", PROBE_VALUE=value)
            for encoding in ("utf-8", "utf-16-le"):
                self.assertNotIn(value.encode(encoding), self.cache.read_bytes())

    def test_damage_is_noticed(self):
        cold = self.compiled()
        content = self.cache.read_bytes()
        for length in (0, 5, 100, len(content) - 1):
            self.cache.write_bytes(content[:length])
            self.assert_rebuilt(cold)
        for offset in (8, 16, 24, 100, 200, len(content) // 2, len(content) - 1):
            self.cache.write_bytes(content[:offset] + bytes([content[offset] ^ 0x10]) + content[offset + 1 :])
            self.assert_rebuilt(cold)

    def test_a_file_that_others_can_write_is_not_used(self):
        cold = self.compiled()
        self.cache.chmod(0o620)
        self.assert_rebuilt(cold)
        if os.geteuid() == 0:
            os.chown(self.cache, 12345, -1)
            self.assert_rebuilt(cold)

    def test_an_assembly_of_the_same_size_and_date_is_noticed(self):
        self.compiled("greet", expected="good morning\n")
        library = self.app.with_name("Greeter.dll")
        status = library.stat()
        library.write_bytes(library.read_bytes().replace("morning".encode("utf-16-le"), "evening".encode("utf-16-le")))
        os.utime(library, ns=(status.st_atime_ns, status.st_mtime_ns))
        self.assertGreater(self.compiled("greet", expected="good evening\n"), 0)

    def test_an_assembly_that_comes_or_goes_is_noticed(self):
        library = self.app.with_name("Greeter.dll")
        for _ in range(2):
            library.rename(self.folder / "away")
            self.compiled("greet-if-there", expected="nobody\n")
            (self.folder / "away").rename(library)
            self.compiled("greet-if-there", expected="good morning\n")

    def test_other_options_rebuild(self):
        self.compiled()
        self.assertGreater(self.compiled(options=["--jit=baseline"]), 0)

    def test_another_processor_rebuilds(self):
        if " avx2 " not in Path("/proc/cpuinfo").read_text():
            self.skipTest("the processor has no feature to hide")
        self.compiled()
        self.assertGreater(self.compiled(GLIBC_TUNABLES="glibc.cpu.hwcaps=-AVX2"), 0)

    def test_another_build_of_brisk_rebuilds(self):
        self.compiled()
        content = bytearray(BRISK.read_bytes())
        identity = re.search(rb"\d+ \d+\0", (BRISK.parent / "objects/identity.o").read_bytes())[0]
        content[content.index(identity)] ^= 1
        other = self.write_executable(self.folder / "brisk", content)
        result = self.run_command(other, "--stats", "--cache", self.cache, self.app)
        self.assertRegex(result.stderr, r"baseline methods +[1-9]")

    def test_simultaneous_first_runs(self):
        with ThreadPoolExecutor(20) as pool:
            list(pool.map(lambda _: self.compiled(), range(20)))
        self.assertEqual(self.compiled(), 0)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["app", "home", "saved code"])

    def test_a_file_of_another_kind_is_never_replaced(self):
        self.cache.write_text("my notes")
        self.assert_refused(self.brisk("--cache", self.cache, self.app), "not a cache file")
        self.assertEqual(self.cache.read_text(), "my notes")

    def test_a_failed_save_leaves_the_run_correct(self):
        result = self.brisk("--cache=absent/file", self.app)
        self.assertEqual((result.returncode, result.stdout), (0, "ready\n"))
        self.assertIn("was not saved", result.stderr)
