"""`brisk exec`, and what else the stock host does for a program."""

import hashlib
import re
import shutil

import toolchain
from support import BRISK, PROGRAMS, CommandTest, write_config, write_deps


class DropIn(CommandTest):
    def setUp(self):
        super().setUp()
        self.dotnet = toolchain.find_sdk().dotnet.resolve()
        self.app = self.install("hosted.cs", "an app é")

    def assert_replaces_stock(self, *command, brisk=BRISK):
        root = self.dotnet.parent
        expected = self.run_command(*command, DOTNET_ROOT=root)
        actual = self.run_command(brisk, "exec", "--no-cache", *command, DOTNET_ROOT=root)
        self.assertIn("on stock", expected.stdout, expected.stderr)
        self.assertEqual(actual.stdout, expected.stdout.replace("on stock", "on brisk"), actual.stderr)
        self.assertEqual((actual.returncode, actual.stderr), (3, ""))

    def test_dotnet_and_its_grandchild(self):
        self.assert_replaces_stock(self.dotnet, self.app, "child")

    def test_the_stock_host_chooses_the_configuration(self):
        other = self.folder / "other.dll"
        write_config(other, configProperties={"Setting": "elsewhere"})
        config = other.with_suffix(".runtimeconfig.json")
        self.assert_replaces_stock(self.dotnet, "exec", "--runtimeconfig", config, self.app, "--stats", "a b")

    def test_a_launcher(self):
        template = (toolchain.find_sdk().compiler.parents[2] / "AppHostTemplate/apphost").read_bytes()
        placeholder = hashlib.sha256(b"foobar").hexdigest().encode()
        launcher = template.replace(placeholder, self.app.name.encode().ljust(len(placeholder), b"\0"))
        self.assert_replaces_stock(self.write_executable(self.app.with_suffix(""), launcher))

    def test_an_installation_with_a_space_in_its_path(self):
        prefix = self.folder / "my tools"
        shutil.copytree(BRISK.parent / "lib", prefix / "lib", ignore=shutil.ignore_patterns("*.a", "libbrisk.so"))
        brisk = self.write_executable(prefix / "bin/brisk", BRISK.read_bytes())
        self.assert_replaces_stock(self.dotnet, self.app, brisk=brisk)
        shutil.rmtree(prefix / "lib")
        self.assert_refused(self.run_command(brisk, "exec", "true"), "libbrisk-coreclr.so")

    def test_a_later_run_starts_from_the_cache(self):
        def compiled():
            report = self.brisk("exec", "--stats", self.dotnet, self.app).stderr
            return int(re.search(r"baseline methods +(\d+)", report)[1])

        cold = compiled()
        self.assertLess(compiled(), cold / 10)

    def test_a_native_host_gets_a_function(self):
        host = self.folder / "host"
        self.assertEqual(self.run_command("cc", "-o", host, PROGRAMS / "hostfxr.c").stderr, "")
        hostfxr = max(self.dotnet.parent.glob("host/fxr/10.*/libhostfxr.so"))
        self.assertEqual(
            self.output("exec", host, hostfxr, self.app.with_suffix(".runtimeconfig.json"), self.app), "42\n"
        )

    def test_other_commands(self):
        self.assertEqual(self.brisk("exec", "sh", "-c", "exit 7").returncode, 7)
        self.assert_refused(self.brisk("exec", "no-such-command"), "no-such-command", status=127)
        self.assert_refused(self.brisk("exec"), "no command", status=2)


class Components(CommandTest):
    def test_a_resolver_reads_a_plug_in_deps_file(self):
        app, plugin = self.install("hosted.cs"), self.folder / "plugin/Plugin.dll"
        specific, native = "runtimes/unix/lib/net10.0/Greeter.dll", "runtimes/linux-x64/native/libnative.so"
        for name in (plugin.name, "Greeter.dll", "fr/Greeter.resources.dll", specific, native):
            (plugin.parent / name).parent.mkdir(parents=True, exist_ok=True)
            (plugin.parent / name).write_text("")
        self.assertIn("plugin/Greeter.dll", self.assert_as_stock(app, "component", plugin).stdout)
        targets = {
            specific: {"rid": "unix", "assetType": "runtime"},
            native: {"rid": "linux-x64", "assetType": "native"},
        }
        resources = {"lib/net10.0/fr/Greeter.resources.dll": {"locale": "fr"}}
        write_deps(
            plugin,
            Greeter={"runtime": {"lib/net10.0/Greeter.dll": {}}, "runtimeTargets": targets, "resources": resources},
        )
        self.assertIn(native, self.assert_as_stock(app, "component", plugin).stdout)
        self.assertEqual(self.assert_as_stock(app, "component", self.folder / "Absent.dll").stdout, "True\n")
