"""`check -r` on pyproject.toml, and on the locks that the real uv and Poetry write from an index in a folder."""

import functools
import http.server
import os
import shutil
import subprocess
import threading
import unittest
import zipfile
from pathlib import Path

from line_edits import apply_edits
from requirements_case import INDEX, LINUX, WHYGPU, WINDOWS, RequirementsCase, alarms, machine, picks

JUDGES = os.pathsep.join(
    [*(f"{Path(WHYGPU).parent}/judges/{one}" for one in ("bin", "installer/bin")), os.environ["PATH"]]
)
UV = shutil.which("uv", path=JUDGES)
POETRY = shutil.which("poetry", path=JUDGES)
HEAD = '[project]\nname = "demo"\nversion = "0"\nrequires-python = ">=3.10,<3.13"\n'
POETRY_HEAD = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = ">=3.10,<3.13"\n'
PAIR = 'dependencies = ["torch==2.7.0", "torchvision"] # é\n'
ON_LINUX = "marker = \"sys_platform == 'linux'\""
# Each way to write a project whose PyTorch is the CPU build on Windows. {} is the address of PyTorch's index.
UV_FORMS = [
    HEAD + PAIR,
    HEAD + 'dependencies = [\n    "torchvision==0.22.0",\n]',
    HEAD + PAIR + '[tool.uv]\nindex = [{{ name = "gpu", url = "{}/cu128", explicit = true }}]\n'
    'sources.torch = [{{ index = "gpu", ' + ON_LINUX + " }}]\n",
    HEAD + PAIR + '[tool.uv.sources]\ntorch = {{ index = "gpu", ' + ON_LINUX + " }}\n"
    '[[tool.uv.index]]\nname = "gpu"\nurl = "{}/cu128"\nexplicit = true\n',
    HEAD + PAIR + '[[tool.uv.sources.torch]]\nindex = "plain"\n'
    '[[tool.uv.index]]\nname = "plain"\nurl = "{}/cpu"\nexplicit = true\n',
    HEAD + PAIR + "[tool.uv]\nindex = []\n",
    HEAD + PAIR + "[tool.uv.sources]\n",
]
POETRY_FORMS = [
    POETRY_HEAD + 'torch = "~2.7.0"\ntorchvision = "*"\n',
    POETRY_HEAD + 'torch = {{ version = "2.7.0", source = "plain" }}\n'
    '[[tool.poetry.source]]\nname = "plain"\nurl = "{}/cpu"\npriority = "explicit"\n',
    HEAD + PAIR + "[tool.poetry]\npackage-mode = false\n",
]
EXTRAS = (
    HEAD + 'dependencies = []\n[project.optional-dependencies]\ncpu = ["torch"]\ngpu = ["torch"]\nall = ["demo[gpu]"]\n'
    '[tool.uv]\nconflicts = [[{{ extra = "cpu" }}, {{ extra = "gpu" }}], [{{ extra = "cpu" }}, {{ extra = "all" }}]]\n'
    'sources.torch = [{{ index = "cpu", extra = "cpu" }}, {{ index = "gpu", extra = "gpu" }}]\n'
    'index = [{{ name = "cpu", url = "{0}/cpu", explicit = true }},\n'
    '  {{ name = "gpu", url = "{0}/cu128", explicit = true }}]\n'
)


class Projects(RequirementsCase):
    def project(self, text, options=LINUX):
        return self.judge(text, options, "pyproject.toml")

    def test_each_way_of_writing_is_carried_on(self):
        for form in UV_FORMS + POETRY_FORMS:
            with self.subTest(form):
                self.mended(form.format(INDEX), "cpu-only-build", WINDOWS, "pyproject.toml")
                self.assertRegex(picks(self.project(None, WINDOWS))[0], r"torch 2\.7\.\d\+cu12[68]")

    def test_a_fix_can_be_locked_for_each_python_of_the_project(self):
        text = self.mended(HEAD + 'dependencies = ["jax>=0.5"]\n', "cpu-only-build", name="pyproject.toml")
        self.assertEqual(text, HEAD + 'dependencies = ["jax[cuda13]>=0.5"]\n')
        old = HEAD.replace("3.10", "3.8") + 'dependencies = ["torch==2.4.1"]\n'
        text = self.mended(old, "gpu-arch-unsupported", machine(gpu="5090"), "pyproject.toml")
        self.assertIn('requires-python = ">=3.9,<3.13"', text)

    def test_uv_takes_the_first_index_that_has_a_package(self):
        text = f'{HEAD}dependencies = ["torch"]\n[[tool.uv.index]]\nurl = "{INDEX}/cu121"\n'
        self.assertEqual(picks(self.project(text)), ["torch 2.5.1+cu121"])
        self.assertEqual(
            alarms(self.project(text.replace('"torch"', '"torch==2.8.0"'))), [("error", "platform-unsupported")]
        )

    def test_an_addon_from_another_index_than_its_host(self):
        text = (
            HEAD + PAIR + f'[tool.uv]\nindex = [{{ name = "a", url = "{INDEX}/cu118", explicit = true }}]\n'
            'sources.torch = { index = "a" }\n'
        )
        self.assertIn("sources.torchvision = ", self.mended(text, "addon-mismatch", name="pyproject.toml"))

    def test_a_new_release_takes_the_other_systems_index_along(self):
        self.mended(HEAD + 'dependencies = ["torch<2.6", "torchvision"]\n', "cpu-only-build", WINDOWS, "pyproject.toml")
        self.mended(None, "gpu-arch-unsupported", machine(gpu="5090"), "pyproject.toml")
        self.assertEqual(picks(self.project(None, WINDOWS)), ["torch 2.7.1+cu128", "torchvision 0.22.1+cu128"])

    def test_extras_are_judged_when_named(self):
        report = self.project(EXTRAS.format(INDEX))
        self.assertEqual(report["verdict"], "unknown")
        self.assertIn("all, cpu and gpu", report["unchecked"][0])
        self.assertEqual(self.project(None, [*LINUX, "--extra", "all"])["verdict"], "ok")
        fix = self.project(None, [*LINUX, "--extra", "cpu"])["findings"][0]["fixes"][0]
        self.assertIn("--extra", fix["summary"])
        self.assertIn("It has all, cpu and gpu", self.refusal(None, "pyproject.toml", [*LINUX, "--extra", "cuda"]))

    def test_the_files_python_and_systems_count(self):
        report = self.project(HEAD + PAIR, machine(python="3.14"))
        self.assertIn("Python 3.12 (a guess", report["facts"]["requirements"]["judged_for"])
        report = self.project(HEAD + PAIR + "[tool.uv]\nenvironments = [\"os_name == 'posix'\"]\n", WINDOWS)
        self.assertEqual((report["verdict"], report["findings"]), ("unknown", []))


