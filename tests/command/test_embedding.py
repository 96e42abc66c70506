"""libbrisk, from C, C++ and a process that opens it late."""

import functools
import os
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import toolchain
from support import CommandTest

SOURCES = Path(__file__).parent / "embedding"
LIBRARIES = toolchain.BUILD / "lib"
EXAMPLE = toolchain.ROOT / "examples/hot-reload"
STRICT = ["-Wall", "-Wextra", "-Werror"]
BUILD_LOCK = threading.Lock()


def flags(*options):
    command = ["pkg-config", "--cflags", "--libs", *options, LIBRARIES / "pkgconfig/brisk.pc"]
    return [*shlex.split(subprocess.check_output(command, text=True)), f"-Wl,-rpath,{LIBRARIES}"]


@functools.cache
def build_host(is_static):
    """The static one is not position-independent either."""
    host = toolchain.BUILD / ("embedding-static" if is_static else "embedding-shared")
    linking = ["-no-pie", LIBRARIES / "libbrisk.a", "-Wl,--as-needed", *flags("--static")] if is_static else flags()
    subprocess.run(["cc", *STRICT, "-o", host, SOURCES / "host.c", *linking], check=True)
    return host


class Embedding(CommandTest):
    def run_scenario(self, name, is_static=False, **environment):
        with BUILD_LOCK:
            host = build_host(is_static)
        return self.run_command(host, name, toolchain.compile_cached(SOURCES / "Subject.cs"), **environment)

    def check(self, name, **options):
        result = self.run_scenario(name, **options)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, "", ""), name)

    def check_in_each_tier(self, name):
        for options in ("", "--jit=optimized --verify", "--stress=gc,tier"):
            self.check(name, BRISK_OPTIONS=options)

    def test_types_and_members_are_found_by_name(self):
        self.check("names")

    def test_objects_fields_and_arrays(self):
        self.check_in_each_tier("objects")

    def test_invoking_and_exceptions(self):
        self.check_in_each_tier("calls")

    def test_function_pointers(self):
        self.check_in_each_tier("function_pointers")

    def test_internal_calls(self):
        self.check_in_each_tier("internal_calls")

    def test_contexts_have_their_own_statics_and_go_when_unloaded(self):
        self.check("contexts")

    def test_any_thread_may_call(self):
        self.check("threads")

    def test_foreign_signals_reach_the_host(self):
        self.check("signals")

    def test_unusual_types_and_callers(self):
        self.check("oddities")

    def test_a_host_may_occupy_the_low_addresses(self):
        self.check("crowded")

    def test_the_static_library_serves_a_program_at_a_fixed_address(self):
        for name in ("objects", "internal_calls", "threads"):
            self.check(name, is_static=True)
        self.assertNotIn("libbrisk", self.run_command("ldd", build_host(True)).stdout)

    def test_main_runs_and_the_cache_is_used(self):
        for compiled in (r"[1-9]\d\d", r"\d\n"):
            result = self.run_scenario("application")
            self.assertEqual((result.returncode, result.stdout), (0, "a+b\nexit\n"), result.stderr)
            self.assertRegex(result.stderr, r"baseline methods +" + compiled)

    def test_only_brisk_symbols_are_exported(self):
        for option, name in (("--dynamic", "libbrisk.so"), ("--extern-only", "libbrisk.a")):
            symbols = self.run_command("nm", option, "--defined-only", "-j", LIBRARIES / name).stdout.split()
            self.assertIn("brisk_start", symbols)
            self.assertEqual([symbol for symbol in symbols if not symbol.startswith("brisk")], [])

    def test_a_cpp_host(self):
        (self.folder / "host.cpp").write_text("""
            #include <brisk.h>
            #include <cstdio>
            int main() {
                BriskError *error = nullptr;
                brisk_start(nullptr, &error);
                BriskMethod *max = brisk_find_method(brisk_find_type(nullptr, "Math", &error), "Max(int, int)", &error);
                BriskValue arguments[] = {brisk_integer(3), brisk_integer(8)};
                std::printf("%ld", brisk_invoke(max, nullptr, arguments, 2, &error).integer);
            }""")
        built = self.run_command("c++", "-std=c++11", "-pedantic", *STRICT, "host.cpp", *flags())
        self.assertEqual(self.run_command("./a.out").stdout, "8", built.stderr)

    def test_a_running_interpreter_can_open_the_library(self):
        script = f"""if True:
            import ctypes, threading
            threading.Thread(target=threading.Event().wait, daemon=True).start()
            brisk = ctypes.CDLL({str(LIBRARIES / "libbrisk.so")!r})
            def call(name, *arguments):
                getattr(brisk, name).restype = ctypes.c_void_p
                return ctypes.c_void_p(getattr(brisk, name)(*arguments, None))
            call("brisk_start", None)
            root = call("brisk_find_method", call("brisk_find_type", None, b"Math"), b"Sqrt")
            print(ctypes.CFUNCTYPE(ctypes.c_double, ctypes.c_double)(call("brisk_function_pointer", root).value)(81))
        """
        result = self.run_command(sys.executable, "-c", script)
        self.assertEqual(result.stdout, "9.0\n", result.stderr)

    def compile_plugin(self, folder, text):
        source = self.folder / folder / "Plugin.cs"
        source.parent.mkdir()
        source.write_text(text + "static class Unused { static void Main() { } }")
        return toolchain.compile_cached(source)

    def test_the_example_reloads_its_plugin(self):
        text = (EXAMPLE / "Plugin.cs").read_text()
        first, second = (
            self.compile_plugin("first", text),
            self.compile_plugin("second", text.replace("Upper", "Lower")),
        )
        subprocess.run(["cc", *STRICT, "-o", self.folder / "host", EXAMPLE / "host.c", *flags()], check=True)
        plugin = shutil.copyfile(first, self.folder / "Plugin.dll")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        with subprocess.Popen(
            ["timeout", "120", self.folder / "host", plugin], env=self.environment(), **pipes
        ) as host:

            def say(line, *answers):
                host.stdin.write(line + "\n")
                for answer in answers:
                    self.assertIn(answer, host.stdout.readline())

            say("Ab", "[host] loaded", "1: AB")
            say("", "System.ArgumentException: the line is empty")
            plugin.write_bytes(b"half written")
            os.utime(plugin, (1, 1))
            say("Cd", "BadImageFormatException", "2: CD")
            shutil.copyfile(second, plugin)
            say("Ef", "[host] loaded", "3: ef")
        self.assertEqual(host.returncode, 0)
