"""`check` on real files: programs from the compiler, a running process, an image, and bad input."""

import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

WHYGPU = os.environ["WHYGPU"]
ASSUMED = ["--assume-gpu", "sm_86", "--assume-driver", "550.54"]
# No toolkit has this name, so the answers do not depend on what this machine has installed.
LIBRARY = "libcublas.so.99"


def check(*arguments, **variables):
    command = [WHYGPU, "check", "--json", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, env={"PATH": os.defpath, **variables}, timeout=60)
    return done.returncode, json.loads(done.stdout)


def compile_to(output, source, *flags):
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [os.environ["CXX"], "-x", "c", "-", "-x", "none", "-o", output, *flags]
    subprocess.run(command, input=source, text=True, check=True)


class Check(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(tempfile.mkdtemp(prefix="whygpu it's $a ")).resolve()
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        cls.toolkit = cls.folder / "cuda"
        cls.library = cls.toolkit / "lib64" / LIBRARY
        source = "char padding[99999] = {1}; int cublasCreate_v2(void) { return 0; }"
        compile_to(cls.library, source, "-shared", "-fPIC", f"-Wl,-soname,{LIBRARY}")
        cls.program = cls.folder / "program"
        compile_to(cls.program, "int cublasCreate_v2(void); int main(void) { return cublasCreate_v2(); }", cls.library)

    def expect_mended(self, cause, **variables):
        """The real loader must agree before the fix, and after it has been pasted into a shell."""
        self.assertNotEqual(subprocess.run([self.program], env=variables, capture_output=True).returncode, 0)
        code, report = check("--program", self.program, *ASSUMED, **variables)
        self.assertEqual((code, report["findings"][0]["cause"]), (1, cause), report["findings"])
        script = "\n".join([*report["findings"][0]["fixes"][0]["commands"], 'exec "$0"'])
        self.assertEqual(subprocess.run(["/bin/sh", "-c", script, self.program], env=variables).returncode, 0, script)

    def test_a_toolkit_off_the_path(self):
        self.expect_mended("library-not-on-path", CUDA_HOME=str(self.toolkit))

    def test_a_bad_copy_that_comes_first(self):
        whole = self.library.read_bytes()
        for name, contents in {"empty": b"", "text": b"<html>" * 99, "cut": whole[:20000]}.items():
            with self.subTest(name):
                (self.folder / name).mkdir()
                (self.folder / name / LIBRARY).write_bytes(contents)
                self.expect_mended("library-shadowed", LD_LIBRARY_PATH=f"{self.folder / name}:{self.library.parent}")

    def test_a_loop_of_links_in_place_of_a_library(self):
        (self.folder / "loop").mkdir()
        (self.folder / "loop" / LIBRARY).symlink_to(LIBRARY)
        code, report = check("--program", self.program, *ASSUMED, LD_LIBRARY_PATH=str(self.folder / "loop"))
        self.assertEqual(code, 1)
        self.assertIn("loop of links", " ".join(report["findings"][0]["evidence"]))

    def test_a_whole_program(self):
        code, report = check("--program", self.program, *ASSUMED, LD_LIBRARY_PATH=str(self.library.parent))
        self.assertEqual((code, report["verdict"], report["findings"]), (0, "ok", []))

    def test_a_program_with_capabilities_gets_no_library_path(self):
        self.folder.chmod(0o755)
        program, whygpu = shutil.copy(self.program, self.folder / "capable"), shutil.copy(WHYGPU, self.folder)
        try:
            # cap_net_bind_service=p
            os.setxattr(program, "security.capability", struct.pack("<5I", 0x02000000, 1 << 10, 0, 0, 0))
        except OSError:
            self.skipTest("needs the right to give capabilities")
        as_user = {"env": {"LD_LIBRARY_PATH": self.library.parent}, "user": 65534, "capture_output": True}
        self.assertEqual(subprocess.run([whygpu, "trace", self.program], **as_user).returncode, 0)
        self.assertEqual(subprocess.run([whygpu, "trace", program], **as_user).returncode, 1)

    def test_bad_input_is_named(self):
        (self.folder / "notes.txt").write_text("not a program\n" * 9)
        (self.folder / "half").write_bytes(self.program.read_bytes()[:3000])
        (self.folder / "circle").symlink_to("circle")
        for arguments, says in [
            (["--program", self.folder / "absent"], "does not exist"),
            (["--program", self.folder], "is a folder"),
            (["--program", self.folder / "notes.txt"], "is not"),
            (["--program", self.folder / "half"], "cut short"),
            (["--program", self.folder / "circle"], "loop"),
            (["--python", self.folder / "absent"], "absent"),
            (["--root", self.folder / "absent"], "absent"),
            (["--pid", 2**22 + 1], "no process"),
            (["--assume-gpu", "toaster"], "toaster"),
            (["pytroch"], "pytorch"),
        ]:
            with self.subTest(arguments):
                code, report = check(*arguments)
                self.assertEqual(code, 2)
                self.assertIn(says, report["error"]["message"])

    def test_a_running_python_is_judged_with_its_own_variables(self):
        site = self.folder / "site"
        (site / "torch").mkdir(parents=True)
        (site / "torch/version.py").write_text("__version__ = '2.4.1+cpu'\ncuda = None\n")
        compile_to(site / "torch/_C.so", "", "-shared")
        with subprocess.Popen(
            [sys.executable, "-c", "print(flush=True); input()"],
            env={**os.environ, "PYTHONPATH": str(site)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as process:
            process.stdout.readline()
            code, report = check("torch", "--pid", process.pid, *ASSUMED)
            process.communicate(b"\n")
        self.assertEqual((code, report["facts"]["frameworks"][0]["folder"]), (1, str(site / "torch")))

    def test_an_image_says_nothing_of_hardware(self):
        (self.folder / "image/etc").mkdir(parents=True)
        code, report = check("--root", self.folder / "image")
        self.assertEqual((code, report["verdict"], report["findings"]), (3, "unknown", []))


if __name__ == "__main__":
    unittest.main()