class Quiet(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class Locks(RequirementsCase):
    """The wheels are empty, with the real ones' names and requirements."""

    def setUp(self):
        super().setUp()
        for folder, local in [("pypi", ""), *((f"pytorch/{one}", f"+{one}") for one in ("cpu", "cu126", "cu128"))]:
            self.publish(folder, "torch", f"2.7.0{local}", "")
            self.publish(folder, "torchvision", f"0.22.0{local}", "Requires-Dist: torch==2.7.0\n")
        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=self.folder))
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        self.address = f"http://127.0.0.1:{server.server_port}"
        self.index = f"{self.address}/pytorch"

    def publish(self, folder, name, version, requires):
        (self.folder / folder / name).mkdir(parents=True)
        for platform in ("manylinux_2_28_x86_64", "win_amd64"):
            with zipfile.ZipFile(
                self.folder / folder / name / f"{name}-{version}-cp310-abi3-{platform}.whl", "w"
            ) as wheel:
                wheel.writestr(
                    f"{name}-{version}.dist-info/METADATA",
                    f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{requires}",
                )

    def tool(self, *command):
        project = self.folder / "pyproject.toml"
        project.write_text(project.read_text().replace(INDEX, self.index))
        variables = {
            "PATH": os.environ["PATH"],
            "HOME": os.environ.get("HOME", ""),
            "UV_NO_CACHE": "1",
            "UV_DEFAULT_INDEX": f"{self.address}/pypi",
        }
        variables |= {
            "POETRY_CACHE_DIR": str(self.folder / "cache"),
            "POETRY_VIRTUALENVS_CREATE": "false",
            "POETRY_KEYRING_ENABLED": "false",
        }
        done = subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr + project.read_text())

    def expect_mended_lock(self, text, lock, *command):
        (self.folder / lock).unlink(missing_ok=True)
        self.write("pyproject.toml", text)
        self.tool(*command)
        on_linux = picks(self.judge(None, LINUX, lock))
        report = self.judge(None, WINDOWS, lock)
        self.assertEqual(alarms(report)[0], ("error", "cpu-only-build"))
        fix = report["findings"][0]["fixes"][0]
        self.assertEqual(fix["commands"], [f"{Path(command[0]).name} lock"])
        apply_edits(fix["edits"], self.folder)
        self.tool(*command)
        after = self.judge(None, WINDOWS, lock)
        self.assertEqual((after["verdict"], alarms(after)), ("ok", []))
        if "+cpu" not in on_linux[0]:
            self.assertEqual(picks(self.judge(None, LINUX, lock)), on_linux)

    @unittest.skipUnless(UV, "needs uv")
    def test_uv_takes_each_fix(self):
        for form in UV_FORMS:
            with self.subTest(form):
                self.expect_mended_lock(form.format(self.index), "uv.lock", UV, "lock")
        self.tool(UV, "export", "-o", "pylock.toml")
        for options in (LINUX, WINDOWS):
            self.assertEqual(
                picks(self.judge(None, options, "pylock.toml")), picks(self.judge(None, options, "uv.lock"))
            )

    @unittest.skipUnless(UV, "needs uv")
    def test_uvs_conflicting_extras(self):
        self.write("pyproject.toml", EXTRAS.format(self.index))
        self.tool(UV, "lock")
        for extra, expected in [("cpu", ["torch 2.7.0+cpu"]), ("gpu", ["torch 2.7.0+cu128"])]:
            self.assertEqual(picks(self.judge(None, [*LINUX, "--extra", extra], "uv.lock")), expected)
        self.assertEqual(picks(self.judge(None, LINUX, "uv.lock")), [])
        report = self.judge(None, [*LINUX, "--extra", "gpu", "--assume-arch", "aarch64"], "uv.lock")
        self.assertIn("is locked with no wheel for Python 3.12 on Linux on ARM", report["findings"][0]["summary"])

    @unittest.skipUnless(POETRY, "needs Poetry")
    def test_poetry_takes_each_fix(self):
        mirror = f'[[tool.poetry.source]]\nname = "mirror"\nurl = "{self.address}/pypi"\npriority = "primary"\n'
        for form in POETRY_FORMS:
            with self.subTest(form):
                self.expect_mended_lock(form.format(self.index) + mirror, "poetry.lock", POETRY, "lock")


if __name__ == "__main__":
    unittest.main()
