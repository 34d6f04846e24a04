"""`check` and `devices` on a Wine machine with a card in its registry and a stand-in nvcuda.dll."""

import json
import shutil
import subprocess

from case import WHYGPU, WineCase, built, dll_opener, line_starter, shared_prefix
from tensorflow_case import TensorFlowCase
from tiny_dll import tiny_dll
from wine import windows_path

DISPLAY_CLASS = "{4d36e968-e325-11ce-bfc1-08002be10318}"
CARD = r"VEN_10DE&DEV_1F15&SUBSYS_00000000&REV_A1"
CARD_KEY = rf"HKLM\SYSTEM\CurrentControlSet\Enum\PCI\{CARD}"
DRIVER_KEY = rf"HKLM\SYSTEM\CurrentControlSet\Control\Class\{DISPLAY_CLASS}\0042"
DRIVER = "name=NVIDIA GeForce RTX 2060\ncompute_capability=7.5\ncuda_version=12000\n"


def setUpModule():
    prefix = shared_prefix()
    shutil.copy(built("tests/stand_in/libcuda.cpp", "stand_in_nvcuda.dll", "-shared"), prefix.system32 / "nvcuda.dll")
    instance = CARD_KEY + r"\00000001"
    prefix.set_registry(instance, "ClassGUID", DISPLAY_CLASS)
    prefix.set_registry(instance, "HardwareID", "PCI\\" + CARD, "REG_MULTI_SZ")
    prefix.set_registry(instance, "DeviceDesc", "NVIDIA GeForce RTX 2060")
    prefix.set_registry(instance, "Driver", DISPLAY_CLASS + r"\0042")
    prefix.set_registry(DRIVER_KEY, "DriverVersion", "31.0.15.2824")
    prefix.set_registry(DRIVER_KEY, "ProviderName", "NVIDIA")


def tearDownModule():
    prefix = shared_prefix()
    for name in ("nvcuda.dll", "libcuda.conf"):
        (prefix.system32 / name).unlink(missing_ok=True)
    prefix.delete_registry(CARD_KEY)
    prefix.delete_registry(DRIVER_KEY)


def causes(report):
    return [finding["cause"] for finding in report["findings"]]


class GpuCase(WineCase):
    def setUp(self):
        super().setUp()
        self.set_driver("")

    def set_driver(self, settings):
        (self.prefix.system32 / "libcuda.conf").write_text(DRIVER + settings)


class Driver(GpuCase):
    def test_devices_shows_the_card_and_what_the_driver_says(self):
        text = self.prefix.run(WHYGPU, "devices").stdout.decode()
        for part in ("NVIDIA GeForce RTX 2060", "compute capability 7.5", "528.24", "up to 12.0"):
            self.assertIn(part, text)

    def test_the_drivers_faults_are_findings(self):
        self.assertEqual(self.whygpu("check")[0], 0)
        code, report = self.whygpu("check", variables={"Cuda_Visible_Devices": "-1"})
        self.assertEqual((code, causes(report)), (1, ["device-hidden"]))
        self.set_driver("crash=1\n")
        code, report = self.whygpu("check")
        self.assertEqual((code, causes(report)), (1, ["driver-fault"]))
        self.assertIn("in cuInit", json.dumps(report["findings"]))
        self.assertEqual(self.whygpu("check", "--no-probe")[0], 0)

    def test_a_card_without_nvcuda(self):
        driver = self.prefix.system32 / "nvcuda.dll"
        self.addCleanup(driver.rename(driver.with_suffix(".away")).rename, driver)
        self.assertEqual(causes(self.whygpu("check")[1]), ["driver-missing"])


class WorkingFolder(GpuCase, TensorFlowCase):
    def plant_driver(self, folder):
        """It crashes when it is asked."""
        self.write(f"{folder}/libcuda.conf", DRIVER + "crash=1\n")
        return self.write(f"{folder}/nvcuda.dll", (self.prefix.system32 / "nvcuda.dll").read_bytes())

    def expect_only_read(self, planted, **options):
        driver = self.whygpu("check", **options)[1]["facts"]["machine"]["driver"]
        self.assertEqual((driver["not_probed"], driver["breakdown"]), ([windows_path(planted)], None))
        self.assertNotIn(False, [copy["works"] for copy in driver["other_libraries"]])

    def test_a_driver_there_or_on_a_relative_path_is_not_loaded(self):
        planted = self.plant_driver("download")
        self.set_driver("init_error=999\n")
        self.expect_only_read(planted, cwd=planted.parent)
        driver = self.prefix.system32 / "nvcuda.dll"
        self.addCleanup(driver.rename(driver.with_suffix(".away")).rename, driver)
        self.expect_only_read(planted, cwd=planted.parent)
        self.expect_only_read(planted, cwd=self.folder, path=["download"])

    def test_a_python_that_cmd_finds_there_is_trusted_only_once_it_is_named(self):
        planted = self.plant_driver(self.HOME)
        self.expect_only_read(planted, cwd=planted.parent)
        self.assertIn("with --python", self.whygpu("check", "--verify", cwd=planted.parent)[1]["error"]["message"])
        _, report = self.whygpu("check", "--python", self.python, cwd=planted.parent)
        self.assertIn("in cuInit", report["facts"]["machine"]["driver"]["breakdown"])

    def test_a_file_with_the_frameworks_name_is_found(self):
        folder = self.write("project/tensorflow.py", "").parent
        _, report = self.whygpu("check", "--python", self.python, cwd=folder, path=[self.install_cuda("cuda")])
        self.assertEqual(causes(report), ["module-shadowed"])

    def test_a_dll_that_is_moved_aside_replaces_no_earlier_one(self):
        planted = self.plant_driver(self.HOME)
        earlier = self.write(f"{self.HOME}/nvcuda.dll.unused", "earlier")
        (command,) = self.whygpu("check", "--python", self.python)[1]["findings"][0]["fixes"][0]["commands"]
        self.in_cmd(command)
        self.assertEqual(earlier.read_text(), "earlier")
        earlier.unlink()
        self.in_cmd(command)
        self.assertEqual((planted.exists(), earlier.exists()), (False, True))


