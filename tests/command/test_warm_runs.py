"""A warm run owes its speed to earlier runs, and nothing else."""

import re

from support import CommandTest

LAST_LINE = "0\n"


class WarmRuns(CommandTest):
    def setUp(self):
        super().setUp()
        self.app = self.install("warm.cs")
        self.cache = self.folder / "cache file"

    def counts(self, *arguments, expected, options=None, **environment):
        """The statistics of a correct run."""
        options = ["--stress=tier", "--verify", "--cache", self.cache] if options is None else options
        result = self.brisk("--stats", *options, self.app, *arguments, **environment)
        self.assertEqual((result.returncode, result.stdout), (0, expected + LAST_LINE), result.stderr)
        return {label: int(count) for label, count in re.findall(r"^ +(\S.*?) +(\d+)$", result.stderr, re.MULTILINE)}

    def plug_ins(self):
        """Two builds of the library, which the application no longer has beside it."""
        library = self.app.with_name("Greeter.dll")
        for word in ("morning", "evening"):
            content = library.read_bytes().replace("morning".encode("utf-16-le"), word.encode("utf-16-le"))
            (self.folder / word).write_bytes(content)
        library.unlink()

    def fold(self, factor):
        total = sum(index * factor + factor + (3 if factor % 2 else 4) for index in range(1000))
        return self.counts("fold", expected=f"{total}\n", FACTOR=factor)

    def test_optimized_code_is_reused(self):
        first, second = self.fold(2), self.fold(2)
        self.assertGreater(second["optimized bodies from the cache"], first["optimized methods"] / 2)
        self.assertLess(second["optimized methods"], first["optimized methods"] / 2)

    def test_a_folded_static_does_not_outlive_its_run(self):
        for factor in (1, 0, 1, 2, 3, 5, 5):
            self.fold(factor)

    def test_a_folded_number_is_not_written(self):
        # No address has these bytes in it: the third is too high for a low one, and the second is odd.
        secret = 0x9B5743
        self.fold(secret)
        self.assertNotIn(secret.to_bytes(4, "little"), self.cache.read_bytes())

    def test_emitted_code_is_not_saved_and_the_rest_is(self):
        compiled = []
        for secret in ("first-secret", "second-secret", "third-secret"):
            compiled.append(self.counts("emit", secret, expected=f"{secret}\n{secret}\nTrue\n")["baseline methods"])
            for encoding in ("utf-8", "utf-16-le"):
                self.assertNotIn(secret.encode(encoding), self.cache.read_bytes())
        self.assertLess(compiled[2], compiled[0] / 20)

    def assert_plug_ins_are_fresh(self, way, options=None):
        compiled = [
            self.counts(way, self.folder / word, expected=f"good {word}\n", options=options)["baseline methods"]
            for word in ("morning", "evening", "morning")
        ]
        self.assertLess(compiled[2], compiled[0] / 10, way)

    def test_a_plug_in_is_not_saved_and_the_rest_is(self):
        self.plug_ins()
        for way in ("context", "from", "bytes"):
            self.cache.unlink(missing_ok=True)
            self.assert_plug_ins_are_fresh(way)

    def test_a_reference_that_the_program_resolves_is_asked_for_again(self):
        self.plug_ins()
        self.assert_plug_ins_are_fresh("resolve", options=[])
        self.assertEqual(len(list(self.cache_folder.glob("warm.dll-*.cache"))), 1)
