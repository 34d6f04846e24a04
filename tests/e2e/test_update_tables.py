"""`make tables`, against an index in a folder."""

import os
import subprocess
import sys
import tempfile
import unittest
import zipfile
from pathlib import Path

TOOL = Path(__file__).resolve().parents[2] / "tools/update_tables.py"
BUILDS = """builds = [
  { framework = "one", first = "1.0", last = "1.1", cuda = "12", install = "one[cuda]", windows = true },
  { framework = "two", first = "2.0", cuda = "13", install = "two[cuda]", listed = "two-plugin" },
]
"""
ONE = [
    "one-0.9.0-cp39-cp39-manylinux1_x86_64.whl",
    "one-1.0.0-cp37-cp37m-manylinux_2_17_x86_64.manylinux2014_x86_64.whl",
    "one-1.0.0-cp310-cp310-manylinux_2_27_x86_64.manylinux_2_28_x86_64.whl",
    "one-1.0.0-cp311-cp311-manylinux_2_34_aarch64.whl",
    "one-1.0.0-cp38-cp38m-win_amd64.whl",
    "one-1.0.0-1-cp313-cp313t-win_amd64.whl",
    "one-1.0.0.tar.gz",
    "one-1.1.0rc1-cp312-cp312-win_amd64.whl",
    "one-1.2.0-cp312-cp312-win_amd64.whl",
]


def plugin(version, python="cp312"):
    return f"two_plugin-{version}-{python}-{python}-manylinux2014_x86_64.whl"


