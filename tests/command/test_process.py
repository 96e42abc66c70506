"""The heap and the threads under the process's limits and signals."""

import os
import signal
import subprocess

import toolchain
from support import BRISK, CommandTest, write_config

LIST_SUM = 3000 * sum(range(2000))


class Process(CommandTest):
    def setUp(self):
        super().setUp()
        self.app = self.install("process.cs")

    def run_app(self, *arguments, under=(), **environment):
        result = self.run_command(*under, BRISK, "--no-cache", self.app, *arguments, **environment)
        self.assertEqual((result.returncode, result.stderr), (0, ""))
        return result.stdout.split()

    def test_ten_million_points_take_40_and_240_megabytes(self):
        self.assertEqual(self.run_app("points"), ["40", "240"])

    def test_memory_goes_back_to_the_system(self):
        self.assertGreater(int(self.run_app("give-back")[0]), 75)

    def test_a_giant_array_takes_memory_only_where_it_is_touched(self):
        megabytes, is_intact = self.run_app("sparse")
        self.assertLess(int(megabytes), 100)
        self.assertEqual(is_intact, "True")

    def test_a_hard_limit_from_the_environment_or_the_configuration(self):
        expected = [str(48 << 20), "True", "5000000"]
        self.assertEqual(self.run_app("limit", DOTNET_GCHeapHardLimit="0x3000000"), expected)
        write_config(self.app, configProperties={"System.GC.HeapHardLimit": 48 << 20})
        self.assertEqual(self.run_app("limit"), expected)

    def test_marking_is_in_the_background_unless_that_is_switched_off(self):
        self.assertEqual(self.run_app("churn"), ["Interactive", "True", "3200000"])
        write_config(self.app, configProperties={"System.GC.Concurrent": False})
        self.assertEqual(self.run_app("churn"), ["Batch", "False", "3200000"])

    def test_a_gigabyte_of_address_space_is_enough(self):
        limit = ["prlimit", f"--as={1 << 30}"]
        self.assertEqual(self.run_app("tasks", under=limit, DOTNET_PROCESSOR_COUNT=2), ["2", str(2 * LIST_SUM)])
        self.assertEqual(self.run_app("exhaust", under=limit), ["True", "5000000"])

    def test_a_program_goes_on_after_it_has_used_up_its_address_space(self):
        self.app = self.install("address-space.cs", "limited")
        for way in ("threads", "native", "handles", "monitors", "marker"):
            output = self.run_app(way, under=["prlimit", f"--as={1 << 30}"], DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1)
            self.assertEqual(output, [way, "True", "400000", "True", "7"])

    def test_one_processor_is_enough(self):
        one = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
        self.assertEqual(self.run_app("tasks", under=one), ["1", str(2 * LIST_SUM)])
        self.assertEqual(self.run_app("churn", under=one), ["Interactive", "True", "3200000"])

    def test_a_collection_may_come_inside_a_foreign_signal_handler(self):
        for is_on_alternate_stack in "01":
            output = self.run_app("interrupted", is_on_alternate_stack, BRISK_OPTIONS="--verify")
            self.assertEqual(output, ["0"])

    def test_a_thread_is_stopped_although_the_signal_is_blocked_or_taken(self):
        self.app = self.install("blocked-signals.cs", "blocked")
        for way in ("block", "callback", "ignore", "swallow"):
            self.assertEqual(self.run_app(way, BRISK_OPTIONS="--verify"), ["0", "kkkk"], way)
        for option in ("--block-signal", "--ignore-signal=RTMIN"):
            self.assertEqual(self.run_app("inherit", under=["env", option]), ["0", "kkkk"], option)

    def test_a_thread_that_no_signal_reaches_is_named(self):
        result = self.brisk("--no-cache", self.install("blocked-signals.cs", "blocked"), "raw")
        self.assertEqual(result.returncode, -signal.SIGABRT)
        self.assertIn("cannot be stopped for a collection", result.stderr)

    def test_a_closed_pipe_is_an_exception(self):
        self.assertEqual(self.assert_as_stock(self.app, "closed-pipe").stdout, "Broken pipe\n")

    def test_an_assembly_that_is_cut_short_while_in_use_is_named(self):
        result = self.brisk("--no-cache", self.app, "truncate")
        self.assertNotEqual(result.returncode, 0)
        self.assertIn(f"brisk: {self.app} was cut short", result.stderr)

    def test_children_are_waited_for_where_their_signal_is_ignored(self):
        result = self.run_command("env", "--ignore-signal=CHLD", BRISK, "compile", self.app, "AwaitSignal")
        self.assertEqual((result.returncode, result.stdout), (0, "1 methods compiled, 0 failed\n"), result.stderr)

    def outcome_of_signal(self, runtime, handling, number):
        # A shell that runs the tests in the background has SIGINT ignored.
        command = ["env", "--default-signal", *runtime, self.app, "signal", handling]
        with subprocess.Popen(
            command, env=self.environment(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        ) as process:
            self.addCleanup(process.kill)
            self.assertEqual(process.stdout.readline(), b"ready\n")
            process.send_signal(number)
            return process.communicate(timeout=60)[0], process.returncode

    def test_interrupt_and_terminate_do_what_they_do_on_stock(self):
        cases = [("none", signal.SIGINT), ("console", signal.SIGINT)]
        cases += [(handling, signal.SIGTERM) for handling in ("none", "cancel", "observe")]
        for case in cases:
            expected = self.outcome_of_signal([toolchain.find_sdk().dotnet], *case)
            self.assertEqual(self.outcome_of_signal([BRISK, "--no-cache"], *case), expected, case)