class TensorFlowOffPath(GpuCase, TensorFlowCase):
    def check_after(self, command):
        return json.loads(self.in_cmd(f'{command}& "{windows_path(WHYGPU)}" --json --python "{self.python}"').stdout)

    def test_a_path_that_was_saved_later_is_named_and_the_printed_command_works_in_cmd(self):
        for name in ("显卡 R&D (^$x's)", "100% a&b"):
            with self.subTest(name):
                self.prefix.set_registry(r"HKCU\Environment", "Path", self.install_cuda(name + "/bin"))
                try:
                    self.assertEqual(self.check_after("ver >nul")["verdict"], "ok")
                    # Wine gives each new program the saved PATH, so the old terminal has to be made.
                    report = self.check_after(r'set "PATH=C:\windows\system32"')
                finally:
                    self.prefix.delete_registry(r"HKCU\Environment", "Path")
                self.assertEqual(causes(report), ["library-not-on-path"])
                self.assertIn("terminal was opened before", report["findings"][0]["summary"])
                fix = next(fix for fix in report["findings"][0]["fixes"] if "PATH" in "".join(fix["commands"]))
                self.assertEqual(fix["shell"], "cmd")
                self.assertEqual(self.check_after("ver >nul")["verdict"], "problem")
                self.assertEqual(self.check_after(fix["commands"][0])["verdict"], "ok")

    def test_a_snapshot_is_written_into_the_working_folder_and_gives_the_same_causes(self):
        self.whygpu("snapshot", "--python", self.python, cwd=self.folder)
        _, replayed = self.whygpu("check", "--from", "whygpu-snapshot.json", cwd=self.folder)
        self.assertEqual((causes(replayed), replayed["snapshot"]["not_recorded"]), (["library-missing"], []))

    def test_what_is_shared_holds_no_login_and_not_the_name_of_the_account(self):
        variables = {
            **dict.fromkeys(("USER", "USERNAME", "LOGNAME"), ""),
            "USERPROFILE": r"C:\Users\Zelda Fitz",
            "CUDA_HOME": "https://me:p@ss99@a.example",
            "CUDA_PATH": r"D:\ZELDAF~1\zelda_fitz-runs\Marlowe-runs",
        }
        start = "".join(f'set "{name}={value}" & ' for name, value in variables.items()) + f'"{windows_path(WHYGPU)}"'
        lines = [f'cmd /s /c "{start} {words} --python "{self.python}""' for words in ("--markdown", "snapshot -o -")]
        # Wine names the account after Linux's USER.
        page, snapshot = (
            self.prefix.run(line_starter(), variables={"LINE": line, "USER": "marlowe"}).stdout.decode()
            for line in lines
        )
        self.assertIn("library-missing", page)
        self.assertRegex(snapshot, r'"CUDA_PATH":"D:(\\\\USER\d*(-runs)?){3}"')
        self.assertNotRegex(page + snapshot, "(?i)zelda|ss99|marlowe")

    def test_commands_are_for_powershell_when_it_started_whygpu(self):
        shell = self.write("powershell.exe", line_starter().read_bytes())
        line = f'"{windows_path(WHYGPU)}" --json --python "{self.python}"'
        report = json.loads(self.prefix.run(shell, variables={"LINE": line}).stdout)
        self.assertEqual(causes(report), ["library-missing"])
        fix = report["findings"][0]["fixes"][0]
        self.assertEqual(fix["shell"], "powershell")
        self.assertIn(f"& '{self.python}' -m pip install", "\n".join(fix["commands"]))


class RunningProcess(GpuCase):
    def test_the_last_of_many_dlls_counts_as_loaded(self):
        names = [f"{number}.dll" for number in range(100)] + ["nvcuda.dll"]
        for first in range(0, len(names), 50):
            self.write(f"many/group{first}.dll", tiny_dll(f"group{first}.dll", names[first : first + 50]))
        for name in names:
            self.write(f"many/{name}", tiny_dll(name))
        folder, program = self.folder / "many", dll_opener()
        groups = [f"group{first}" for first in range(0, len(names), 50)]
        running = self.in_background(program, "0x1000", "+" + windows_path(folder), *groups)
        pid = next(line.split()[1] for line in running.stdout if line.startswith(b"pid ")).decode()
        driver = self.whygpu("devices", "--pid", pid)[1]["driver"]
        self.assertEqual(driver["library"]["path"], windows_path(folder / "nvcuda.dll"))

    def test_pid_gives_the_variables_of_that_process(self):
        program = self.write("app/holder.exe", dll_opener().read_bytes())
        self.write("its path/dep.dll", tiny_dll("dep.dll"))
        variables = {"WINEPATH": windows_path(self.folder / "its path"), "CUDA_VISIBLE_DEVICES": "7"}
        command = ["wine", program, "0"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen(command, env=self.prefix.variables | variables, **pipes) as running:
            pid = next(line.split()[1] for line in running.stdout if line.startswith(b"pid ")).decode()
            self.assertEqual(self.whygpu("trace", windows_path(program), "--load", "dep")[0], 1)
            self.assertEqual(self.whygpu("trace", windows_path(program), "--load", "dep", "--pid", pid)[0], 0)
            self.assertIn("device-hidden", causes(self.whygpu("check", "--pid", pid)[1]))
        self.assertEqual(self.whygpu("check", "--pid", "999999")[1]["error"]["kind"], "not-found")
