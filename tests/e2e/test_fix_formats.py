"""Journals and a manifest as each format was first written. Every later release must open these very files."""

import json
import os
import shutil
import unittest
from pathlib import Path

from repair_scene.scene import Scene, numpy, tensorflow, unpack

STORED = Path(__file__).parent / "repair_scene/schema_1"


class StoredFormats(Scene):
    def test_the_manifest_is_read_by_the_hook_and_by_check(self):
        self.install(tensorflow())
        self.install_libraries()
        self.skip_if_cuda_11_is_installed()
        self.expect("repaired", "fix", "--yes")
        stored = (STORED / "repair.json").read_bytes()
        for text in (stored, b"\xef\xbb\xbf" + stored.replace(b"\n", b"\r\n")):
            unpack({"_whygpu/repair.json": text}, self.site)
            self.assertTrue(self.imports())
            self.expect("ok", "check")

    def lay_out_journal(self, folder, edit=lambda change: None):
        """Each replaced NumPy 2.1.0 with 1.26.4. Returns the originals."""
        change = json.loads((folder / "change.json").read_text())
        edit(change)
        originals = {entry["path"]: entry["path"].encode() for entry in change["removed"]}
        unpack({f"1/old/{n}": text for n, text in enumerate(originals.values())} | {"1/done": b""}, self.journal)
        shutil.copy(folder / "journal.json", self.journal)
        (self.journal / "1/change.json").write_text(json.dumps(change))
        for entry in change["added"]:
            name = entry["path"].partition("site-packages/")[2]
            unpack({entry["path"]: numpy("1.26.4")[name] if "hash" in entry else bytes(entry["size"])}, self.prefix)
            os.utime(self.prefix / entry["path"], ns=(0, entry["modified"]))
        return originals

    def expect_originals(self, originals):
        files = [
            path for folder in ("lib", "conda-meta") for path in (self.prefix / folder).rglob("*") if path.is_file()
        ]
        self.assertEqual({str(path.relative_to(self.prefix)): path.read_bytes() for path in files}, originals)
        self.assertFalse(self.journal.exists())

    def test_each_journal_is_undone(self):
        for folder in (STORED, STORED.with_name("schema_2")):
            originals = self.lay_out_journal(folder)
            self.assertIn("installed numpy 1.26.4", self.expect("undone", "undo", "--yes")["changes"])
            self.expect_originals(originals)
            home = json.loads((folder / "journal.json").read_text())["home"]
            self.assertEqual(self.prefix.stat().st_mtime_ns, home["modified"])

    def test_a_conda_package_that_pips_has_replaced_is_put_back(self):
        record = {"path": "conda-meta/numpy-2.1.0-py311_0.json", "package": "numpy"}
        originals = self.lay_out_journal(STORED, lambda change: change["removed"].append(record))
        self.expect("undone", "undo", "--yes")
        self.expect_originals(originals)

    def test_a_file_for_which_schema_1_cannot_vouch_is_never_deleted(self):
        """Its digest covers 4 MiB, which here are zeros."""
        digest = 0xCBF29CE484222325 * pow(0x100000001B3, 4 << 20, 1 << 64) % (1 << 64)
        originals = self.lay_out_journal(STORED, lambda change: change["added"][1].update(size=5 << 20, digest=digest))
        large = next(self.prefix.rglob("only_in_1/core.py"))
        as_installed = large.stat().st_mtime_ns
        os.utime(large)
        self.assertIn(str(large), self.expect("incomplete", "undo", "--yes")["notes"][0])
        os.utime(large, ns=(0, as_installed))
        self.expect("undone", "undo", "--yes")
        self.expect_originals(originals)


if __name__ == "__main__":
    unittest.main()
