"""Abnormal ends, and the states of interface call sites."""

import re
import signal

from support import CommandTest

MODES = ["--jit=tiered", "--jit=baseline", "--jit=optimized"]


class Failures(CommandTest):
    def assert_aborts(self, how, pattern):
        app = self.install("failures.cs")
        for mode in MODES:
            result = self.brisk(mode, app, how)
            self.assertEqual((result.returncode, result.stdout), (-signal.SIGABRT, ""), result.stderr)
            self.assertRegex(result.stderr, pattern)

    def test_a_stack_overflow_folds_the_recursion(self):
        folded = r"(?s)\AStack overflow\.\n.*Repeated \d{4,} times:\n-+\n(   at Program\.P[io]ng\(Int32\)\n){2}-+\n"
        self.assert_aborts("overflow", folded + r".*   at Program\.Main\(System\.String\[\]\)\n\Z")
        self.assert_aborts("overflow-on-thread", folded)

    def test_an_exception_on_another_thread_ends_the_process(self):
        self.assert_aborts(
            "throw-on-thread", r"\AUnhandled exception\. System\.InvalidOperationException: on a thread\n"
        )

    def test_fail_fast_runs_no_finally(self):
        self.assert_aborts("fail-fast", r"(?s)\AProcess terminated\.\ngiving up\n.*at Program\.Main")

    def test_a_wild_store_is_fatal(self):
        self.assert_aborts("wild-store", r"(?s)\AFatal error\.\nSystem\.AccessViolationException: .*at Program\.Main")


class CallSites(CommandTest):
    def count_sites(self, app, classes):
        report = self.brisk("--stats", "--jit=baseline", app, "x" * (classes + 1)).stderr
        return [
            int(re.search(rf"call sites {state} +(\d+)", report)[1]) for state in ["bound to one class", "gone general"]
        ]

    def test_a_site_is_bound_and_then_goes_general(self):
        app = self.install("failures.cs")
        bound, general = self.count_sites(app, 0)
        self.assertEqual(self.count_sites(app, 1), [bound + 1, general])
        self.assertEqual(self.count_sites(app, 4), [bound + 1, general + 1])
