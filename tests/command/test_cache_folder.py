"""The automatic cache, and `brisk cache`."""

import fcntl
import os
import re
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

from support import BRISK, CommandTest


class CacheFolder(CommandTest):
    def setUp(self):
        super().setUp()
        self.app = self.install("probe.cs")

    def compiled(self, *arguments, **environment):
        """How many methods a correct run compiled."""
        result = self.brisk("--stats", *arguments, **environment)
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertNotIn("brisk:", result.stderr)
        return int(re.search(r"baseline methods +(\d+)", result.stderr)[1])

    def names(self):
        return sorted(path.name.split("-")[0] for path in self.cache_folder.glob("*"))

    def test_a_second_run_compiles_nothing(self):
        self.assertGreater(self.compiled(self.app), 0)
        self.assertEqual(self.compiled(self.app), 0)
        self.assertEqual(self.names(), ["Microsoft.NETCore.App", "probe.dll"])
        self.assertEqual(self.cache_folder.stat().st_mode & 0o777, 0o700)

    def test_new_and_rebuilt_programs_reuse_the_frameworks_code(self):
        cold = self.compiled(self.app)
        self.assertLess(self.compiled(self.install("probe.cs", "elsewhere")), cold / 4)
        self.app.touch()
        self.assertIn(self.compiled(self.app), range(1, cold // 4))

    def test_a_file_takes_nothing_that_only_other_programs_need(self):
        # A run that ends while its compiler thread holds a lock leaves the saving to the next.
        self.wait_until(lambda: self.compiled(self.app, "json") and "probe.dll" in self.names())
        other = self.install("probe.cs", "elsewhere")
        for _ in range(2):
            self.compiled(other)
        self.assertEqual(self.compiled(other), 0)
        small, large = sorted(path.stat().st_size for path in self.cache_folder.glob("probe.dll-*"))
        self.assertLess(small, large / 3)

    def test_simultaneous_first_runs(self):
        with ThreadPoolExecutor(20) as pool:
            outputs = pool.map(lambda _: self.output(self.app, waits_for_saves=False), range(20))
            self.assertEqual(list(outputs), ["ready\n"] * 20)
        self.wait_for_saves()
        self.assertEqual(self.names(), ["Microsoft.NETCore.App", "probe.dll"])
        self.compiled(self.app)
        self.assertEqual(self.compiled(self.app), 0)

    def test_a_warm_run_sees_the_assemblies_of_a_cold_one(self):
        cold = self.output("--no-cache", self.app, "loaded")
        self.compiled(self.app, "greet")
        self.compiled(self.app, "sources")
        for _ in range(2):
            self.assertEqual(self.output(self.app, "loaded"), cold)

    def test_no_cache_writes_and_reads_nothing(self):
        cold = self.compiled("--no-cache", self.app)
        self.assertFalse(self.cache_folder.exists())
        self.compiled(self.app)
        self.assertEqual(self.compiled("--no-cache", self.app), cold)

    def test_list_and_clear(self):
        self.output(self.app, waits_for_saves=False)
        self.assertRegex(self.output("cache", "list"), r"MB .* probe\.dll-\w+\.cache\n")
        self.assertEqual(self.output("cache", "clear"), "")
        self.assertEqual(self.names(), [])
        self.assert_refused(self.brisk("cache", "burn"), "cache list", status=2)

    def test_the_least_recently_used_go_first(self):
        self.cache_folder.mkdir(0o700, parents=True)
        for age, name in enumerate(["recent", "older", "oldest"], start=1):
            with open(self.cache_folder / name, "wb") as file:
                file.truncate(30 << 20)
            os.utime(self.cache_folder / name, (0, time.time() - 1000 * age))
        self.compiled(self.app, BRISK_CACHE_MEGABYTES=50)
        self.assertEqual(self.names(), ["Microsoft.NETCore.App", "probe.dll", "recent"])

    def test_an_unusable_folder_is_passed_over_in_silence(self):
        (self.folder / "file").touch()
        for base in (self.folder / "file", self.folder / "absent/parent"):
            self.assertEqual(self.output(self.app, XDG_CACHE_HOME=base), "ready\n")
        self.cache_folder.mkdir(parents=True)
        self.cache_folder.chmod(0o777)
        self.compiled(self.app)
        self.assertEqual(self.names(), [])
        self.cache_folder.chmod(0o500)
        self.assertEqual(self.output(self.app), "ready\n")

    def test_root_leaves_another_users_home_alone(self):
        if os.geteuid() != 0:
            self.skipTest("only root can make the other user's folder")
        home = self.folder / "another home"
        home.mkdir()
        os.chown(home, 12345, -1)
        self.assertEqual(self.output(self.app, XDG_CACHE_HOME="", HOME=home), "ready\n")
        self.assertEqual(list(home.iterdir()), [])

    def test_a_saver_keeps_none_of_the_programs_files(self):
        # While the test holds the folder, the last step of the save cannot end.
        self.cache_folder.mkdir(0o700, parents=True)
        folder = os.open(self.cache_folder, os.O_RDONLY)
        self.addCleanup(os.close, folder)
        fcntl.flock(folder, fcntl.LOCK_EX)
        self.assertEqual(self.run_command("flock", "lock", BRISK, self.app, waits_for_saves=False).stdout, "ready\n")
        self.assertEqual(self.run_command("flock", "--nonblock", "lock", "true", waits_for_saves=False).returncode, 0)
        fcntl.flock(folder, fcntl.LOCK_UN)
        self.wait_for_saves()
        self.assertEqual(self.names(), ["Microsoft.NETCore.App", "probe.dll"])

    def test_a_save_that_is_killed_or_runs_out_of_room_harms_nothing(self):
        # Past the limit on file size the saver gets SIGXFSZ, or if it ignores that, an error as on a full disk.
        for prelude in ("ulimit -c 0", "trap '' XFSZ"):
            result = self.run_command("sh", "-c", f'{prelude}; ulimit -f 200; exec "$@"', "sh", BRISK, self.app)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "ready\n", ""))
            self.assertEqual(list(self.cache_folder.glob("*.cache")), [])
            self.assertLessEqual(len(self.names()), 2)
        self.assertGreater(self.compiled(self.app), 0)
        self.assertEqual(self.compiled(self.app), 0)

    def test_a_program_that_never_exits_is_saved(self):
        with subprocess.Popen(
            [BRISK, self.app, "serve"], cwd=self.folder, env=self.environment(), stdout=subprocess.DEVNULL
        ) as service:
            try:
                self.wait_until(lambda: any(self.cache_folder.glob("probe.dll-*.cache")))
            finally:
                service.send_signal(signal.SIGKILL)
        self.wait_for_saves()
        self.assertLess(self.compiled(self.app), 100)
