"""Options, BRISK_OPTIONS, and the commands that print something."""

import re
from pathlib import Path

import toolchain
from support import BRISK, CommandTest


class Options(CommandTest):
    def test_help_and_version(self):
        self.assertIn("--jit=MODE", self.output("--help"))
        self.assertRegex(self.output("--version"), r"\Abrisk \d+\.\d+\.\d+\n\Z")

    def test_wrong_usage_is_named(self):
        for arguments, phrase in [
            ([], "no program"),
            (["--fast", "a.dll"], "--fast"),
            (["-x", "a.dll"], "-x"),
            (["--no-cahce", "a.dll"], "did you mean --no-cache?"),
            (["--stats=1", "a.dll"], "--stats takes no value"),
            (["explian", "a.dll"], "did you mean explain?"),
            (["build"], "brisk exec dotnet"),
            (["--jit"], "needs a value"),
            (["--jit=quick", "a.dll"], "`quick`"),
            (["--off=nothing", "a.dll"], "`nothing`"),
            (["--stress=gc,disk", "a.dll"], "`disk`"),
            (["--cache=", "a.dll"], "--cache"),
            (["--asm", "a.dll"], "brisk explain"),
            (["il", "a.dll", "A.*", "B.*"], "one pattern"),
        ]:
            self.assert_refused(self.brisk(*arguments), phrase, status=2)
        self.assert_refused(self.brisk("a.dll", BRISK_OPTIONS="--fast"), "BRISK_OPTIONS", status=2)
        self.assert_refused(self.brisk("a.dll", BRISK_OPTIONS="$(touch made)"), "BRISK_OPTIONS", status=2)
        self.assertFalse((self.folder / "made").exists())

    def test_a_program_without_its_extension_is_suggested(self):
        self.install("sums.cs", folder=".")
        self.assert_refused(self.brisk("sums"), "did you mean sums.dll?", status=2)

    def test_a_limit_on_the_cache_must_be_a_count(self):
        for setting in ("1G", "0", "-1"):
            self.assert_refused(self.brisk("cache", "list", BRISK_CACHE_MEGABYTES=setting), f"`{setting}`", status=2)
        self.assertIn("of at most 1024 MB", self.output("cache", "list", BRISK_CACHE_MEGABYTES=1024))

    def test_the_command_line_overrides_the_environment(self):
        app = self.install("sums.cs")
        inherited = "--stats --jit=optimized"
        self.assertRegex(self.brisk(app, BRISK_OPTIONS=inherited).stderr, r"optimized methods +[1-9]")
        self.assertRegex(self.brisk("--jit=baseline", app, BRISK_OPTIONS=inherited).stderr, r"optimized methods +0\n")

    def test_bisecting_stops_the_optimizer_and_names_the_step(self):
        app = self.install("sums.cs")
        expected = self.output(app)
        for steps, report in [
            (0, r"optimized methods +0\n"),
            (1, r"(?s)step 1 is the optimizing tier on \S.*optimized methods +1\n"),
            (2, r"step 2 is the pass [a-z]+ on \S"),
        ]:
            result = self.brisk("--jit=optimized", "--stats", f"--bisect={steps}", app)
            self.assertEqual(result.stdout, expected)
            self.assertRegex(result.stderr, report)
        self.assert_refused(self.brisk("--bisect=few", app), "`few`", status=2)

    def test_every_pass_can_be_switched_off(self):
        app = self.install("sums.cs")
        for name in re.search(r"Passes: (.*)", self.output("--help"))[1].split(", "):
            self.assertEqual(self.output("--jit=optimized", "--verify", f"--off={name}", app), "12\n", name)

    def test_perf_map_names_methods(self):
        result = self.run_command("sh", "-c", 'echo $$; exec "$@"', "sh", BRISK, "--perf-map", self.install("sums.cs"))
        perf_map = Path(f"/tmp/perf-{result.stdout.split()[0]}.map")
        self.addCleanup(perf_map.unlink)
        self.assertRegex(perf_map.read_text(), r"(?m)^[0-9a-f]+ [0-9a-f]+ Sums\.Total \[baseline\]$")


class Listings(CommandTest):
    def test_il_shows_flags_and_instructions(self):
        listing = self.output("il", self.install("sums.cs"), "Sums.T*")
        self.assertIn(
            ".method private hidebysig static int32 Samples.Sums::Total(int32[] values) cil managed noinlining", listing
        )
        self.assertRegex(listing, r"IL_\w{4}: call int32 Samples.Sums::Twice\(")
        self.assertNotIn("Describe", listing)

    def test_il_shows_generics_strings_and_clauses(self):
        listing = self.output("il", self.install("sums.cs"), "Samples.Sums.Describe")
        self.assertIn(
            "Describe<T>(class [System.Collections]System.Collections.Generic.List`1<!!0> items, int32[,]& grid)",
            listing,
        )
        self.assertIn(r'ldstr "\t\"\u00E9\""', listing)
        self.assertRegex(listing, r"\.try IL_0000 to IL_\w{4} catch \[System.Runtime\]System.ArgumentException handler")

    def test_il_lists_all_of_corelib(self):
        listing = self.output("il", toolchain.find_sdk().framework / "System.Private.CoreLib.dll")
        self.assertGreater(listing.count("\n.method"), 30000)

    def test_a_pattern_that_matches_nothing_is_an_error(self):
        for command in ("il", "compile"):
            self.assert_refused(self.brisk(command, self.install("sums.cs"), "Nothing.*"), "`Nothing.*`")

    def test_compile_counts_what_it_compiled(self):
        self.assertEqual(self.output("compile", self.install("sums.cs"), "Sums.*"), "3 methods compiled, 0 failed\n")

    def test_explain_runs_the_program_and_then_reports(self):
        report = self.output(
            "explain", self.install("sums.cs"), "--jit=optimized", "--method", "Total", "--", "-a", "b"
        )
        self.assertRegex(report, r"(?s)\A14\n.*\n== Sums.Total \(.*\d+ bytes\)\n")
        self.assertRegex(report, r"IL_\w{4}  inlined.*Sums.Twice")
        self.assertEqual(report.count("\n== "), 1)

    def test_explain_adds_machine_code_and_graphs(self):
        arguments = ["explain", self.install("sums.cs"), "--jit=optimized", "--method=Sums.Main"]
        self.assertRegex(self.output(*arguments, "--asm"), r"(call|jmp) .*; Sums.Total")
        self.assertGreater(len(self.output(*arguments, "--ir")), 2 * len(self.output(*arguments)))
