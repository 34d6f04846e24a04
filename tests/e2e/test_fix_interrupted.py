"""`fix` and `undo`, cut off at each of their changes to the disk in turn."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
import unittest

from repair_scene.scene import MACHINE, WHYGPU, Scene, build_interrupter, numpy, state_of, tensorflow


class Interrupted(Scene):
    """The repair replaces a package, and then adds the hook."""

    @classmethod
    def setUpClass(cls):
        cls.shim = build_interrupter(cls)

    def setUp(self):
        super().setUp()
        self.install(tensorflow(), numpy("2.1.0"))
        self.install_libraries()
        self.skip_if_cuda_11_is_installed()
        self.offer_with_copier(numpy("1.26.4"))
        self.before = state_of(self.folder, folder_times=False)

    def interruptions(self, **variables):
        for step in itertools.count(1):
            yield step, {"LD_PRELOAD": self.shim, "INTERRUPT_AT": str(step), **variables}

    def expect_undo_to_restore(self):
        self.assertEqual(self.whygpu("undo", "--yes").returncode, 0)
        self.expect_state(self.before, folder_times=False)

    def expect_recovery(self, step):
        """By `undo` alone, or at every third step by another `fix`."""
        if step % 3 == 0:
            self.assertEqual(self.whygpu("fix", "--yes").returncode, 0)
            self.assertTrue(self.imports())
            self.assertEqual([path.name for path in self.site.glob("numpy-*")], ["numpy-1.26.4.dist-info"])
        self.expect_undo_to_restore()

    def count(self, what, steps):
        print(f"{what} at each of {steps - 1} steps", file=sys.stderr)
        self.assertGreater(steps, 30)

    def test_fix_is_killed(self):
        for step, variables in self.interruptions():
            if self.whygpu("fix", "--yes", variables=variables).returncode == 0:
                break
            self.expect_recovery(step)
        self.count("fix was killed", step)

    def test_undo_is_killed(self):
        # Linking the repaired files back is much quicker than repairing again.
        self.expect("repaired", "fix", "--yes")
        repaired = self.prefix.rename(self.tools / "repaired")
        for step, variables in self.interruptions():
            shutil.rmtree(self.prefix, ignore_errors=True)
            subprocess.run(["cp", "-al", repaired, self.prefix], check=True)
            if self.whygpu("undo", "--yes", variables=variables).returncode == 0:
                break
            self.expect_recovery(step)
        self.count("undo was killed", step)

    def test_the_disk_fills_up(self):
        for step, variables in self.interruptions(INTERRUPT_WITH=str(errno.ENOSPC)):
            result = self.whygpu("fix", "--yes", variables=variables)
            if result.returncode == 0:
                break
            self.assertIn("No space left", result.stdout, step)
            if "as it was" in result.stdout:
                self.expect_state(self.before, folder_times=False)
            else:
                self.expect_undo_to_restore()
        self.count("the disk filled up", step)

    def test_undo_makes_no_folder_in_the_journal(self):
        """It must be able to free a full disk."""
        self.expect("repaired", "fix", "--yes")
        for record in self.journal.glob("*/change.json"):
            for added in json.loads(record.read_text())["added"]:
                self.assertTrue((self.prefix / added["staged"]).parent.is_dir(), added)

    def test_the_disk_is_too_small_to_begin_with(self):
        shutil.rmtree(self.site / "nvidia/cudnn")
        before = state_of(self.folder)
        variables = {"LD_PRELOAD": self.shim, "INTERRUPT_AT": "1000000", "FREE_MEGABYTES": "500"}
        self.assertIn("has 0.5 GB free", self.expect("failed", "fix", "--yes", variables=variables)["summary"])
        self.expect_state(before)

    def test_two_at_once(self):
        self.offer_with_copier(first=f"echo started >&2; cat {self.tools}/gate")
        os.mkfifo(self.tools / "gate")
        command = [WHYGPU, "fix", "--yes", "--python", self.python, *MACHINE]
        with subprocess.Popen(command, env=self.variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as first:
            try:
                self.assertEqual(first.stderr.readline(), b"started\n")
                self.expect("busy", "fix", "--yes")
                self.expect("busy", "undo", "--yes")
            finally:
                (self.tools / "gate").write_text("")
        self.assertEqual(first.returncode, 0)
        self.assertTrue(self.imports())
        self.expect_undo_to_restore()


if __name__ == "__main__":
    unittest.main()