class UpdateTables(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.table = self.folder / "published.toml"
        self.table.write_text("")
        (self.folder / "releases.toml").write_text(BUILDS)
        (self.folder / "addon_wheels.toml").write_text("")
        (self.folder / "library_needs.toml").write_text("")
        (self.folder / "packages.toml").write_text("")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
        self.environment |= {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": (self.folder / "simple").as_uri()}
        self.publish("one", ONE)
        self.publish("two-plugin", [plugin("2.0.0"), plugin("2.0.1")])
        self.expect(0, "one 1.0.0 is new", "--write")

    def publish(self, package, files, yanked=()):
        page = self.folder / "simple" / package / "index.html"
        page.parent.mkdir(parents=True, exist_ok=True)
        links = [f'<a href="../../files/{name}#sha256=00">{name}</a>' for name in files]
        page.write_text("\n".join(links + [f'<a href="{name}" data-yanked>{name}</a>' for name in yanked]))

    def expect(self, status, text, *options):
        command = [sys.executable, "-B", TOOL, "--data", self.folder, *options]
        result = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        self.assertIn(text, result.stdout + result.stderr)

    def rows(self):
        return [line.strip(" {},") for line in self.table.read_text().splitlines() if line.startswith("  {")]

    def test_writes_the_wheels_of_the_builds_and_no_others(self):
        expected = [
            'package = "one", versions = "1.0.0", on_linux = "3.7 3.10", on_windows = "3.13t", glibc = "2.27"',
            'package = "two-plugin", versions = "2.0.0 2.0.1", on_linux = "3.12", glibc = "2.17"',
        ]
        self.assertEqual(self.rows(), expected)
        self.expect(0, "agrees with the index: 3 releases")

    def test_reads_what_an_addon_needs_from_its_wheel(self):
        (self.folder / "packages.toml").write_text('  { name = "extra", first = "0.2" },\n')
        wheels = ["extra-0.2.post1-cp39-abi3-manylinux_2_28_x86_64.whl", "extra-0.2.post1-cp38-none-win_amd64.whl"]
        self.publish("extra", ["extra-0.1-py3-none-any.whl", *wheels])
        (self.folder / "files").mkdir()
        with zipfile.ZipFile(self.folder / "files" / wheels[0], "w") as wheel:
            needs = ["torch (==2.4.1)", "numpy", "torch>=9; extra == 'next'"]
            wheel.writestr("extra.dist-info/METADATA", "".join(f"Requires-Dist: {one}\n" for one in needs))
        self.expect(1, "extra 0.2.post1 is new")
        self.expect(0, "extra 0.2.post1 is new", "--write")
        row = 'versions = "0.2.post1", needs = "torch==2.4.1", on_linux = "3.9+", on_windows = "3.8", glibc = "2.28" }'
        self.assertIn(row, (self.folder / "addon_wheels.toml").read_text())
        self.expect(0, "addon_wheels.toml agrees with the index")

    def test_reads_what_a_framework_needs_of_nvidias_packages(self):
        (self.folder / "packages.toml").write_text('  { package = "two-plugin", needs_from = "2.0.1" },\n')
        (self.folder / "files").mkdir()
        with zipfile.ZipFile(self.folder / "files" / plugin("2.0.1"), "w") as wheel:
            needs = ["nvidia-nccl-cu13 >=2.1 ; extra == 'with-cuda'", "numpy", "nvidia-ml-py; extra == 'test'"]
            wheel.writestr("two.dist-info/METADATA", "".join(f"Requires-Dist: {one}\n" for one in needs))
        self.expect(1, "two-plugin 2.0.1 is new in library_needs.toml")
        self.expect(0, "", "--write")
        self.assertIn('"2.0.1", needs = "nvidia-nccl-cu13>=2.1" }', (self.folder / "library_needs.toml").read_text())
        self.expect(0, "")

    def test_lists_arm_wheels_only_for_a_build_that_is_for_arm(self):
        for_arm = (
            '  { framework = "one", arch = "aarch64", first = "1.0", last = "1.1", cuda = "13", install = "one" },\n'
        )
        (self.folder / "releases.toml").write_text(BUILDS.replace("[\n", "[\n" + for_arm))
        self.expect(0, "one 1.0.0 has", "--write")
        self.assertIn('glibc = "2.27", on_arm = "3.11", arm_glibc = "2.34"', self.rows()[0])
        self.expect(0, "agrees with the index")

    def test_reports_a_new_release_and_writes_only_when_told(self):
        before = self.rows()
        self.publish("two-plugin", [plugin("2.0.0"), plugin("2.0.1"), plugin("2.10.0")])
        self.expect(1, "two-plugin 2.10.0 is new")
        self.assertEqual(self.rows(), before)
        self.expect(0, "check releases.toml", "--write")
        self.assertIn('versions = "2.0.0 2.0.1 2.10.0"', self.rows()[-1])
        self.expect(0, "agrees")

    def test_follows_added_and_yanked_wheels(self):
        self.publish("two-plugin", [plugin("2.0.0"), plugin("2.0.0", "cp313")], yanked=[plugin("2.0.1")])
        self.expect(1, 'two-plugin 2.0.0 has on_linux = "3.12 3.13"')
        self.expect(0, "two-plugin 2.0.1 has no wheel", "--write")
        self.assertEqual(
            self.rows()[1:], ['package = "two-plugin", versions = "2.0.0", on_linux = "3.12 3.13", glibc = "2.17"']
        )
        self.expect(0, "agrees")

    def test_keeps_what_the_index_lacks(self):
        before = self.rows()
        self.publish("two-plugin", [plugin("2.0.1")])
        self.expect(1, "two-plugin 2.0.0 is not on this index", "--write")
        (self.folder / "simple/one/index.html").unlink()
        self.expect(1, "one 1.0.0 is not on this index", "--write")
        self.assertEqual(self.rows(), before)

    def test_writes_nothing_if_a_listing_cannot_be_read(self):
        before = self.rows()
        self.publish("one", [*ONE, "one-1.1.0-cp312-cp312-win_amd64.whl"])
        (self.folder / "simple/two-plugin/index.html").write_bytes(b"\xff")
        self.expect(2, "the listing of two-plugin cannot be read", "--write")
        self.assertEqual(self.rows(), before)

    def test_takes_the_index_from_pips_file(self):
        settings = self.folder / "pip.conf"
        settings.write_text(f"[global]\nindex-url = {self.environment.pop('PIP_INDEX_URL')}\n")
        self.environment["PIP_CONFIG_FILE"] = str(settings)
        self.expect(0, "agrees")


if __name__ == "__main__":
    unittest.main()
