"""In a downloaded folder, looking runs nothing, and advice overwrites nothing. Each library tells when it is loaded."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from repair_scene.scene import LIBRARIES, MACHINE, WHYGPU, nvidia, tensorflow, unpack

TELLS = """
#include <fcntl.h>
#include <stdlib.h>
__attribute__((constructor)) static void tell(void) { creat(getenv("TOLD"), 0600); }
"""
DRIVER = """
#include <dlfcn.h>
int cuInit(unsigned flags) { dlopen("libplugin.so", RTLD_NOW); dlopen("./libplugin.so", RTLD_NOW); return 0; }
int cuDriverGetVersion(int* version) { *version = 12040; return 0; }
int cuDeviceGetCount(int* count) { *count = 1; return 0; }
int cuDeviceGet(int* device, int number) { *device = number; return 0; }
"""
SHIM = b"#!/usr/bin/env bash\n# pyenv or asdf\n"


def compiled(source, *flags):
    with tempfile.TemporaryDirectory() as folder:
        command = [os.environ["CXX"], "-x", "c", "-", "-x", "none", "-o", f"{folder}/out", *flags]
        subprocess.run(command, input=source, text=True, check=True)
        return Path(folder, "out").read_bytes()


class WorkingFolder(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.planted = compiled(TELLS + DRIVER, "-shared", "-fPIC")
        cls.driver = compiled(DRIVER, "-shared", "-fPIC")
        cls.python = compiled("int main() {}", "-Wl,-rpath,$ORIGIN")

    def setUp(self):
        self.home = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.home)
        self.download, self.told = self.home / "download", self.home / "told"
        self.good = self.home / "driver"
        unpack({"libcuda.so.1": self.driver}, self.good)
        self.download.mkdir()

    def add_program(self, file, content):
        unpack({file.name: content}, file.parent)
        file.chmod(0o755)

    def add_python(self, prefix):
        self.add_program(prefix / "bin/python", self.python)
        unpack({"lib/python3.11/os.py": b""}, prefix)

    def whygpu(self, *arguments, cwd=None, **variables):
        variables = {"HOME": self.home, "TOLD": self.told, "PATH": "/absent"} | variables
        command = [WHYGPU, *map(str, arguments), "--json"]
        return json.loads(subprocess.run(command, cwd=cwd or self.download, env=variables, capture_output=True).stdout)

    def expect_only_read(self, file, *arguments, **options):
        report = self.whygpu("check", *arguments, **options)
        self.assertFalse(self.told.exists())
        self.assertIn(f"{file} does: only the working folder leads to it", " ".join(report["unchecked"]))
        return report

    def expect_loaded(self, *arguments, **options):
        self.assertEqual(self.whygpu("check", *arguments, **options)["facts"]["machine"]["driver"]["not_probed"], [])
        self.told.unlink()

    def test_a_relative_entry_leads_to_nothing_that_is_loaded(self):
        unpack({"libcuda.so.1": self.planted, "lib/libcuda.so.1": self.planted}, self.download)
        (self.download / "src").mkdir()
        for entries in (":", ".", "lib", f"lib;{self.good}", f"{self.good}:"):
            with self.subTest(entries):
                report = self.expect_only_read("libcuda.so.1", LD_LIBRARY_PATH=entries)
                self.assertNotIn("driver-shadowed", [finding["cause"] for finding in report["findings"]])
        self.expect_only_read("libcuda.so.1", cwd=self.download / "src", LD_LIBRARY_PATH="../lib")
        self.assertTrue(self.whygpu("devices", LD_LIBRARY_PATH=":")["driver"]["not_probed"])
        self.whygpu("snapshot", LD_LIBRARY_PATH=":")
        self.assertFalse(self.told.exists())

    def test_a_folder_that_the_user_has_named_is_loaded_from_wherever_they_are(self):
        unpack({"libcuda.so.1": self.planted}, self.download)
        for folder in (self.download, self.home, "/"):
            with self.subTest(folder):
                self.expect_loaded(cwd=folder, LD_LIBRARY_PATH=f":{self.download}")

    def test_the_real_driver_is_asked_and_gets_no_library_from_there(self):
        unpack({"libplugin.so": self.planted}, self.download)
        self.assertEqual(self.whygpu("devices", LD_LIBRARY_PATH=f":{self.good}")["driver"]["cuda"], "12.4")
        self.assertFalse(self.told.exists())

    def test_a_dependency_from_there_is_not_taken_for_a_broken_driver(self):
        unpack({"libplugin.so": self.planted}, self.download)
        needs_it = compiled(DRIVER, "-shared", "-fPIC", "-Wl,--no-as-needed,-rpath,.", f"-L{self.download}", "-lplugin")
        unpack({"libcuda.so.1": needs_it}, self.good)
        report = self.expect_only_read("libplugin.so", LD_LIBRARY_PATH=self.good)
        self.assertIsNone(report["facts"]["machine"]["driver"]["library"]["works"])

    def test_the_preloads_of_another_process_do_not_come_from_here(self):
        unpack({"libplugin.so": self.planted}, self.download)
        variables = {"LD_PRELOAD": "./libplugin.so", "LD_LIBRARY_PATH": self.good, "TOLD": self.told}
        pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(["/bin/cat"], cwd=self.home, env=variables, **pipes) as process:
            self.assertIn(b"cannot be preloaded", process.stderr.readline())
            self.assertEqual(self.whygpu("devices", "--pid", process.pid)["driver"]["cuda"], "12.4")
        self.assertFalse(self.told.exists())

    def test_a_python_from_there_is_run_and_trusted_only_once_it_is_named(self):
        self.add_python(self.download / "py")
        unpack({"py/bin/libcuda.so.1": self.planted, ".tool-versions": b"python path:py"}, self.download)
        self.add_program(self.home / "asdf/shims/python", SHIM)
        for entry in ("py/bin", self.home / "asdf/shims"):
            with self.subTest(entry):
                report = self.expect_only_read("libcuda.so.1", PATH=entry)
                self.assertEqual(report["facts"]["python"]["prefix"], str(self.download / "py"))
                for command in (["check", "--verify"], ["fix", "--yes"]):
                    self.assertIn("with --python", self.whygpu(*command, PATH=entry)["error"]["message"])
        self.expect_loaded("--python", "py")
        self.expect_loaded(PATH=self.download / "py/bin")

    def test_a_new_environment_gets_a_folder_of_its_own(self):
        self.add_python(self.home / "system")
        unpack({"system/lib/python3.11/EXTERNALLY-MANAGED": b""}, self.home)
        for name in (".venv", "gpu-env", "gpu-env-2"):
            report = self.whygpu("check", "jax", *MACHINE, PATH=self.home / "system/bin")
            make, activate, _ = report["findings"][0]["fixes"][0]["commands"]
            self.assertEqual((make.split()[-1], activate), (name, f". {name}/bin/activate"))
            (self.download / name).mkdir()

    def test_a_library_that_is_moved_aside_replaces_no_earlier_one(self):
        site, stray = self.home / "py/lib/python3.11/site-packages", self.home / "stray"
        self.add_python(self.home / "py")
        run_path = ":".join([str(stray), *(f"{site}/nvidia/{component}/lib" for component in LIBRARIES)])
        for files in (tensorflow(rpath=run_path), *map(nvidia, LIBRARIES)):
            unpack(files, site)
        unpack({"libcufft.so.10": b"", "libcufft.so.10.unused": b"earlier"}, stray)
        check = ["check", "--python", self.home / "py", *MACHINE]
        fix = next(fix for fix in self.whygpu(*check)["findings"][0]["fixes"] if "aside" in fix["summary"])
        subprocess.run(["/bin/sh", "-ec", "\n".join(fix["commands"])], check=True)
        self.assertNotIn("library-shadowed", [finding["cause"] for finding in self.whygpu(*check)["findings"]])
        self.assertEqual(sorted(file.read_bytes() for file in stray.iterdir()), [b"", b"earlier"])


if __name__ == "__main__":
    unittest.main()
