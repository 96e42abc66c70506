"""Finding the framework, configuration files, arguments and exit."""

import os
import shutil
import signal

import toolchain
from support import CORE, CommandTest, write_config, write_deps


class Files(CommandTest):
    def test_what_is_no_program_gets_one_line(self):
        app = self.install("probe.cs")
        for name, content in [("text.dll", b"hello\n"), ("empty.dll", b""), ("cut.dll", app.read_bytes()[:700])]:
            (self.folder / name).write_bytes(content)
            for command in ([], ["il"]):
                self.assert_refused(self.brisk(*command, name), name, ".dll that")
        self.assert_refused(self.brisk("absent.dll"), "absent.dll", "No such file")
        self.assert_refused(self.brisk("app"), "not a file")
        self.assert_refused(self.brisk(app.with_name("Greeter.dll")), "has no Main")

    def test_paths_with_spaces_accents_and_links(self):
        app = self.install("probe.cs", "mes é programmes 日本")
        (self.folder / "link.dll").symlink_to(app)
        self.assert_as_stock(app.relative_to(self.folder), "properties", "APP_CONTEXT_BASE_DIRECTORY")
        self.assert_as_stock("link.dll", "greet")

    def test_configuration_with_a_bom_comments_and_crlf(self):
        app = self.install("probe.cs")
        lines = [
            "// Edited by hand.",
            '{ "runtimeOptions": { /* the usual */',
            f'  "framework": {{ "name": "{CORE}", "version": "10.0.0" }},',
            '  "configProperties": { "Text": "é // kept", "Flag": true, "Number": 12,',
            r'  "Folder": "C:\\", "Words": "two words" } } } /* "done */',
        ]
        app.with_suffix(".runtimeconfig.json").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        result = self.assert_as_stock(app, "properties", "Text", "Flag", "Number", "Words", "Other")
        self.assertEqual(result.stdout, "Text=é // kept\nFlag=true\nNumber=12\nWords=two words\nOther=null\n")

    def test_broken_configuration_is_named(self):
        app = self.install("probe.cs")
        app.with_suffix(".deps.json").write_text('{ "targets": oops }')
        self.assert_refused(self.brisk(app), "probe.deps.json", "oops")
        write_config(app, framework={"name": CORE})
        self.assert_refused(self.brisk(app), "probe.runtimeconfig.json", "version")
        write_config(app, rollForward="Sideways")
        self.assert_refused(self.brisk(app), "Sideways", "LatestPatch")

    def test_a_program_without_configuration_runs(self):
        app = self.install("probe.cs")
        app.with_suffix(".runtimeconfig.json").unlink()
        self.assertEqual(self.output(app), "ready\n")


