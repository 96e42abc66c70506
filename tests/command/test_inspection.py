"""`brisk layout`, the reports at exit, and names in a debugger."""

import re
import signal
import subprocess

from support import BRISK, CommandTest


class Layout(CommandTest):
    def layout(self, name):
        return re.sub(r" +", " ", self.output("layout", self.install("layouts.cs"), name))

    def test_a_struct_has_its_padding_and_the_size_that_programs_see(self):
        self.assertEqual(self.output(self.install("layouts.cs")), "24\n")
        report = self.layout("Tag")
        self.assertIn(" 0 1 byte Kind\n 1 7 (padding)\n 8 8 long Number\n 16 2 short Pen\n 18 6 (padding)\n", report)
        self.assertIn(
            "Size: 24 bytes, of which 13 are padding; 0 references; aligned to 8; 32 bytes when boxed", report
        )

    def test_a_generic_class(self):
        report = self.layout("Zoo.Lion<List<int>>")
        for line in [
            "class Lion<List<int>> : Animal : object",
            " 0 4 (header)",
            " 8 8 string name (from Animal)",
            " 8 readonly long born",
            " 8 List<int> latest (one for each thread)",
            " inherited object.ToString()",
            " overridden Lion<List<int>>.Sound() (replaces that of Animal)",
            " inherited Animal.Feed(int)",
            " new Lion<List<int>>.Hunt(ref List<int>)",
            " Diet() -> IFed.Diet, by default",
        ]:
            self.assertIn(line, report)
        slot = re.search(r"(\d+) inherited Animal.Feed", report)[1]
        self.assertIn(f"IFed\n Feed(int) -> slot {slot}, Animal.Feed\n", report)
        self.assertRegex(report, r"Pick<T>\(T\) -> slot \d+, Animal.Pick")

    def test_special_layouts(self):
        self.assertIn(" 0 4 int whole (overlaps)", self.layout("Bits"))
        self.assertIn(" 0 10 short element (5 times)", self.layout("Five"))
        self.assertIn(" 16 24 Tag, for each element", self.layout("Tag[]"))
        self.assertIn(" 12 2 char, for each element", self.layout("string"))
        self.assertIn("ref int _reference", self.layout("Span<int>"))
        self.assertIn("Feed(int)\n", self.layout("IFed"))
        self.assertIn("class SortedSet<int>", self.layout("SortedSet<int>, System.Collections"))

    def test_a_mistyped_name_gets_suggestions(self):
        app = self.install("layouts.cs")
        self.assert_refused(self.brisk("layout", app, "Aminal"), "did you mean Zoo.Animal")
        self.assert_refused(self.brisk("layout", app, "Lion"), "Zoo.Lion<T>")
        self.assert_refused(self.brisk("layout", app, "Lion<strng>"), "System.String")
        self.assert_refused(self.brisk("layout", app, "List<" * 500), "levels at most")
        self.assert_refused(self.brisk("layout", app), "TYPE", status=2)


class Reports(CommandTest):
    def test_the_heap_report_counts_live_objects_and_names_lock_owners(self):
        report = self.brisk("--heap-report", self.install("hoard.cs")).stderr
        self.assertRegex(report, r"live type\n +1200000 +50000  Kept\n +\d+ +2  Kept\[\]\n")
        self.assertNotIn("Dropped", report)
        self.assertIn("sync block of a Door: held by thread 1, depth 2, 1 waiting to enter\n", report)
        self.assertIn("sync block of a Bell: not held, 1 in Monitor.Wait\n", report)
        self.assertIn("thin lock of a Latch: held by thread 1, depth 1\n", report)

    def test_an_interrupted_program_still_reports(self):
        command = [BRISK, "--heap-report", "--no-cache", self.install("hoard.cs"), "hang"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as program:
            self.assertEqual(program.stdout.readline(), "stuck\n")
            program.terminate()
            self.assertIn("Door: held by thread 1", program.communicate(timeout=60)[1])
        self.assertEqual(program.returncode, -signal.SIGTERM)

    def test_statistics_give_compile_and_collection_times(self):
        report = self.brisk("--stats", "--no-cache", "--stress=gc", self.install("sums.cs")).stderr
        self.assertRegex(report, r"baseline compile time +(?!0.00)\d+\.\d\d ms")
        self.assertRegex(report, r"collection time +\d+\.\d\d ms")
        self.assertRegex(report, r"bytes allocated +[1-9]")


class Debugger(CommandTest):
    def test_gdb_names_managed_frames(self):
        commands = [
            "set debuginfod enabled off",
            "set breakpoint pending on",
            "break SystemNative_Write",
            "run",
            "backtrace",
        ]
        options = [word for command in commands for word in ("-ex", command)]
        result = self.run_command("gdb", "-batch", "-nx", *options, "--args", BRISK, self.install("sums.cs"))
        self.assertRegex(result.stdout, r" Console.WriteLine .*\n#\d+ .* Sums.Main .*\n(.*\n)*.* main ")
