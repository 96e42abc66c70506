"""Collectible code gives its memory back."""

from support import CommandTest


class LevelMemory(CommandTest):
    def assert_level(self, kind, count):
        """Kept, each kind would add over 25 MB in the second half."""
        sizes = [float(line) for line in self.output("--no-cache", self.install("churn.cs"), kind, str(count)).split()]
        self.assertEqual(len(sizes), 10)
        self.assertLess(sizes[-1] - max(sizes[:5]), 10, sizes)

    def test_load_contexts(self):
        self.assert_level("contexts", 1000)

    def test_emitted_assemblies(self):
        self.assert_level("assemblies", 6000)

    def test_dynamic_methods(self):
        self.assert_level("methods", 100000)

    def test_a_few_dynamic_methods_with_long_literals(self):
        self.assert_level("literals", 400)

    def test_loading_one_file_again(self):
        self.assert_level("reloads", 100000)
