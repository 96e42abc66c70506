"""`make install`, `make package`, the manual page and completion. tests/release also installs from a fresh clone."""

import re

import toolchain
from installation import InstallationTest
from support import BRISK


class Install(InstallationTest):
    def check_manual(self, prefix):
        page = (prefix / "share/man/man1/brisk.1").read_text().replace("\\-", "-")
        for entry in re.findall(r"(?m)^  (--\S+|brisk [a-z]+)", self.output("--help")):
            self.assertIn(f"\n.B {entry}", page)
        self.assertNotIn("@", page)

    def test_install_and_packages(self):
        """One test, because both targets write in the build folder."""
        prefix = self.folder / "my prefix"
        self.make("install", f"PREFIX={prefix}")
        self.check_manual(prefix)
        self.assertEqual(self.run_command(prefix / "bin/brisk", "--version").stdout, self.output("--version"))
        self.make("uninstall", f"PREFIX={prefix}")
        self.assertEqual([path for path in prefix.rglob("*") if not path.is_dir()], [])

        self.make("package")
        (deb,), (tarball,) = (toolchain.BUILD.glob(f"package/*{suffix}") for suffix in (".deb", ".tar.gz"))
        self.assertIn("libc6", self.run_command("dpkg-deb", "--field", deb, "Depends").stdout)
        self.run_command("dpkg-deb", "--extract", deb, "root")
        self.assert_runs_programs(self.folder / "root/usr")
        self.run_command("tar", "-xf", tarball)
        self.assert_builds_the_example(self.folder / tarball.name.removesuffix(".tar.gz"))

    def complete(self, *words):
        script = '. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _brisk; printf "%s\\n" "${COMPREPLY[@]}"'
        result = self.run_command("bash", "-c", script, toolchain.ROOT / "packaging/brisk.bash", BRISK, *words)
        return sorted(result.stdout.splitlines())

    def test_completion(self):
        for name in ("la b.dll", "lamp.cs", "large.txt"):
            (self.folder / name).touch()
        self.assertEqual(self.complete("la"), ["la b.dll", "lamp.cs", "layout"])
        self.assertEqual(self.complete("explain", "la"), ["la b.dll", "lamp.cs"])
        self.assertEqual(self.complete("explain", "lamp.cs", "--ht"), ["--html="])
        self.assertEqual(self.complete("--jit", "=", "o"), ["optimized"])
        self.assertEqual(self.complete("--off", "=", "inline,esc"), ["inline,escape"])
        self.assertEqual(self.complete("cache", "c"), ["clear"])
        self.assertEqual(self.complete("lamp.cs", "lar"), ["large.txt"])
