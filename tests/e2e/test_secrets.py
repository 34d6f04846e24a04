"""Plants secrets, names and characters that steer a terminal in every input, and looks for them in every output.

SEEDS=0-2000 plays other seeds than the usual few.
"""

import json
import os
import pwd
import random
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from urllib.parse import quote

WHYGPU = os.path.abspath(os.environ["WHYGPU"])
SEEDS = range(*map(int, os.environ.get("SEEDS", "0-8").split("-")))
LOGS = [file.read_text() for file in sorted((Path(__file__).parents[1] / "stored/logs").glob("*.log"))]
ASSUMED = ["--assume-gpu", "sm_80", "--assume-driver", "550.54"]
LIBRARIES = {
    "cudart.so.11.0": "cudaGetDeviceCount",
    "cublas.so.11": "cublasCreate_v2",
    "cublasLt.so.11": "cublasLtCreate",
    "cufft.so.10": "cufftCreate",
    "curand.so.10": "curandCreateGenerator",
    "cusolver.so.11": "cusolverDnCreate",
    "cusparse.so.11": "cusparseCreate",
    "cudnn.so.8": "cudnnCreate",
}
# The surrogates stand for bytes that are not UTF-8.
STEERING = "\x01\x07\x1b\x7f\x85\x9b\u061c\u200e\u200f\u2028\u2029\u202a\u202e\u2066\u2069\udc9b\udcff"
STEERS = re.compile("[\0-\t\v-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\udc80-\udcff]")
LISTS = ["PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "JUPYTER_PATH"]


def whygpu(*arguments, variables=None, stdin="", cwd=None):
    command = [WHYGPU, *map(str, arguments)]
    options = {"env": variables or {}, "input": os.fsencode(stdin), "cwd": cwd}
    result = subprocess.run(command, capture_output=True, timeout=60, **options)
    return (result.stdout + result.stderr).decode(errors="surrogateescape")


def outline(report):
    findings = json.loads(report)["findings"]
    return [(one["cause"], one["certainty"], [len(fix["commands"]) for fix in one["fixes"]]) for one in findings]


class Planter:
    """Each secret and name is made of pieces that no honest output holds."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.secrets, self.names = [], []
        self.user, self.colleague, self.host = self.name(), self.name(), self.piece(self.names, 6)

    def pick(self, *choices):
        return self.random.choice(choices)

    def piece(self, kind, length):
        kind.append("zq" + "".join(self.random.choices("ghjkmnpqrvwyz", k=length - 2)))
        return kind[-1]

    def secret(self, between=("",)):
        return self.piece(self.secrets, 8) + self.pick(*between) + self.piece(self.secrets, 8)

    def name(self):
        first = self.piece(self.names, self.pick(5, 6, 9))
        return first + self.pick("", "", "7", *(mark + self.piece(self.names, 5) for mark in (".", "-", " ", "é", "'")))

    def address(self):
        scheme, host = self.pick("https", "http", "s3", "git+ssh"), self.pick("corp.example", "10.0.0.7:8080", "mirror")
        password = self.secret(("", "@", "/", ":", "#", "?", "%40", "!$", "+/=", ",", ";"))
        return self.pick(
            f"{scheme}://{self.secret()}:{password}@{host}/simple",
            f"{scheme}://{self.secret()}@{host}",
            f"{scheme}://{host}/x.whl?{self.pick('token', 'a=1&X-Amz-Signature')}={self.secret(('', '/', '%2F'))}",
            f"https://{host}/t/{self.secret('-')}/conda-forge",
        )

    def folder_of(self, name):
        shape = self.pick("{}", "{}-runs", "pytest-of-{}", "x_{}.old", "{}2", "my{}data", "~{}", "{}@lab")
        return shape.format(self.pick(name, name, name.upper(), name.title(), quote(name)))

    def steering(self):
        return "".join(self.random.choices(STEERING, k=self.pick(0, 1, 2)))

    def path_in_log(self):
        name = self.pick(self.user, self.colleague)
        windows = f"C:\\Users\\{name}\\{self.folder_of(name)}\\lib"
        short = re.sub("[ .]", "", self.user.rsplit(".", 1)[0]).replace("é", self.pick("", "é"))[:6].upper()
        return self.pick(
            f"/home/{name}/{self.folder_of(name)}/lib",
            f"/data/{self.folder_of(self.user)}/{self.host}/lib",
            f"~{self.user}/lib",
            windows,
            windows.upper(),
            windows.replace("\\", "\\\\"),
            windows.replace("\\", "/"),
            quote(f"C:\\Users\\{name}\\lib"),
            ascii(f"D:\\{self.user}\\lib"),
            f"D:\\{short}~1\\lib" if short.isalnum() and len(self.user) > 8 else windows,
        )

    def words_in_log(self):
        named = self.pick("HF_TOKEN=", "--api-key ", "Authorization: Bearer ", "password: ")
        return self.pick(
            self.address(), self.address(), self.path_in_log(), self.path_in_log(), named + "zqnamedsecret"
        )

    def log(self):
        lines = [f"{self.user}@{self.host}:~$ python /home/{self.colleague}/train.py"]
        for line in self.pick(*LOGS).splitlines():
            line = re.sub(r"(?<![\w.])(/usr|/opt|/home/\w+|C:\\\w+)", lambda _: self.path_in_log(), line)
            filler = self.pick("", "", " and so" * self.random.randrange(20))
            lines.append(line + self.pick("", f"{filler} {self.words_in_log()} {self.steering()}"))
        lines += [
            f"Could not load dynamic library 'libcudnn.so.8'; dlerror: libcudnn.so.8: cannot open shared object file: "
            f"No such file or directory; LD_LIBRARY_PATH: {self.path_in_log()}:{self.address()}",
            f'OSError: [WinError 126] Error loading "{self.path_in_log()}\\fbgemm.dll" or one of its dependencies.',
            "Traceback (most recent call last):",
            f"OSError: {'x' * self.random.randrange(150)} {self.words_in_log()} {self.steering()} {self.address()}",
        ][self.random.randrange(3) :]
        return "\n".join(lines) + "\n"


class Secrets(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="whygpu-")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.library, cls.venv = cls.folder / "library.so", cls.folder / "venv"
        source = "".join(f"void {function}() {{}}" for function in LIBRARIES.values())
        command = [os.environ.get("CXX", "c++"), "-xc", "-", "-shared", "-nostdlib", "-o", cls.library]
        subprocess.run(command, input=source, text=True, check=True)
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", cls.venv], check=True)
        listed = json.loads(whygpu("snapshot", "--no-probe", "-o", "-"))["allowed_variables"]
        # With an address in one of these, no Python starts.
        cls.listed = sorted({name.replace("*", "11_2") for name in listed} - {"HOME", "PYTHONHOME", *LISTS})

    def write(self, file, content):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else os.fsencode(content))

    def expect_none(self, pieces, output, command):
        self.assertIsNone(STEERS.search(output), f"{command}: {output!r}")
        for piece in pieces:
            if (at := output.lower().find(piece)) >= 0:
                self.fail(f"{command} shows {piece}: {output[max(0, at - 200) : at + 100]!r}")

    def make_machine(self, plant, root):
        """A TensorFlow whose libraries lie where it does not search. Returns the variables and its Python."""
        home = root / plant.pick("home", "nfs") / plant.user
        env = plant.pick(home, root / "data") / f"{plant.folder_of(plant.user)}{plant.steering()}"
        cuda = root / "home" / plant.colleague / f"{plant.folder_of(plant.colleague)}{plant.steering()}"
        shutil.copytree(self.venv, env, symlinks=True)
        (site,) = (env / "lib").glob("*/site-packages")
        build = "build_info = {'is_cuda_build': True, 'cuda_version': '11.2', 'cudnn_version': '8'}"
        kernel = {"argv": [f"{env}/bin/python", plant.secret()], "display_name": f"{plant.user} {plant.address()}"}
        for file, content in {
            site / "tensorflow/__init__.py": "",
            site / "tensorflow/python/platform/build_info.py": build,
            site / "tensorflow/python/_pywrap_tensorflow_internal.so": self.library.read_bytes(),
            site / "tensorflow-2.10.1.dist-info/METADATA": f"Requires-Dist: x @ {plant.address()}\n",
            site / f"{plant.user}_tools-1.0.dist-info/METADATA": "",
            site / f"{plant.user}.pth": f"{plant.address()}\n{cuda}\nimport os; key = '{plant.secret()}'\n",
            home / f".local/share/jupyter/kernels/{plant.user}/kernel.json": json.dumps(kernel),
            home / "module": f"setenv URL {plant.address()}\nprepend-path PATH {cuda}/bin\n",
            **{cuda / f"lib64/lib{name}": self.library.read_bytes() for name in LIBRARIES},
        }.items():
            self.write(file, content)
        variables = {name: plant.address() for name in plant.random.sample(self.listed, 4)}
        for name in LISTS:
            folder = root / plant.host / f"{plant.folder_of(plant.user)}{plant.steering()}"
            variables[name] = ":".join(plant.random.sample([plant.address(), str(folder), f"{cuda}/bin"], 2))
        variables |= {
            "PATH": f"{env}/bin:{variables['PATH']}",
            "HOME": str(home),
            plant.pick("USER", "LOGNAME"): plant.user,
            "HOSTNAME": plant.host,
            "CUDA_HOME": str(cuda),
            "LOADEDMODULES": f"{plant.user}/1.0",
            "_LMFILES_": f"{home}/module",
            "XLA_FLAGS": f"--{plant.pick('xla_dump_to', 'xla_gpu_cuda_data_dir')}={plant.address()} --x=1",
            "HF_TOKEN": plant.secret(),
            "WHYGPU_PYTORCH_INDEX": plant.address(),
            "PIP_INDEX_URL": plant.address(),
        }
        # These would have the loader complain of them, in whygpu's own process.
        return {name: value for name, value in variables.items() if name != "LD_PRELOAD"}, env / "bin/python"

    def start_python(self, plant, variables, python):
        title = plant.pick(python, f"python /srv/train.py --key {plant.secret()}", f"job {plant.secret()} /bin/python")
        command = [title, "-c", "print(flush=True); input()", plant.secret(), plant.address()]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        variables = variables | {"VIRTUAL_ENV": str(python.parents[1]), "PYTHONHOME": sys.base_prefix}
        process = subprocess.Popen(command, executable=python, env=variables, **pipes)
        self.addCleanup(process.communicate, b"\n")
        self.assertEqual(process.stdout.readline(), b"\n")
        return process.pid

    def play_machine(self, plant, root):
        variables, python = self.make_machine(plant, root)
        subject, file = [*ASSUMED], root / "snapshot.json"
        if plant.pick(True, False, False):
            subject += ["--pid", self.start_python(plant, variables, python)]
            variables = {}
        options = {"variables": variables, "cwd": python.parent}
        written = json.loads(whygpu("snapshot", *subject, "-o", file, "--json", **options))
        live, replayed = whygpu("check", *subject, "--json", **options), whygpu("check", "--from", file, "--json")
        self.assertIn("tensorflow", live)
        self.assertEqual((written["warnings"], json.loads(replayed)["snapshot"]["not_recorded"]), ([], []))
        self.assertEqual(outline(replayed), outline(live))

        shared = {
            "the snapshot": file.read_text(),
            "check --from --json": replayed,
            "check --from --markdown": whygpu("check", "--from", file, "--markdown"),
            "--markdown": whygpu(*subject, "--markdown", **options),
        }
        for command, output in shared.items():
            self.expect_none(plant.secrets + plant.names, output, command)
        self.expect_none(plant.secrets, live, "check --json")
        for command in (
            ["check", *subject],
            ["devices", *subject],
            ["versions", "pytorch", *subject],
            ["trace", python, "--load", "libcudnn.so.8"],
            ["fix", "--dry-run", *ASSUMED, *plant.pick([], ["--json"])],
            ["check", "--python", plant.address() + plant.steering()],
        ):
            self.expect_none(plant.secrets, whygpu(*command, **options), command)

    def test_on_a_machine(self):
        for seed in SEEDS:
            with self.subTest(seed=seed), tempfile.TemporaryDirectory(dir=self.folder) as root:
                self.play_machine(Planter(seed), Path(root))
            self.doCleanups()

    def test_in_a_log(self):
        for seed in range(SEEDS.start * 3, SEEDS.stop * 3):
            with self.subTest(seed=seed):
                plant = Planter(seed)
                log, variables = plant.log(), {"USER": plant.user, "HOSTNAME": plant.host}
                page = whygpu("explain", "--markdown", stdin=log, variables=variables)
                self.assertIn("**whygpu", page)
                self.expect_none([*plant.secrets, *plant.names, "zqnamedsecret"], page, "explain --markdown")
                self.expect_none(plant.secrets, whygpu("explain", *plant.pick([], ["--json"]), stdin=log), "explain")

    def test_a_printed_command_means_its_path(self):
        for number, odd in enumerate([STEERING, "a\n\nb'$(x)\\%s!\x9b", "\n\u202e"]):
            plant = Planter(number)
            variables, python = self.make_machine(plant, self.folder / f"pasted{number}")
            cuda = Path(variables["CUDA_HOME"]).rename(self.folder / odd)
            text = whygpu("--python", python, *ASSUMED, variables={"CUDA_HOME": str(cuda)})
            self.expect_none([], text, "check")
            script = re.search("export LD_LIBRARY_PATH=.*lib64.*", text)[0] + '; printf %s "$LD_LIBRARY_PATH"'
            for shell in ("/bin/sh", "/bin/bash"):
                pasted = subprocess.run([shell, "-c", script], env={}, capture_output=True)
                self.assertEqual(pasted.stdout, os.fsencode(cuda / "lib64"))

    def test_the_name_that_only_the_system_knows(self):
        account = pwd.getpwnam("daemon") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        if account.pw_name in (Path(__file__).parents[2] / "data/snapshot.toml").read_text().split('"'):
            self.skipTest("this user has a name that tells nothing")
        variables = {"CUDA_HOME": f"/scratch/{account.pw_name}-runs"}
        with subprocess.Popen(["/bin/cat"], stdin=subprocess.PIPE, user=account.pw_uid, env=variables) as process:
            text = whygpu("snapshot", "--no-probe", "--pid", process.pid, "-o", "-")
        if "cannot be read" in text:
            self.skipTest("root may not look into another user's process here")
        self.assertRegex(text, r'"CUDA_HOME":"/scratch/USER\d*-runs"')


if __name__ == "__main__":
    unittest.main()
