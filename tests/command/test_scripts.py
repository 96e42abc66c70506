"""`brisk app.cs`."""

import os

from support import BRISK, CommandTest

SCRIPT = """\
using System.Text.RegularExpressions;
int digits = args.Select(word => Patterns.Digits().Count(word)).Sum();
Console.WriteLine($"{digits} {AppContext.GetData("EntryPointFilePath")}");
return 3;
static partial class Patterns { [GeneratedRegex(@"\\d")] public static partial Regex Digits(); }
"""


class Scripts(CommandTest):
    def test_a_script_is_compiled_once_for_each_version(self):
        script = self.folder / "my é, [tool].cs"
        script.write_bytes('Console.WriteLine("one");\r\n'.encode("utf-8-sig"))
        self.assertEqual(self.output(script), "one\n")
        (assembly,) = self.cache_folder.glob("*.script/*.dll")
        made = assembly.stat()
        self.assertEqual(self.output(script), "one\n")
        self.assertEqual((assembly.stat().st_ino, assembly.stat().st_mtime_ns), (made.st_ino, made.st_mtime_ns))
        script.write_text('Console.WriteLine("two");')
        self.assertEqual(self.output(script), "two\n")

    def test_odd_characters_in_a_path(self):
        folder = self.folder / '-@a"b\\"c,d;e=f\n\\'
        folder.mkdir()
        (folder / "neighbour.cs").write_text("This would not compile.")
        for name, assembly in {'@a"b\\",c;d=e:\n-.cs': "@a_b__,c;d=e_\n-", "*.cs": "_"}.items():
            (folder / name).write_text("Console.Write(typeof(Program).Assembly.GetName().Name);")
            self.assertEqual(self.output("--", folder.relative_to(self.folder) / name), assembly)
        (self.folder / 'a"b.cs').write_text("#:property AllowUnsafeBlocks=true\nreturn 0;")
        self.assert_refused(self.brisk('a"b.cs'), "double quote")

    def test_a_damaged_result_is_compiled_again(self):
        (self.folder / "app.cs").write_text('Console.WriteLine("one");')
        self.assertEqual(self.run_command("env", "--ignore-signal=CHLD", BRISK, "app.cs").stdout, "one\n")
        (assembly,) = self.cache_folder.glob("*.script/*.dll")
        assembly.write_bytes(assembly.read_bytes().replace("one".encode("utf-16-le"), "two".encode("utf-16-le")))
        self.assertEqual(self.output("app.cs"), "one\n")

    def test_a_shebang_implicit_usings_and_source_generators(self):
        script = self.write_executable(self.folder / "tool", f"#!/usr/bin/env brisk\n{SCRIPT}".encode())
        result = self.run_command(script, "a1", "--22", PATH=f"{BRISK.parent}:{os.environ['PATH']}")
        self.assertEqual((result.returncode, result.stdout, result.stderr), (3, f"3 {script}\n", ""))

    def test_compiler_errors_are_shown_and_nothing_is_left(self):
        (self.folder / "bad.cs").write_text("int number = nothing;")
        (self.folder / "scratch").mkdir()
        result = self.brisk("--no-cache", "bad.cs", TMPDIR=self.folder / "scratch")
        self.assertEqual((result.returncode, result.stdout), (1, ""))
        self.assertIn("bad.cs(1,14): error CS0103", result.stderr)
        self.assertEqual(list((self.folder / "scratch").iterdir()), [])
        self.assertFalse(self.cache_folder.exists())
        self.assert_refused(self.brisk("absent.cs"), "absent.cs")

    def test_directives_go_to_the_sdk(self):
        (self.folder / "app.cs").write_text(
            "#:property AllowUnsafeBlocks=true\nunsafe { Console.WriteLine(sizeof(int*)); }", encoding="utf-16"
        )
        self.assertEqual(self.output("app.cs", XDG_DATA_HOME=self.folder), "8\n")
