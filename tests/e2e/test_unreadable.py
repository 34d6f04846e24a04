"""Folders and files that this user really may not read, and snapshots that are older than a question."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROJECT = Path(__file__).resolve().parents[2]
ASSUMED = ["--assume-gpu", "sm_86", "--assume-driver", "550.54"]
# The superuser reads anything, unless it gives up the right to.
AS_USER = [shutil.which("setpriv"), "--bounding-set=-all", "--inh-caps=-all"] * (os.geteuid() == 0)
# No toolkit has this name, so the answers do not depend on what this machine has installed.
LIBRARY = "libcublas.so.99"


def check(*arguments, **variables):
    command = [*AS_USER, os.environ["WHYGPU"], "check", "--json", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env={"PATH": os.defpath, **variables}, timeout=60)
    return done.returncode, json.loads(done.stdout)


def graded(report):
    return [(one["cause"], one["certainty"]) for one in report["findings"] if one["severity"] == "error"]


def compile_library(output, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [os.environ["CXX"], "-x", "c", "-", "-x", "none", "-shared", "-nostdlib", "-o", output, *flags]
    subprocess.run(command, input="int cublasCreate_v2(void) { return 0; }", text=True, check=True)


class Permissions(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="whygpu-")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.env, cls.library = cls.folder / "env", cls.folder / "kit/lib64" / LIBRARY
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", cls.env], check=True)
        cls.site = next(cls.env.glob("lib/*/site-packages"))
        compile_library(cls.library, f"-Wl,-soname,{LIBRARY}")
        cls.kernels = cls.site / "torch/lib/libtorch_cuda.so"
        compile_library(cls.kernels)
        compile_library(cls.site / "torch/_C.so", "-Wl,--no-as-needed", cls.library, cls.kernels)
        (cls.site / "torch/version.py").write_text("__version__ = '2.4.1'\ncuda = '12.1'\n")
        (cls.folder / "home/bin").mkdir(parents=True)

    def check_without(self, closed, *arguments, **variables):
        mode = closed.stat().st_mode
        closed.chmod(0)
        try:
            return check(*ASSUMED, *arguments, **{"PATH": str(self.env / "bin"), **variables})
        finally:
            closed.chmod(mode)

    def test_a_part_of_the_environment_leaves_the_verdict_unknown(self):
        for closed in (self.env / "lib", self.site, self.site / "torch", self.site / "torch/version.py"):
            for asked in ([], ["torch"]):
                with self.subTest(closed=closed, asked=asked):
                    code, report = self.check_without(closed, *asked)
                    self.assertEqual((code, report["verdict"], report["findings"]), (3, "unknown", []))
                    self.assertIn(f"{closed}, which could not be read: permission denied", report["unchecked"][0])

    def test_a_home_on_the_search_paths_changes_nothing(self):
        home = self.folder / "home"
        paths = {"PATH": f"{home}/bin:{self.env}/bin", "LD_LIBRARY_PATH": f"{home}/lib:{self.library.parent}"}
        code, report = self.check_without(home, HOME=str(home), **paths)
        self.assertEqual((code, report), (0, check(*ASSUMED, HOME=str(home), **paths)[1]))

    def test_a_toolkit_is_asked_for_before_anything_is_installed(self):
        toolkit = self.folder / "kit"
        _, report = self.check_without(toolkit, CUDA_HOME=str(toolkit))
        self.assertEqual([certainty for _, certainty in graded(report)], ["likely"])
        self.assertEqual(report["findings"][0]["fixes"][0]["commands"], [f"ls -ld {toolkit}"])

    def test_a_library_that_the_process_is_denied_is_a_fault(self):
        code, report = self.check_without(self.library, LD_LIBRARY_PATH=str(self.library.parent))
        self.assertEqual((code, graded(report)), (1, [("library-unloadable", "certain")]))
        self.assertEqual([fix["commands"] for fix in report["findings"][0]["fixes"]], [[f"ls -ld {self.library}"]])

    def test_a_file_that_is_cut_short_is_no_mere_doubt(self):
        self.addCleanup(self.kernels.write_bytes, self.kernels.read_bytes())
        self.kernels.write_bytes(self.kernels.read_bytes()[:3000])
        _, report = check(*ASSUMED, PATH=str(self.env / "bin"), LD_LIBRARY_PATH=str(self.library.parent))
        self.assertEqual(graded(report), [("library-unloadable", "certain")])


class OlderSnapshots(unittest.TestCase):
    def test_what_this_release_asks_beyond_them_changes_no_verdict_or_certainty(self):
        """If a new question fails this, ask it of `System::aside()`."""
        for file in [*(PROJECT / "tests/snapshots").glob("*.json"), PROJECT / "examples/post-000.json"]:
            with self.subTest(file.name):
                cause = "library-missing" if file.parent.name == "examples" else file.name.split("--")[1]
                code, report = check("--from", file)
                self.assertEqual((code, graded(report)), (0, []) if cause == "ok" else (1, [(cause, "certain")]))

    def test_only_what_rests_on_a_missing_answer_is_lowered(self):
        source = PROJECT / "tests/snapshots/schema-1--library-missing--linux-tensorflow.json"
        cases = [
            ("/etc/os-release", 1, [("library-missing", "certain")]),
            ("/usr/local/lib", 1, [("library-missing", "likely")]),
            ("/build_info.py", 3, []),
        ]
        for ending, expected_code, expected in cases:
            with self.subTest(ending), tempfile.NamedTemporaryFile("w") as older:
                record = json.loads(source.read_text())
                record["allowed_variables"].remove("JAX_PLATFORMS")
                for folder, files in record["answers"].items():
                    for name in [name for name in files if (folder + name).endswith(ending)]:
                        del files[name]
                json.dump(record, older)
                older.flush()
                code, report = check("--from", older.name)
                self.assertEqual((code, graded(report)), (expected_code, expected))
                self.assertIn(ending, " ".join(report["snapshot"]["not_recorded"]))


if __name__ == "__main__":
    unittest.main()
