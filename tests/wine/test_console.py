"""whygpu.exe in Wine's console, which a pseudo-terminal stands behind."""

import contextlib
import os
import pty
import re
import select
import signal
import subprocess

from case import WHYGPU, WineCase, line_starter, puppet
from wine import windows_path


class Console(WineCase):
    def start(self, *command, variables=None, stdout=None, stderr=None):
        self.screen, far_end = pty.openpty()
        self.addCleanup(os.close, self.screen)
        process = subprocess.Popen(
            ["wine", *command],
            env=self.prefix.variables | (variables or {}),
            stdin=far_end,
            stdout=stdout or far_end,
            stderr=stderr or far_end,
            start_new_session=True,
        )
        os.close(far_end)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def read_until(self, text):
        shown = b""
        while text.encode() not in re.sub(rb"\x1b\[\?25[hl]", b"", shown):
            self.assertTrue(select.select([self.screen], [], [], 60)[0], shown)
            shown += os.read(self.screen, 4096)
        return shown.decode(errors="replace")

    def wait_at_screen(self, process, typing=b""):
        """Wine drops keys that come before the program reads, so they are repeated."""
        for _ in range(200):
            with contextlib.suppress(OSError):
                os.write(self.screen, typing)
                if select.select([self.screen], [], [], 0)[0]:
                    os.read(self.screen, 65536)
            with contextlib.suppress(subprocess.TimeoutExpired):
                return process.wait(0.3)
        self.fail("it did not end")

    def test_letters_of_any_script_reach_the_screen(self):
        process = self.start(WHYGPU, "trace", "C:\\没有é.dll")
        self.read_until("没有é.dll")
        self.assertEqual(self.wait_at_screen(process), 2)

    def test_the_window_stays_open_after_a_double_click_only(self):
        process = self.start(WHYGPU)
        self.read_until("window.")
        self.assertIsNone(process.poll())
        self.wait_at_screen(process, typing=b"\r")

        in_a_shell = self.start(line_starter(), variables={"LINE": f'"{windows_path(WHYGPU)}"'})
        self.assertEqual(self.wait_at_screen(in_a_shell), process.returncode)

    def test_run_leaves_control_c_to_the_command(self):
        process = self.start(WHYGPU, "run", "--", windows_path(puppet()), "waiting", variables={"AWAIT_CONTROL_C": "1"})
        self.read_until("waiting")
        os.killpg(process.pid, signal.SIGINT)  # Wine turns it into the console's event.
        self.assertEqual(self.wait_at_screen(process), 7)

    def test_run_shows_errors_in_the_systems_code_page_and_in_utf_8(self):
        for code_page in ("1252", "65001"):
            variables = {"ERRORS": "déjà", "CODE_PAGE": code_page}
            process = self.start(WHYGPU, "run", "--", windows_path(puppet()), variables=variables)
            self.read_until("déjà")
            self.assertEqual(self.wait_at_screen(process), 0)

    def test_run_writes_no_colour_to_a_pipe(self):
        variables = {"ERRORS": "RuntimeError: Found no NVIDIA driver on your system.", "EXIT": "1"}
        process = self.start(WHYGPU, "run", windows_path(puppet()), variables=variables, stderr=subprocess.PIPE)
        self.assertRegex(process.communicate(timeout=60)[1], rb"^[^\x1b]*error\[[^\x1b]*$")

    def test_a_pipe_gets_utf_8_but_powershells_gets_the_consoles_code_page(self):
        line = {"LINE": f'"{windows_path(WHYGPU)}" trace "{windows_path(self.folder)}\\é.exe"'}
        self.write("é.exe", line_starter().read_bytes())
        for shell, encoding in [("other.exe", "utf-8"), ("powershell.exe", "cp437")]:
            program = self.write(shell, line_starter().read_bytes())
            output = self.start(program, variables=line, stdout=subprocess.PIPE).communicate(timeout=60)[0]
            self.assertIn("é.exe would load".encode(encoding), output)
