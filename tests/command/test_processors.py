"""Processors that lack the optional instruction sets."""

from support import CommandTest


class WithoutAvx2(CommandTest):
    def test_vectors_match_those_of_stock_without_avx(self):
        plain = {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-AVX2,-BMI2", "DOTNET_EnableAVX": "0"}
        for name, mode in [("every-method.cs", "baseline"), ("vector-values.cs", "optimized")]:
            app = self.install(f"../../programs/simd/{name}")
            result = self.assert_as_stock(app, BRISK_OPTIONS=f"--no-cache --verify --jit={mode}", **plain)
            self.assertNotIn("Avx", result.stdout)
