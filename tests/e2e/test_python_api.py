"""The Python package, laid out in a virtual environment as its wheel is. The real loader judges what it reports."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import unittest
from html.parser import HTMLParser
from pathlib import Path

from repair_scene.scene import LIBRARIES, MACHINE, SITE, WHYGPU, library, tensorflow, unpack

PACKAGE = Path(__file__).parents[2] / "python/whygpu"
LOG = "CUDA error: no kernel image is available for execution on the device\n"
DRIVER = """
#include <stdlib.h>
int cuInit(unsigned flags) { const char* v = getenv("CUDA_VISIBLE_DEVICES"); return v && *v != '0' ? 100 : 0; }
int cuDriverGetVersion(int* version) { *version = 12040; return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGet(int* device, int number) { *device = number; return 0; }
"""
PRELUDE = """
import json, os, sys, whygpu
def check(*frameworks):
    return whygpu.check(*frameworks, assume_gpu="sm_80", assume_driver="550.54")
def causes(report):
    return [f"{finding.severity} {finding.cause}" for finding in report.findings]
def imports():
    try:
        import tensorflow
    except AssertionError:
        return False
    return True
"""


class PythonApi(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="whygpu it's $a ")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.venv = cls.folder / "venv"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", cls.venv], check=True)
        shutil.copytree(PACKAGE, cls.venv / SITE / "whygpu")
        (cls.venv / "bin/whygpu").symlink_to(WHYGPU)
        unpack(tensorflow(), cls.venv / SITE)
        cls.cuda = cls.folder / "cuda"
        unpack({name: library(name) for names in LIBRARIES.values() for name in names}, cls.cuda)

    def python(self, *arguments, **variables):
        variables = {"PATH": os.defpath} | {name: str(value) for name, value in variables.items()}
        command = [self.venv / "bin/python", *map(str, arguments)]
        return subprocess.run(command, env=variables, cwd=self.folder, input="", capture_output=True, text=True)

    def evaluate(self, code, **variables):
        """Runs the code, and returns the value of its last line."""
        *steps, last = textwrap.dedent(code).strip().splitlines()
        done = self.python("-c", "\n".join([PRELUDE, *steps, f"print(json.dumps(({last})))"]), **variables)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def test_a_library_path_counts_only_from_the_start(self):
        late = f"os.environ['LD_LIBRARY_PATH'] = {str(self.cuda)!r}"
        found, text, imports = self.evaluate(f"{late}\ncauses(check()), check().text, imports()")
        self.assertEqual((found, imports), (["error library-not-on-path", "warning variable-set-too-late"], False))
        self.assertIn("changed LD_LIBRARY_PATH after it had started", text)

        self.assertEqual(self.evaluate("causes(check()), imports()", LD_LIBRARY_PATH=self.cuda), [[], True])
        removed = self.evaluate(
            "del os.environ['LD_LIBRARY_PATH']\ncauses(check()), imports()", LD_LIBRARY_PATH=self.cuda
        )
        self.assertEqual(removed, [["note variable-set-too-late"], True])

    def test_a_module_stands_for_its_name(self):
        code = "import tensorflow\ncheck(tensorflow).text == check('tensorflow').text"
        self.assertTrue(self.evaluate(code, LD_LIBRARY_PATH=self.cuda))

    def test_what_opencv_adds_is_no_mistake(self):
        code = (
            "os.environ['LD_LIBRARY_PATH'] = '/site/cv2/../../lib64:' + os.environ['LD_LIBRARY_PATH']\ncauses(check())"
        )
        self.assertEqual(self.evaluate(code, LD_LIBRARY_PATH=self.cuda), [])

    def test_hiding_the_gpu_counts_whenever_it_is_done(self):
        (self.folder / "driver").mkdir()
        command = [os.environ["CXX"], "-x", "c", "-", "-shared", "-fPIC", "-o", self.folder / "driver/libcuda.so.1"]
        subprocess.run(command, input=DRIVER, text=True, check=True)
        path = f"{self.folder}/driver:{self.cuda}"
        hide = "os.environ['CUDA_VISIBLE_DEVICES'] = '-1'\n"
        cause, fix = self.evaluate(
            f"{hide}first = whygpu.check().findings[0]\nfirst.cause, first.fixes[0].summary", LD_LIBRARY_PATH=path
        )
        self.assertEqual(cause, "device-hidden")
        self.assertIn("os.environ", fix)

        show = "del os.environ['CUDA_VISIBLE_DEVICES']\nwhygpu.check().verdict"
        self.assertEqual(self.evaluate(show, LD_LIBRARY_PATH=path, CUDA_VISIBLE_DEVICES="-1"), "ok")
        loaded = f"import ctypes\nctypes.CDLL('libcuda.so.1')\n{hide}causes(whygpu.check())"
        self.assertIn("note variable-set-too-late", self.evaluate(loaded, LD_LIBRARY_PATH=path))

    def test_it_judges_the_copy_that_import_gets(self):
        unpack(tensorflow("tensorflow-cpu", "2.9.0"), self.folder / "[a,b]")
        code = """
            import importlib.util, pathlib
            {}
            judged = check("tf").json["facts"]["frameworks"][0]
            found = os.path.abspath(importlib.util.find_spec("tensorflow").origin)
            judged["version"], judged["folder"] == os.path.dirname(found)
        """
        for change, version in [
            ("sys.path.insert(0, '[a,b]')", "2.9.0"),
            ("os.chdir('[a,b]')", "2.9.0"),
            ("sys.path.append('[a,b]')", "2.10.1"),
            ("sys.path.insert(0, pathlib.Path('[a,b]'))", "2.10.1"),
            ("os.environ['PYTHONPATH'] = os.path.abspath('[a,b]')", "2.10.1"),
        ]:
            with self.subTest(change):
                self.assertEqual(self.evaluate(code.format(change)), [version, True])

    def test_explain_gives_what_the_command_gives(self):
        (self.folder / "-log").write_bytes(LOG.encode("utf-16"))
        text = subprocess.run([WHYGPU, "explain", "--verbose"], input=LOG, capture_output=True, text=True).stdout
        report = json.loads(
            subprocess.run([WHYGPU, "explain", "--json"], input=LOG.encode(), capture_output=True).stdout
        )
        code = f"report = whygpu.explain({LOG!r})\nrepr(report), report.json, bool(report)"
        self.assertEqual(self.evaluate(code), [text.rstrip("\n"), report, False])
        for given in (repr(LOG.encode()), f"ImportError({LOG!r})", "pathlib.Path('-log')", repr(LOG + "\udcff")):
            with self.subTest(given):
                found = self.evaluate(f"import pathlib\nwhygpu.explain({given}).findings[0].cause")
                self.assertEqual(found, report["findings"][0]["cause"])

    def test_text_stays_text_in_a_notebook(self):
        code = "os.environ['LD_LIBRARY_PATH'] = '/<script>&amp;'\nreport = check()\nreport.text, report._repr_html_()"
        text, markup = self.evaluate(code)
        tags, shown, parser = [], [], HTMLParser()
        parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), shown.append
        parser.feed(markup)
        self.assertIn("/<script>&amp;", text)
        self.assertIn("/<script>&amp;", "".join(shown))
        self.assertEqual((tags.count("script"), tags.count("ol")), (1, 1), "only its own script, and the chain")

    def test_bad_input_raises(self):
        for call, says in [
            ("whygpu.check('pytroch')", "Error: `pytroch` is no"),
            ("whygpu.check(assume_gpu='toaster')", "toaster"),
            ("whygpu.explain(pathlib.Path('absent'))", "absent: No such file"),
            ("whygpu.explain(None)", "TypeError: explain() takes a text"),
        ]:
            with self.subTest(call):
                self.assertIn(says, self.python("-c", f"import pathlib, whygpu; {call}").stderr.splitlines()[-1])

    def test_the_module_judges_the_python_that_runs_it(self):
        for words in (["--json", *MACHINE], ["--json", "check", "tf", *MACHINE], ["--json", *MACHINE, "--", "tf"]):
            with self.subTest(words):
                done = self.python("-m", "whygpu", *words)
                self.assertEqual(done.returncode, 1, done.stdout)
                self.assertEqual(json.loads(done.stdout)["facts"]["python"]["prefix"], str(self.venv))
        other = json.loads(self.python("-m", "whygpu", "--json", "--python", sys.executable).stdout)
        self.assertEqual(other["facts"]["python"]["prefix"], sys.prefix)

    def test_the_module_passes_python_to_each_command_that_takes_it(self):
        listed = self.python("-m", "whygpu", "--help").stdout.partition("Subcommands:")[2]
        commands = re.findall(r"^  (\w+)", listed, re.MULTILINE)
        self.assertIn("explain", commands)
        takes = [name for name in commands if "--python" in self.python("-m", "whygpu", name, "--help").stdout]
        code = f"from whygpu.__main__ import _with_this_python as add\n[c for c in {commands} if add([c]) != [c]]"
        self.assertEqual(self.evaluate(code), [name for name in takes if name != "run"])

    def test_the_module_leaves_a_command_as_it_is(self):
        done = self.python("-m", "whygpu", "run", "--", "sh", "-c", "yes | head -n 1; exit 7")
        self.assertEqual((done.returncode, done.stdout), (7, "y\n"))
        self.assertNotIn("Broken pipe", done.stderr)

    def test_a_file_with_the_frameworks_name_is_what_import_gets(self):
        unpack({"tensorflow.py": b""}, self.folder / "notebook")
        code = "os.chdir('notebook')\nfound = causes(check())\nimport tensorflow\nfound, tensorflow.__file__"
        found = self.evaluate(code, LD_LIBRARY_PATH=self.cuda)
        self.assertEqual(found, [["error module-shadowed"], str(self.folder / "notebook/tensorflow.py")])

    def test_verify_runs_the_copy_of_the_caller(self):
        own = tensorflow() | {"tensorflow/__init__.py": b"import helper\nraise ValueError(helper.WORDS)"}
        unpack(own, self.folder / "own copy")
        unpack({"helper.py": b"WORDS = 'from the own copy'"}, self.folder / "helpers")
        native = self.folder / "own copy/tensorflow/python/_pywrap_tensorflow_internal.so"
        for change in [
            "sys.path[:0] = ['own copy', 'helpers']",
            f"import ctypes; ctypes.CDLL({str(native)!r}); sys.path += ['own copy', 'helpers']",
        ]:
            with self.subTest(change):
                code = f"{change}\nwhygpu.check(verify=True).json['verification']"
                self.assertIn("ValueError: from the own copy", json.dumps(self.evaluate(code)))

    def test_the_package_imports_nothing_from_the_working_folder(self):
        names = ("json", "html", "signal", "subprocess", "traceback", "typing", "msvcrt", "_winapi")
        unpack({f"{name}.py": b"raise SystemExit(99)" for name in names}, self.folder / "download")
        for words in (["-m", "whygpu", "--version"], ["-c", "import whygpu; whygpu.check(probe=False)"]):
            with self.subTest(words):
                done = subprocess.run(
                    [self.venv / "bin/python", *words], cwd=self.folder / "download", env={}, capture_output=True
                )
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_a_missing_program_is_named_and_none_further_up_takes_its_place(self):
        shutil.copytree(PACKAGE, self.folder / "a/b/c/d/whygpu")
        for folder in ("a", "a/b", "a/b/c"):
            (self.folder / folder / "bin").mkdir()
            (self.folder / folder / "bin/whygpu").symlink_to("/bin/true")
        done = self.python("-m", "whygpu", PYTHONPATH=self.folder / "a/b/c/d")
        self.assertEqual(done.returncode, 2)
        self.assertIn("install whygpu again", done.stderr)


if __name__ == "__main__":
    unittest.main()
