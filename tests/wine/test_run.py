"""`whygpu run`. Ctrl-C is in test_console.py, and real Pythons are in tests/real."""

import json
import subprocess

from case import AWKWARD, WHYGPU, WineCase, puppet
from tensorflow_case import TensorFlowCase
from wine import windows_path

WORDS = ["", "a  b", "[a,b]", "--json", "--", "C:\\a b\\", "numpy<2", "a=b;c", "%OS%", "!OS!", AWKWARD]


def printed_words(done):
    return [line[1:-1] for line in done.stdout.decode().splitlines()]


class RunCase(WineCase):
    def run_command(self, *command, **options):
        report = windows_path(self.folder / "résumé.json")
        return self.prefix.run(WHYGPU, "run", "--report", report, "--", *command, cwd=self.folder, **options)

    def report(self):
        return json.loads((self.folder / "résumé.json").read_text())


class Passing(RunCase):
    def setUp(self):
        super().setUp()
        self.program = self.write(f"{AWKWARD}/tool.exe", puppet().read_bytes())

    def test_arguments_streams_and_the_exit_code(self):
        words = [*WORDS, 'say "a&b"', '\\"']
        variables = {"COPY_INPUT": "1", "ERRORS": "é漢", "EXIT": "42"}
        done = self.run_command(rf"{AWKWARD}\tool", *words, stdin=b"[typed]", variables=variables)
        self.assertEqual((done.returncode, printed_words(done)), (42, [*words, "typed"]))
        self.assertEqual(done.stderr.decode(), "[é漢]\r\n")

    def test_a_batch_file_gets_its_arguments_as_text(self):
        self.write("tool.exe", puppet().read_bytes())
        self.write(f"{AWKWARD}/wrapper.cmd", "@tool.exe %*\r\n@exit /b %errorlevel%\r\n")
        # Wine's cmd expands variables twice, so it cannot show what becomes of a %.
        words = [word.replace("%", "") for word in WORDS]
        done = self.run_command("wrapper", *words, path=[windows_path(self.program.parent)], variables={"EXIT": "9"})
        self.assertEqual((done.returncode, printed_words(done)), (9, words))
        self.assertEqual(self.run_command(rf"{AWKWARD}\wrapper", "one\ntwo").returncode, 126)

    def test_its_own_failures_have_codes_of_their_own(self):
        self.write("train.py", "pass")
        self.assertEqual([self.run_command(*words).returncode for words in ([], ["train.py"], ["x"])], [125, 126, 127])

    def test_says_that_the_gpu_was_never_used(self):
        self.assertEqual(self.run_command(windows_path(self.program)).returncode, 0)
        self.assertIn("gpu-unused", [finding["cause"] for finding in self.report()["findings"]])

    def test_explains_a_gpu_failure(self):
        variables = {"ERRORS": "RuntimeError: Found no NVIDIA driver on your system.", "EXIT": "1"}
        done = self.run_command(windows_path(self.program), variables=variables)
        self.assertEqual(done.returncode, 1)
        self.assertIn(b"error[no-gpu]", done.stderr)

    def test_the_exit_code_outlasts_a_failed_diagnosis(self):
        done = self.run_command(windows_path(self.program), variables={"WHYGPU_PROBE_SECONDS": "0"})
        self.assertEqual((done.returncode, self.report()["verdict"]), (0, "unknown"))

    def test_a_report_replaces_only_a_report(self):
        for code in (3, 4):
            self.run_command(windows_path(self.program), variables={"EXIT": str(code)})
            self.assertEqual(self.report()["run"]["exit_code"], code)
        script = self.write("résumé.json", "print(1)")
        self.assertEqual(
            (self.run_command(windows_path(self.program)).returncode, script.read_text()), (125, "print(1)")
        )
        self.assertEqual(self.prefix.run(WHYGPU, "run", "--report", "NUL", windows_path(self.program)).returncode, 0)

    def test_a_process_that_is_left_running_keeps_its_errors(self):
        variables = self.prefix.variables | {"LEAVE": windows_path(self.folder / "go"), "ERRORS": "late"}
        command = ["wine", WHYGPU, "run", windows_path(self.program)]
        null = subprocess.DEVNULL
        with subprocess.Popen(command, env=variables, stdin=null, stdout=null, stderr=subprocess.PIPE) as process:
            self.assertEqual(process.wait(50), 0)
            self.write("go", "")
            self.assertIn(b"\n[late]", process.communicate(timeout=60)[1])


class Libraries(RunCase, TensorFlowCase):
    HOME = f"{AWKWARD}/Python39"

    def test_takes_the_environment_from_a_packages_command(self):
        folder = self.install_cuda(f"{self.site}/nvidia/cublas/bin")
        beside = self.write(f"{self.HOME}/Scripts/train.exe", puppet().read_bytes())
        far = self.write("user/Scripts/train.exe", puppet().read_bytes() + f'#!"{self.python}"\n\r\nPK\3\4'.encode())
        for command in (beside, far):
            (path,) = printed_words(self.run_command(windows_path(command), variables={"SHOW": "PATH"}))
            self.assertTrue(path.startswith(folder + ";"), path)
            self.assertEqual(self.report()["facts"]["python"]["executable"], self.python)
