"""What the tests of an installed brisk share."""

import os
import shutil

import toolchain
from support import CommandTest

NOBODY = 65534


class InstallationTest(CommandTest):
    def make(self, *arguments, checkout=toolchain.ROOT):
        result = self.run_command("make", "-C", checkout, *arguments, MAKEFLAGS="", timeout=1200)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def as_new_user(self, *command):
        """Runs in an empty home folder with a bare environment, and without privileges."""
        home = self.cache_folder.parents[1]
        dropping = []
        if os.geteuid() == 0:
            self.folder.chmod(0o755)
            os.chown(home, NOBODY, NOBODY)
            dropping = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        settings = [f"HOME={home}", "PATH=/usr/bin:/bin", f"DOTNET_ROOT={toolchain.find_sdk().dotnet.parent}"]
        result = self.run_command(*dropping, "/usr/bin/env", "-i", *settings, *command)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout

    def assert_runs_programs(self, prefix):
        app = self.install("sums.cs")
        app.parent.chmod(0o755)
        (self.folder / "hello.cs").write_text('Console.WriteLine($"hello {args[0]}");')
        self.assertEqual(self.as_new_user(prefix / "bin/brisk", app), "12\n")
        self.assertEqual(self.as_new_user(prefix / "bin/brisk", "hello.cs", "you"), "hello you\n")

    def assert_builds_the_example(self, prefix):
        example = shutil.copytree(prefix / "share/doc/brisk/examples/hot-reload", self.folder / "example")
        built = self.run_command(
            "make", "-C", example, "bin/host", PKG_CONFIG_PATH=prefix / "lib/pkgconfig", MAKEFLAGS=""
        )
        self.assertIn("usage", self.run_command(example / "bin/host").stderr, built.stderr)
