"""A command under `run` fares as it does alone: its exit code, its signals, its terminal and what it leaves running."""

import contextlib
import json
import os
import pty
import select
import signal
import subprocess
import time
import unittest
from pathlib import Path

from repair_scene.scene import WHYGPU, Scene, tensorflow

# It waits with the signals blocked, so two that come close together are still two. SIGRTMAX ends it.
COUNTER = """import signal as s
watched = {s.SIGINT, s.SIGTERM, s.SIGHUP, s.SIGQUIT, s.SIGUSR1, s.SIGALRM, s.SIGWINCH, s.SIGRTMIN, s.SIGRTMAX}
s.pthread_sigmask(s.SIG_BLOCK, watched)
print("ready", flush=True)
while (number := s.sigwait(watched)) != s.SIGRTMAX:
    print(int(number), flush=True)
"""
SIGNALS = [getattr(signal, f"SIG{name}") for name in ("INT", "TERM", "HUP", "QUIT", "USR1", "ALRM", "WINCH", "RTMIN")]
GPU_FAILURE = "echo RuntimeError: Found no NVIDIA driver on your system. >&2; exit 3"


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "T"


class RunScene(Scene):
    def begin(self, *command, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "start_new_session": True} | options
        process = subprocess.Popen(command, env=self.variables, cwd=self.tools, text=True, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def wait_until(self, is_so):
        deadline = time.monotonic() + 60
        while not is_so():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class Signals(RunScene):
    def expect_each_once(self, send, *wrapper):
        process = self.begin(WHYGPU, "run", "--", *wrapper, self.python, "-c", COUNTER)
        self.assertEqual(process.stdout.readline(), "ready\n")
        for number in SIGNALS:
            send(process.pid, number)
            self.assertEqual(process.stdout.readline(), f"{number}\n")
        process.send_signal(signal.SIGRTMAX)
        self.assertEqual((process.stdout.read(), process.wait(60)), ("", 0))

    def test_one_to_whygpu_alone(self):
        self.expect_each_once(os.kill)

    def test_one_to_the_group(self):
        self.expect_each_once(os.killpg)

    def test_one_to_the_group_where_the_command_leads_a_group(self):
        start = "import os, sys; os.setpgid(0, 0); os.execv(sys.argv[1], sys.argv[1:])"
        self.expect_each_once(os.killpg, self.python, "-c", start)

    def test_one_to_every_process_of_a_job(self):
        self.expect_each_once(lambda pid, number: [os.kill(one, number) for one in self.settled(pid)])

    def test_one_to_every_process_named_whygpu(self):
        def send(pid, number):
            for one in self.settled(pid):
                if os.path.samefile(f"/proc/{one}/exe", WHYGPU):
                    os.kill(one, number)

        self.expect_each_once(send)

    def settled(self, pid):
        """whygpu's children and itself, once it has dealt with the last signal."""

        def is_settled():
            try:
                _, witness = children_of(pid)
                status = Path(f"/proc/{witness}/status").read_text()
            except (ValueError, OSError):
                return False
            return "sleep\n" in status and f"ShdPnd:\t{0:016}" in status

        self.wait_until(is_settled)
        return [*children_of(pid), pid]

    def test_a_stalled_reader_of_its_errors_holds_no_signal_up(self):
        code = (
            "import os, threading; threading.Thread(target=os.write, args=(2, bytes(1 << 20)), daemon=True).start()\n"
        )
        process = self.begin(
            WHYGPU,
            "run",
            self.python,
            "-c",
            code + "print(flush=True); input()",
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
        process.stdout.readline()
        select.select([process.stderr], [], [], 60)
        self.wait_until(lambda: process.terminate() or process.poll() is not None)
        self.assertEqual(process.returncode, -signal.SIGTERM)

    def test_ignored_and_blocked_signals_are_inherited(self):
        def prepare():
            for number in (signal.SIGHUP, signal.SIGCHLD, signal.SIGINT):
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])

        show = ["grep", "^Sig[IB]", "/proc/self/status"]
        for options in ({}, {"preexec_fn": prepare}, {"restore_signals": False}):
            self.assertEqual(self.start(WHYGPU, "run", *show, **options).stdout, self.start(*show, **options).stdout)


class Terminal(RunScene):
    def setUp(self):
        super().setUp()
        self.screen, terminal = pty.openpty()
        self.addCleanup(os.close, self.screen)
        self.variables |= {"TERM": "xterm", "PS1": "prompt>", "HISTFILE": "", "PYTHON": str(self.python)}
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        shell = ["bash", "--norc", "--noediting", "-ib"]
        self.shell = self.begin("setsid", "--ctty", *shell, start_new_session=False, **streams)
        os.close(terminal)
        self.shown = ""
        self.type("", "prompt>")

    def type(self, keys, awaited):
        """What the screen shows from there up to the awaited text."""
        os.write(self.screen, keys.encode())
        while awaited not in self.shown:
            self.assertTrue(select.select([self.screen], [], [], 60)[0], self.shown)
            self.shown += os.read(self.screen, 4096).decode()
        before, _, self.shown = self.shown.partition(awaited)
        return before

    def test_a_key_arrives_once(self):
        (self.tools / "counter.py").write_text(COUNTER)
        self.type('whygpu run "$PYTHON" counter.py\n', "ready\r\n")
        self.type("\x03", "2\r\n")
        os.kill(children_of(self.shell.pid)[0], signal.SIGRTMAX)
        self.assertNotIn("2\r\n", self.type("", "prompt>"))

    def test_job_control_and_reading_the_terminal(self):
        self.type("whygpu run sh -c 'read line; echo got-$line; read line; exit $line' &\n", "Stopped")
        self.type("fg\none\n", "got-one")
        (whygpu,) = children_of(self.shell.pid)
        self.type("\x1a", "Stopped")
        self.assertTrue(is_stopped(whygpu) and is_stopped(children_of(whygpu)[0]))
        self.type("fg; echo code-$?\n9\n", "code-9")

    def test_colour_follows_standard_error(self):
        self.type(f"whygpu run sh -c '{GPU_FAILURE}' 2>log; echo code-$?\n", "code-3")
        self.assertRegex((self.tools / "log").read_text(), r"^[^\x1b]*error\[[^\x1b]*$")
        self.assertIn("\x1b[", self.type(f"whygpu run sh -c '{GPU_FAILURE}' >log; echo code-$?\n", "code-3"))