class Frameworks(CommandTest):
    def installation(self, *versions):
        """A .NET folder in which each version is the real class library."""
        parent = self.folder / "dotnet/shared" / CORE
        parent.mkdir(parents=True)
        for version in versions:
            (parent / version).symlink_to(toolchain.find_sdk().framework)
        return self.folder / "dotnet"

    def chosen(self, app, root, **environment):
        return self.output(app, "properties", "FX_DEPS_FILE", DOTNET_ROOT=root, **environment).split("/")[-2]

    def test_roll_forward(self):
        app = self.install("probe.cs")
        root = self.installation("9.0.3", "10.0.2", "10.0.10", "10.0.11-rc.1", "11.0.0")
        (root / "shared" / CORE / "10.0.99").mkdir()
        self.assertEqual(self.chosen(app, root), "10.0.10")
        write_config(app, "10.0.2", rollForward="Disable")
        self.assertEqual(self.chosen(app, root), "10.0.2")
        write_config(app, "10.0.11-preview.2")
        self.assertEqual(self.chosen(app, root), "10.0.11-rc.1")
        write_config(app, "8.0.0", rollForward="LatestMajor")
        self.assertEqual(self.chosen(app, root), "10.0.10")
        write_config(app, "8.0.0")
        self.assertEqual(self.chosen(app, root, DOTNET_ROLL_FORWARD="Major"), "10.0.10")

    def test_another_version_is_refused_with_the_remedy(self):
        app = self.install("probe.cs")
        for version, remedy in [("8.0.0", "DOTNET_ROLL_FORWARD"), ("11.0.0", "net10.0"), ("10.0.999", "install")]:
            write_config(app, version)
            self.assert_refused(self.brisk(app), version, remedy)
        write_config(app, framework={"name": "Absent.App", "version": "10.0.0"})
        self.assert_refused(self.brisk(app), "Absent.App", "none")

    def test_a_class_library_with_other_layouts_is_refused(self):
        app = self.install("probe.cs")
        name = "System.Private.CoreLib.dll"
        contents = (toolchain.find_sdk().framework / name).read_bytes()
        app.with_name(name).write_bytes(contents.replace(b"NullableValueSize\0", b"NullableValueBulk\0"))
        write_config(app, framework=None, includedFrameworks=[{"name": CORE, "version": "10.0.0"}])
        self.assert_refused(self.brisk(app), "MethodTable.NullableValueSize", "update brisk")

    def test_the_installation_is_found_through_the_path(self):
        root = self.installation("10.0.77")
        (root / "dotnet").touch(0o755)
        (self.folder / "bin").mkdir()
        (self.folder / "bin/dotnet").symlink_to(root / "dotnet")
        self.assertEqual(self.chosen(self.install("probe.cs"), "", PATH=self.folder / "bin"), "10.0.77")

    def test_a_second_framework(self):
        app = self.install("probe.cs")
        root = self.installation("10.0.5")
        extra = root / "shared/Extra.App/10.0.1"
        extra.mkdir(parents=True)
        app.with_name("Greeter.dll").rename(extra / "Greeter.dll")
        write_deps(extra / "Extra.App.dll")
        write_config(extra / "Extra.App.dll", configProperties={"Mine": "theirs", "Theirs": "theirs"})
        write_config(app, framework={"name": "Extra.App", "version": "10.0.0"}, configProperties={"Mine": "mine"})
        self.assertEqual(self.output(app, "greet", DOTNET_ROOT=root), "good morning\n")
        self.assertEqual(
            self.output(app, "properties", "Mine", "Theirs", DOTNET_ROOT=root), "Mine=mine\nTheirs=theirs\n"
        )

    def test_a_self_contained_folder(self):
        app = self.install("probe.cs")
        for file in toolchain.find_sdk().framework.iterdir():
            (app.parent / file.name).symlink_to(file)
        write_config(app, framework=None, includedFrameworks=[{"name": CORE, "version": "10.0.0"}])
        self.assertEqual(self.output(app, "framework"), f"{app.parent}\n")
        # As `dotnet publish` writes it, the deps file lists the runtime's own files too.
        pack = {"runtime": {file.name: {} for file in app.parent.glob("*.dll")}, "native": {"libSystem.Native.so": {}}}
        write_deps(app, Pack=pack)
        self.assertEqual(self.output(app, "locate", "System.Linq", DOTNET_ROOT=""), f"{app.parent}/System.Linq.dll\n")


