"""What the tests of `check -r` share: a folder of files, and the machines that they are judged for."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from line_edits import apply_edits

WHYGPU = os.path.abspath(os.environ["WHYGPU"])
INDEX = "https://download.pytorch.org/whl"


def machine(system="linux", gpu="RTX 4090", driver="580.88", python="3.12"):
    return ["--assume-os", system, "--assume-gpu", gpu, "--assume-driver", driver, "--assume-python", python]


LINUX = machine()
WINDOWS = machine("windows")


def alarms(report):
    return [(one["severity"], one["cause"]) for one in report["findings"] if one["severity"] != "note"]


def picks(report):
    """Each package as "torch 2.4.1+cu121"."""
    found = report["facts"]["requirements"]["packages"]
    return [f"{one['name']} {one['version']}" + (f"+{one['index']}" if one["index"] else "") for one in found]


class RequirementsCase(unittest.TestCase):
    search_path = os.defpath

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="whygpu files ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)

    def whygpu(self, *arguments, piped=""):
        variables = {"PATH": self.search_path, "HOME": str(self.folder)}
        command = [WHYGPU, *arguments]
        return subprocess.run(command, cwd=self.folder, env=variables, input=piped, capture_output=True, text=True)

    def judge(self, content, options=LINUX, name="requirements.txt"):
        """The report on that file, or on the one that is there if `content` is None."""
        if content is not None:
            self.write(name, content)
        done = self.whygpu("check", "-r", name, "--json", *options)
        report = json.loads(done.stdout)
        self.assertEqual(done.returncode, {"ok": 0, "problem": 1, "unknown": 3}.get(report.get("verdict"), 2))
        return report

    def refusal(self, content, name="requirements.txt", options=LINUX):
        return self.judge(content, options, name)["error"]["message"]

    def mended(self, content, cause, options=LINUX, name="requirements.txt"):
        """The file's text after the first fix, which must leave no error."""
        report = self.judge(content, options, name)
        self.assertEqual(alarms(report)[0][1], cause, report["summary"])
        apply_edits(report["findings"][0]["fixes"][0]["edits"], self.folder)
        after = self.judge(None, options, name)
        text = (self.folder / name).read_text()
        self.assertNotIn("error", after, text)
        self.assertNotIn(after["verdict"], ["problem"], f"{after['summary']}\n{text}")
        self.assertNotIn(cause, [one for _, one in alarms(after)], text)
        return text
