"""What is too slow for `make test`, or needs large tools: a build from a fresh clone, a browser, and perf."""

import html
import json
import os
import re
import shutil
from pathlib import Path

import toolchain
from installation import InstallationTest
from support import BRISK

# Appended to the page: clicks the hot line of source, and leaves what the page then holds in the title.
PROBE = """<script>
const texts = selector => [...document.querySelectorAll(selector)].map(node => node.textContent);
[...document.querySelectorAll(".row.source")].find(row => row.textContent.includes("sum +=")).click();
document.title = JSON.stringify({title: document.title, images: document.images.length, heading: texts("h2"),
  source: texts(".source.lit"), il: texts(".il.lit"), code: texts(".instruction.lit"), decisions: texts(".decision"),
  lefts: [...document.querySelectorAll("section")].map(column => column.offsetLeft)});
</script>"""


class Release(InstallationTest):
    def test_a_clone_installs_and_outlives_its_checkout(self):
        checkout, prefix = self.folder / "checkout", self.folder / "prefix"
        self.assertEqual(self.run_command("git", "clone", "-q", toolchain.ROOT.as_uri(), checkout).stderr, "")
        self.make(f"-j{len(os.sched_getaffinity(0))}", "install", f"PREFIX={prefix}", checkout=checkout)
        shutil.rmtree(checkout)
        self.assert_runs_programs(prefix)
        self.assert_builds_the_example(prefix)
        self.assertIn("--heap-report", self.run_command("man", "-M", prefix / "share/man", "brisk").stdout)

    def test_the_page_in_a_browser(self):
        page = self.folder / "page.html"
        self.output("explain", self.install("shapes.cs"), "--html", page)
        page.write_text(page.read_text() + PROBE)
        offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
        flags = ["--headless", "--no-sandbox", "--window-size=1500,900", f"--user-data-dir={self.folder}/browser"]
        shown = self.run_command("chromium", *flags, *offline, "--dump-dom", page.as_uri()).stdout
        state = json.loads(html.unescape(re.search(r"<title>(.*?)</title>", shown)[1]))
        self.assertEqual((state["title"], state["images"]), ("Shapes.Hot · brisk explain", 0))
        self.assertEqual(state["heading"], ["Shapes.Hot(List<IShape>, int[])"])
        self.assertIn("</script><img src=x", state["source"][0])
        self.assertRegex(" ".join(state["il"]), "IShape::Area")
        self.assertNotRegex(" ".join(state["il"]), "newarr")
        self.assertRegex(" ".join(state["code"]), "mulsd")
        self.assertRegex(" ".join(state["decisions"]), "seen: Circle")
        self.assertEqual(len(set(state["lefts"])), 3)

    def test_perf_names_managed_frames(self):
        program = [BRISK, "--perf-map", self.install("shapes.cs")]
        self.run_command("perf", "record", "-o", "perf.data", "-g", "-e", "cpu-clock:u", "--no-buildid-cache", *program)
        stacks = self.run_command("perf", "script").stdout
        for path in set(re.findall(r"/tmp/perf-\d+\.map", stacks)):
            Path(path).unlink()
        self.assertRegex(stacks, r"Shapes\.Hot \[optimized\].*\n.*Shapes\.Main \[")