class Dependencies(CommandTest):
    def test_properties_are_those_of_stock(self):
        app = self.install("probe.cs")
        names = ["APP_CONTEXT_BASE_DIRECTORY", "FX_DEPS_FILE", "RUNTIME_IDENTIFIER", "PROBING_DIRECTORIES"]
        names += ["NATIVE_DLL_SEARCH_DIRECTORIES", "PLATFORM_RESOURCE_ROOTS", "APP_CONTEXT_DEPS_FILES"]
        for _ in ("without deps.json", "with it"):
            self.assert_as_stock(app, "properties", *names)
            self.assert_as_stock(app, "assemblies")
            write_deps(app, Greeter={"runtime": {"lib/net10.0/Greeter.dll": {}}})
        self.assert_as_stock(app, "replace", "RUNTIME_IDENTIFIER")

    def test_only_listed_assemblies_count(self):
        app = self.install("probe.cs")
        write_deps(app)
        self.assertEqual(self.assert_as_stock(app, "greet-if-there").stdout, "nobody\n")

    def test_a_missing_dependency_fails_when_used_and_is_named(self):
        app = self.install("probe.cs")
        write_deps(app, Greeter={"runtime": {"Greeter.dll": {}}})
        app.with_name("Greeter.dll").unlink()
        self.assert_as_stock(app)
        errors = self.assert_as_stock(app, "greet").stderr
        self.assertRegex(errors, "FileNotFoundException.*'Greeter, ")
        self.assertRegex(errors, r"(?m)^brisk: .*Greeter\.dll.*; ")

    def test_assets_for_this_platform_win(self):
        app = self.install("probe.cs")
        targets = {}
        for rid in ("win-x64", "unix", "linux-x64"):
            (app.parent / rid / "native").mkdir(parents=True)
            shutil.copy(app.with_name("Greeter.dll"), app.parent / rid)
            (app.parent / rid / "native/libgreeter.so").touch()
            targets[f"{rid}/Greeter.dll"] = {"rid": rid, "assetType": "runtime"}
            targets[f"{rid}/native/libgreeter.so"] = {"rid": rid, "assetType": "native"}
        write_deps(app, Greeter={"runtime": {"Greeter.dll": {}}, "runtimeTargets": targets})
        self.assertIn("/linux-x64/", self.assert_as_stock(app, "locate", "greeter").stdout)
        self.assertIn(
            "/linux-x64/native", self.assert_as_stock(app, "properties", "NATIVE_DLL_SEARCH_DIRECTORIES").stdout
        )

    def test_satellites_and_native_assets_load(self):
        app = self.install("assets.cs")
        for name, folder in [("assets.resources.dll", "de"), ("libanswer.so", "runtimes/linux-x64/native")]:
            (app.parent / folder).mkdir(parents=True)
            app.with_name(name).rename(app.parent / folder / name)
        satellite = app.parent / "de/assets.resources.dll"
        invariant = {
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": 1,
            "DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY": 0,
        }
        self.assertEqual(self.assert_as_stock(app, "de", "fr", **invariant).stdout, f"{satellite}\nno fr\nno answer\n")
        native = {"runtimes/linux-x64/native/libanswer.so": {"rid": "linux-x64", "assetType": "native"}}
        write_deps(
            app, Assets={"resources": {"lib/de/assets.resources.dll": {"locale": "de"}}, "runtimeTargets": native}
        )
        self.assertEqual(self.assert_as_stock(app, "de", **invariant).stdout, f"{satellite}\n42\n")

    def test_the_newer_of_two_copies_wins(self):
        app = self.install("probe.cs")
        shutil.copy(toolchain.find_sdk().framework / "System.Web.HttpUtility.dll", app.parent)
        for version, is_local in [("9.0.0.0", False), ("99.0.0.0", True)]:
            write_deps(app, Web={"runtime": {"System.Web.HttpUtility.dll": {"assemblyVersion": version}}})
            location = self.assert_as_stock(app, "locate", "System.Web.HttpUtility").stdout
            self.assertEqual(location.startswith(str(app.parent)), is_local)

    def test_probing_folders(self):
        app = self.install("probe.cs")
        package = self.folder / "packages/greeter/1.0.0/lib"
        package.mkdir(parents=True)
        app.with_name("Greeter.dll").rename(package / "Greeter.dll")
        write_deps(app, Greeter={"runtime": {"lib/Greeter.dll": {}}})
        write_config(app, additionalProbingPaths=[str(self.folder / "packages")])
        self.assertEqual(self.assert_as_stock(app, "greet").stdout, "good morning\n")


class Lifetime(CommandTest):
    def test_arguments_reach_the_program_untouched(self):
        self.assert_as_stock(
            self.install("probe.cs"), "arguments", "--help", "", "a b", "é😀", "--", os.fsdecode(b"a\xff")
        )

    def test_exit_codes_and_exit_events(self):
        app = self.install("probe.cs")
        for way, status in [("return", 31), ("call", 21), ("thread", 31), ("throw", -signal.SIGABRT)]:
            self.assertEqual(self.assert_as_stock(app, "exit", way).returncode, status)

    def test_startup_hooks_run_first(self):
        app = self.install("probe.cs")
        result = self.assert_as_stock(app, DOTNET_STARTUP_HOOKS=app.with_name("Greeter.dll"))
        self.assertEqual(result.stdout, "hooked\nready\n")

    def test_a_listener_sees_the_default_event_source(self):
        self.assertEqual(self.assert_as_stock(self.install("probe.cs"), "sources").stdout, "System.Runtime\n")

    def test_deep_recursion_fits_and_endless_recursion_is_reported(self):
        app = self.install("probe.cs")
        self.assert_as_stock(app, "recurse", "150000")
        result = self.brisk(app, "recurse", "-1")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertTrue(result.stderr.startswith("Stack overflow."), result.stderr)
