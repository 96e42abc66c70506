"""`brisk explain`: its text, its JSON, its page, and where it finds source."""

import json
import random
import re
import shutil

import toolchain
from support import PROGRAMS, CommandTest

HOT_LINE = "sum += shapes[order[i]].Area();"


def section(report, name):
    return re.search(rf"(?ms)^== {re.escape(name)} \(.*?(?=^== |\Z)", report)[0]


def flatten(decisions):
    for decision in decisions:
        yield decision
        yield from flatten(decision.get("inside", []))


class Explain(CommandTest):
    def explain(self, *options, app=None):
        return self.output("explain", app or self.install("shapes.cs"), *options)

    def compile_variant(self, change=lambda text: text, encoding="utf-8"):
        """Compiles a copy of shapes.cs whose source lies in the scratch folder."""
        source = self.folder / "späte form" / "shapes.cs"
        source.parent.mkdir()
        source.write_bytes(change((PROGRAMS / "shapes.cs").read_text()).encode(encoding))
        return source, toolchain.compile_into(source, source.parent)

    def test_the_hottest_method_comes_first_with_its_decisions_at_their_lines(self):
        report = self.explain()
        self.assertRegex(report, r"\A3000 True\n\nTime in compiled code .*\n +\d+\.\d%  Shapes.Hot\n")
        self.assertEqual(re.search(r"(?m)^== (\S+)", report)[1], "Shapes.Hot")
        hot = section(report, "Shapes.Hot")
        self.assertIn(f"\n  shapes.cs:32  {HOT_LINE}", hot)
        self.assertRegex(hot, r"seen: Circle 7\d%, Square 2\d%")
        self.assertRegex(hot, r"guarded: .*Circle for Circle.Area")
        self.assertRegex(hot, r"\n    IL_\w+  inlined: .*List<IShape>.get_Item\n      IL_")
        self.assertRegex(hot, r"shapes.cs:34 .*\n +IL_\w+  allocation kept: .*int\[\].*\n +hint: ")
        self.assertRegex(hot, r"deoptimizes if the guards fail: .*\(happened (once|\d+ times)\)\n +hint: ")
        self.assertRegex(hot, r"range check kept: .*\n +hint: ")

    def test_a_call_shows_the_state_of_its_cache(self):
        self.assertRegex(self.explain("--method=Lukewarm"), r"seen: Slow<\w+> 1\d%(.*\n)+.*a hash table of \d classes")

    def test_top_and_all_choose_how_much_is_shown(self):
        report = self.explain("--top=1")
        self.assertEqual(report.count("\n== "), 1)
        self.assertRegex(report, r"Optimized bodies left out: \d+")
        self.assertGreater(section(self.explain("--all"), "Shapes.Hot").count("IL_"), report.count("IL_"))

    def test_machine_code_is_interleaved_with_source(self):
        report = self.explain("--method=Hot", "--asm")
        self.assertRegex(report, r"; shapes.cs:9  public double Area.*\n(?: [^;]*\n)*? .*v?mulsd")
        self.assertRegex(report, r";   allocation kept: ")
        self.assertRegex(report, r"  ; Circle\n")

    def test_json_stands_alone_on_standard_output(self):
        result = self.brisk("explain", self.install("shapes.cs"), "--json", "--asm", "--ir")
        self.assertEqual(result.stderr, "3000 True\n")
        method = json.loads(result.stdout)["methods"][0]
        self.assertEqual((method["name"], method["parameters"]), ("Shapes.Hot", "(List<IShape>, int[])"))
        seen = next(decision for decision in flatten(method["decisions"]) if decision["outcome"] == "seen")
        self.assertEqual((seen["line"], [entry["name"] for entry in seen["seen"]]), (32, ["Circle", "Square"]))
        self.assertEqual(sum(row["samples"] for row in method["code"]), method["samples"])
        self.assertIn("after ", method["ir"])

    def test_the_page_holds_source_as_data(self):
        self.assertEqual(self.explain("--html", "page.html"), "3000 True\n")
        page = (self.folder / "page.html").read_text()
        self.assertNotIn("<img", page)
        method = json.loads(re.search(r'id="document">(.*?)</script>', page)[1])["methods"][0]
        self.assertIn("</script><img src=x", "".join(method["source"]["lines"]))
        self.assertIn("ldelem.i4", [row["text"] for row in method["frames"][0]["il"]])

    def test_a_page_replaces_only_a_page(self):
        app = self.install("sums.cs")
        for _ in range(2):
            self.output("explain", app, "--jit=optimized", "--html=page.html")
        self.assert_refused(self.brisk("explain", app, "--html", app), "is not a page")
        self.assert_refused(self.brisk("explain", app, "--html=missing/page.html"), "missing/page.html")
        self.assertEqual(self.output(app), "12\n")

    def test_source_as_people_save_it(self):
        source, app = self.compile_variant(
            lambda text: text.replace("\n", "\r\n").replace("é", "é\x1b[2J"), "utf-8-sig"
        )
        self.assertRegex(self.explain(app=app), rf"shapes.cs:32  {re.escape(HOT_LINE)}.* é\?\[2J\n")
        source.write_text("// edited\n" + source.read_text())
        self.assertIn("shapes.cs:32  (the file has changed since it was compiled)\n", self.explain(app=app))
        source.unlink()
        self.assertIn("  shapes.cs:32\n", self.explain(app=app))

    def test_an_embedded_pdb(self):
        _, app = self.compile_variant(lambda text: text.replace("debug:portable", "debug:embedded"))
        self.assertFalse(app.with_suffix(".pdb").exists())
        self.assertIn(f"shapes.cs:32  {HOT_LINE}", self.explain(app=app))

    def test_a_damaged_or_foreign_pdb_leaves_il_offsets(self):
        app = self.install("shapes.cs")
        pdb = app.with_suffix(".pdb")
        whole = pdb.read_bytes()
        identity = whole.index(b"#Blob") + 8
        for damaged in (whole[: len(whole) // 2], whole[:identity] + bytes(16) + whole[identity + 16 :]):
            pdb.write_bytes(damaged)
            self.assertRegex(self.explain("--method=Hot", app=app), r"bytes\)\n  IL_\w{4}  ")

    def test_no_damage_to_a_pdb_crashes(self):
        _, app = self.compile_variant(lambda text: text.replace("60000", "1"))
        whole, chance = app.with_suffix(".pdb").read_bytes(), random.Random(7)
        for _ in range(15):
            damaged = bytearray(whole)
            for _ in range(8):
                damaged[chance.randrange(min(len(whole), 1500))] = chance.choice(
                    [0, 1, 0x7F, 0xDF, 0xFF, chance.randrange(256)]
                )
            app.with_suffix(".pdb").write_bytes(damaged)
            report = self.brisk(
                "explain", app, "--stress=tier", "--method=Shapes.*", "--json", "--html=page.html"
            ).stdout
            self.assertTrue(json.loads(report)["methods"])

    def test_a_cs_file_has_lines(self):
        script = shutil.copy(PROGRAMS / "shapes.cs", self.folder)
        self.assertRegex(self.brisk("explain", script, "--method=Hot").stdout, r"shapes.cs:32  sum")