class ExitCode(RunScene):
    def test_a_failed_diagnosis_still_leaves_a_report(self):
        done = self.start(WHYGPU, "run", "--report", self.tools / "r", "true", variables={"WHYGPU_PROBE_SECONDS": "0"})
        self.assertEqual((done.returncode, "WHYGPU_PROBE_SECONDS" in done.stderr), (0, True))
        self.assertEqual(json.loads((self.tools / "r").read_text())["verdict"], "unknown")

    def test_the_command_runs_without_a_temporary_folder(self):
        self.install(tensorflow())
        self.install_libraries()
        done = self.start(WHYGPU, "run", self.python, "-c", "exit(4)", variables={"TMPDIR": "/no/such/folder"})
        self.assertEqual((done.returncode, "as they are" in done.stderr), (4, True), done.stderr)

    def test_standard_error_may_be_closed_or_full(self):
        reading, writing = os.pipe()
        os.close(reading)
        self.assertEqual(self.begin(WHYGPU, "run", "true", stderr=writing).wait(60), 0)
        os.close(writing)
        for streams in ("<&- >&- 2>&-", "2>/dev/full"):
            self.assertEqual(self.start("sh", "-c", f"whygpu run sh -c '{GPU_FAILURE}' {streams}").returncode, 3)

    def test_a_crash_or_an_interruption_afterwards(self):
        os.mkfifo(self.tools / "unread")
        for crash in (True, False):
            command = ["--report", "unread", "sh", "-c", "echo $$; read line; exit 5"]
            process = self.begin(WHYGPU, "run", *command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
            ended = Path("/proc", process.stdout.readline().strip())
            # Until it runs `sleep`, the witness of signals looks like the report's writer.
            self.wait_until(lambda pid=process.pid: self.copies_of_whygpu_under(pid) == [])
            process.stdin.close()
            self.wait_until(lambda ended=ended: not ended.exists())
            writer = self.writer_of(process.pid)
            os.kill(writer, signal.SIGKILL) if crash else process.send_signal(signal.SIGINT)
            self.assertEqual((process.wait(60), "report" in process.stderr.read()), (5, True))

    def copies_of_whygpu_under(self, pid):
        with contextlib.suppress(OSError):
            return [one for one in children_of(pid) if os.path.samefile(f"/proc/{one}/exe", WHYGPU)]

    def writer_of(self, pid):
        self.wait_until(lambda: self.copies_of_whygpu_under(pid))
        return self.copies_of_whygpu_under(pid)[0]


class Background(RunScene):
    def test_it_keeps_its_errors_and_libraries_and_holds_nothing_up(self):
        self.install(tensorflow())
        self.install_libraries()
        self.variables["TMPDIR"] = str(self.wheels)
        late = "import sys; input(); import tensorflow; sys.exit('late')"
        start = "import subprocess as s, sys; s.Popen([sys.executable, '-c', sys.argv[1]], stdout=s.DEVNULL, stderr=%s)"
        for errors in ("None", "open('log', 'w')"):
            command = [WHYGPU, "run", self.python, "-c", start % errors, late]
            process = self.begin(*command, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
            self.assertEqual((process.stdout.read(), process.wait(60)), ("", 0))
            written = process.communicate("\n", 60)[1]
            if errors == "None":
                self.assertTrue(written.endswith("\nlate\n"), written)
        self.wait_until(lambda: (self.tools / "log").read_text().endswith("\n"))
        self.assertEqual((self.tools / "log").read_text(), "late\n")


class Report(RunScene):
    def report_to(self, file, script="exit 6"):
        return self.start(WHYGPU, "run", "--report", file, "sh", "-c", script, file)

    def test_it_replaces_only_its_own(self):
        file = self.tools / "file"
        (self.tools / "link").symlink_to(file)
        for content in ("print(1)\n", '{"schema": 1, "run": 5}', "[]"):
            file.write_text(content)
            for name in (file, self.tools / "link"):
                self.assertEqual((self.report_to(name).returncode, file.read_text()), (125, content))
        file.write_text("")
        for code in (6, 7):
            self.assertEqual(self.report_to(file, f"exit {code}").returncode, code)
            self.assertEqual(json.loads(file.read_text())["run"]["exit_code"], code)

    def test_what_the_command_writes_there_stays(self):
        done = self.report_to(self.tools / "new", 'set -C; echo results >"$0"; exit 6')
        self.assertEqual((done.returncode, (self.tools / "new").read_text()), (6, "results\n"))
        self.assertIn("left as it is", done.stderr)

    def test_it_says_when_it_cannot_write_one(self):
        done = self.report_to("/dev/full")
        self.assertEqual((done.returncode, "No space left" in done.stderr), (6, True))

    def test_a_pipe_takes_one(self):
        self.assertEqual(json.loads(self.report_to("/dev/stdout").stdout)["run"]["exit_code"], 6)


if __name__ == "__main__":
    unittest.main()
