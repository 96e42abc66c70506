"""What large programs and long loops get from the optimizer."""

import re

from support import CommandTest


class Hurrying(CommandTest):
    def counts(self, *options):
        result = self.brisk("--no-cache", "--stats", *options, self.install("many-methods.cs"))
        self.assertEqual((result.returncode, result.stdout), (0, "True\n"), result.stderr)
        labels = ("methods optimized in a hurry", "optimized methods")
        return [int(re.search(rf"{label} +(\d+)", result.stderr)[1]) for label in labels]

    def test_methods_are_hurried_and_the_busy_ones_then_optimized_in_full(self):
        hurried, full = self.counts("--stress=foreground")
        unhurried, all_in_full = self.counts("--stress=foreground", "--off=hurry")
        self.assertGreater(hurried, 100)
        self.assertEqual(unhurried, 0)
        self.assertLess(full, all_in_full - 100)
        self.assertGreater(hurried + full, all_in_full)


class Continuations(CommandTest):
    def test_the_baseline_frame_keeps_no_node_that_the_loop_has_passed(self):
        output = self.output("--no-cache", "--stress=foreground", self.install("walked-lists.cs"))
        self.assertEqual(output.split(), ["True"] * 3)

    def test_one_serves_a_loop_whose_body_starts_with_another(self):
        result = self.brisk("explain", "--no-cache", "--all", self.install("long-runs.cs"), "loop")
        self.assertEqual((result.stdout + result.stderr).count("== Program.Peaks"), 1)


class Recursion(CommandTest):
    def test_its_frames_do_not_keep_the_objects_of_earlier_runs(self):
        most_alive = self.output("--no-cache", "--stress=foreground", self.install("long-runs.cs"), "recursion")
        self.assertIn(int(most_alive), range(1, 8))
