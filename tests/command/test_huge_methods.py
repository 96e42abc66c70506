"""Huge methods of many shapes give dotnet's results, and the compiler's work on them grows no faster than they do."""

import re

from support import CommandTest

# Baseline code, then continuations, then the whole method with its profile.
TIERS = ["--stress=tier", "--off=hurry"]


class HugeMethods(CommandTest):
    def write(self, statements, *shapes):
        """One assembly for each shape."""
        self.program = self.install("huge-methods.cs")
        self.output("--no-cache", self.program, "write", str(statements), *shapes)
        return sorted(self.folder.glob(f"*-{statements}.dll"))

    def statistic(self, label, options, calls, assembly):
        result = self.brisk("--no-cache", "--stats", *options, self.program, "run", str(calls), assembly)
        self.assertEqual(result.returncode, 0, result.stderr)
        return int(re.search(rf"{label} +(\d+)", result.stderr)[1])

    def check_results(self, assemblies):
        arguments = [self.program, "run", "9", *assemblies]
        expected = self.assert_as_stock(*arguments).stdout
        self.assertEqual(expected.count("\n"), len(assemblies))
        for options in (["--jit=optimized"], TIERS):
            self.assertEqual(self.output("--no-cache", *options, *arguments), expected, options)

    def test_results(self):
        self.check_results(self.write(1500))

    def test_growth(self):
        """Every pass takes memory from arenas, so their total shows repeated work too.

        The class library's share is left out: its hashes are seeded by chance, so what gets hot in it varies.
        """
        for assemblies in zip(self.write(100), self.write(700), self.write(5600), strict=True):
            # Under stress, each of these loops would get a continuation at once.
            if not assemblies[0].name.startswith("long-loops"):
                tiny, usual, large = (
                    self.statistic("of those, for the program", TIERS, 4, file) for file in assemblies
                )
                self.assertLess(large - tiny, 2 * 8 * (usual - tiny), assemblies[0].name)

    def test_a_loop_must_pay_for_the_scan_of_its_method(self):
        small, huge = (
            self.statistic("loop continuations", ["--stress=foreground"], 1, *self.write(size, "long-loops"))
            for size in (500, 50000)
        )
        self.assertGreaterEqual(small, 10)
        self.assertLess(huge, 10)

    def test_results_beyond_the_limits(self):
        """These have blocks that are not counted, too many nodes for most passes, or too much IL to search."""
        self.check_results(self.write(16000, "branches", "addresses", "switch-of-gaps", "machine", "counters"))
