"""Random sequences of `fix`, `undo`, kills and a user's own work. SEEDS=0-2000 plays more than the usual few."""

import json
import os
import random
import re
import signal
import sys
import unittest
from pathlib import Path

from repair_scene.scene import (
    SITE,
    Scene,
    build_interrupter,
    numpy,
    nvidia,
    package,
    state_of,
    stem_of,
    tensorflow,
    unpack,
)
from repair_scene.user import User

SEEDS = range(*map(int, os.environ.get("SEEDS", "0-20").split("-")))
SUCCESSES = ("repaired", "undone", "nothing-to-do")


def files_in(folder):
    """Each file's path, by its identity and its bytes. Bytecode is Python's, which writes it anew as it likes."""
    found = {}
    for parent, folders, files in os.walk(folder):
        for path in (os.path.join(parent, name) for name in folders + files):
            if os.path.islink(path):
                found[os.lstat(path).st_ino, os.readlink(path)] = path
            elif os.path.isfile(path) and not path.endswith(".pyc"):
                found[os.lstat(path).st_ino, Path(path).read_bytes()] = path
    return found


@unittest.skipIf(sys.version_info >= (3, 15), "no known TensorFlow is built for this Python")
class Sequences(Scene):
    @classmethod
    def setUpClass(cls):
        cls.shim = build_interrupter(cls)

    def lay_out(self):
        pick = self.random.choice
        self.pip_install(pick([tensorflow(), tensorflow("tensorflow-cpu", "2.22.0")]))
        self.pip_install(numpy(pick(["1.23.0", "2.1.0"])))
        self.install_libraries(but=pick([[], ["cuda_runtime"], ["cuda_runtime", "cudnn"]]))
        build = tensorflow(version="2.22.0", requires=["gast", "numpy>=1.26"])
        dependencies = numpy("1.26.4") | package("gast", "1.0", {"gast.py": "one"})
        self.offer_with_copier(build, numpy("1.26.4"), nvidia("cuda_runtime"), nvidia("cudnn"), copy="cp -R")
        unpack(dependencies, self.wheels / "tensorflow" / SITE)
        self.offered = {path.read_bytes() for path in self.wheels.rglob("*") if path.is_file()}
        self.user = User(self, self.random)
        self.at_first = files_in(self.folder)
        self.users_files = dict(self.at_first)
        self.untouched, self.was_killed = True, False

    def user_acts(self, step=None):
        before = files_in(self.folder)
        self.story.append(self.user.act(step))
        now = files_in(self.folder)
        # A file that is set aside is known by the place that it came from.
        self.users_files = {
            file: self.users_files[file] if file in self.users_files and "/.whygpu/" in path else path
            for file, path in now.items()
            if file in self.users_files or file not in before
        }
        self.untouched = False

    def whole_packages(self):
        """Of those that the user has installed since the last `fix`."""

        def is_whole(files):
            paths = {self.site / path: content for path, content in files.items() if not path.endswith("RECORD")}
            paths[self.site / f"{stem_of(files)}.dist-info/REQUESTED"] = b""
            record = self.site / f"{stem_of(files)}.dist-info/RECORD"
            listed = record.is_file() and all(path.encode() + b"," in record.read_bytes() for path in files)
            return listed and all(path.is_file() and path.read_bytes() == content for path, content in paths.items())

        return {stem_of(files) for files in self.user.installed if is_whole(files)}

    def expect_no_loss(self):
        now = files_in(self.folder)
        contents = {content for _, content in now}
        for identity, content in self.users_files:
            # No program can tell a file that the user has written from one of the same bytes that it has put there.
            if (identity, content) not in now and content not in contents and content not in self.offered:
                self.fail(f"the user's {self.users_files[identity, content]} is gone")
        self.users_files = {file: path for file, path in self.users_files.items() if file in now}

    def expect_taken_back(self):
        self.assertEqual(list(self.journal.glob("*/*")), [])
        ours = [path for file, path in files_in(self.prefix).items() if file not in self.users_files]
        in_effect = (str(self.site / "whygpu_repair.pth"), *map(str, self.site.glob("*.dist-info/RECORD")))
        self.assertEqual([path for path in ours if path in in_effect and not self.user_has_moved_things()], [])
        if self.untouched:
            self.assertEqual(files_in(self.folder), self.at_first)

    def user_has_moved_things(self):
        return any(line.startswith(("move", "unlink")) for line in self.story)

    def whygpu_acts(self, verb, *options, killed=False):
        variables = {"LD_PRELOAD": self.shim, "INTERRUPT_AT": str(self.random.randint(1, 90))} if killed else {}
        outside, whole = state_of(self.user.outside), self.whole_packages()
        before = files_in(self.prefix) if not self.was_killed else None
        result = self.whygpu(verb, "--yes", "--json", *options, variables=variables)
        report = {"outcome": "killed"} if killed and result.returncode == -signal.SIGKILL else json.loads(result.stdout)
        outcome = report["outcome"]
        told = [report.get(field) for field in ("outcome", "summary", "notes")]
        self.story.append(f"{verb} {options} {variables.get('INTERRUPT_AT', '')}: {told}")
        self.expect_no_loss()
        self.was_killed |= outcome == "killed"
        if before and re.search("Nothing was changed|is as it was|There is no", report.get("summary", "")):
            self.assertEqual(files_in(self.prefix), before)
        self.assertEqual(state_of(self.user.outside), outside)
        self.assertEqual(sorted(os.listdir(self.folder)), ["env", "outside"])
        if outcome != "killed":
            self.assertEqual(result.returncode, int(outcome not in SUCCESSES))
        if verb == "fix":
            self.user.installed.clear()
            self.assertNotIn("whygpu undo", report.get("summary", "") if outcome == "failed" else "")
            if outcome in SUCCESSES:
                self.assertNotEqual(self.whygpu("check").returncode, 1)
            if self.untouched and outcome != "killed":
                self.assertTrue(outcome in SUCCESSES and self.imports())
            return outcome
        self.assertIn(outcome, ("undone", "nothing-to-do", "incomplete", "killed"))
        if not options:
            self.assertLessEqual(whole, self.whole_packages())
        if outcome in SUCCESSES:
            self.expect_taken_back()
        elif outcome == "incomplete":
            self.assertTrue(list(self.journal.glob("*/change.json")) and report["notes"] and report["advice"])
            self.assertFalse(self.untouched)
        return outcome

    def play(self):
        self.lay_out()
        self.whygpu_acts("fix", killed=self.random.random() < 0.3)
        for _ in range(self.random.randint(3, 10)):
            (step,) = self.random.choices(["user", "fix", "undo", "undo --force"], [11, 4, 4, 1])
            self.user_acts() if step == "user" else self.whygpu_acts(*step.split(), killed=self.random.random() < 0.35)
        self.whygpu_acts("undo")
        while self.site.is_symlink():
            self.user_acts(self.user.unlink)
        self.assertIn(self.whygpu_acts("undo", "--force"), SUCCESSES)

    def test_nothing_is_lost_and_every_exit_code_is_true(self):
        self.install(tensorflow())
        self.skip_if_cuda_11_is_installed()
        for seed in SEEDS:
            self.doCleanups()
            self.setUp()
            self.random, self.story = random.Random(seed), []
            with self.subTest(seed=seed):
                try:
                    self.play()
                except Exception as error:
                    story = "\n".join(self.story).replace(f"{self.site}/", "").replace(str(self.folder), "")
                    raise AssertionError(f"{error}\nafter:\n{story}") from error


if __name__ == "__main__":
    unittest.main()
