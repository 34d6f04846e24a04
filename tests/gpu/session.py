"""What the trials share: the processes that they start, the time that is left, and the rows of the table."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
PASSED, FAILED, NOT_RUN = "passed", "**FAILED**", "not run"
LONGEST_PROCESS_S = 150


class NotRun(Exception):
    """Its text is shown in the table."""


@dataclass(frozen=True)
class Row:
    """It holds only this test's own words, numbers, causes and the names of cards, so it is safe to post.

    No path, and nothing else that a process printed, may go into one.
    """

    trial: str
    subject: str
    seen: str
    whygpu: str
    result: str


@dataclass(frozen=True)
class Judgement:
    status: int
    last_step: str
    only_a_feature: bool  # whether only some programs need the last step
    computed: bool

    @property
    def works(self):
        return self.status == 0

    def __str__(self):
        if self.works:
            return "computes" if self.computed else "loads"
        return f"{'is killed' if self.status < 0 else 'fails'} at {self.last_step}"


@dataclass(frozen=True)
class Ended:
    status: int
    output: str
    seconds: float

    def json(self):
        return json.loads(self.output)


class Session:
    def __init__(self, build, scratch, copy, seconds, log):
        self.build, self.scratch, self.copy, self.log = build, scratch, copy, log
        self.deadline = time.monotonic() + seconds
        self.running = set()
        self.frameworks = []  # those that are still worth trying
        self.gpus, self.computes = [], False
        # Nothing is written outside the scratch folder or downloaded, and JAX leaves the GPU's memory to the others.
        self.variables = dict(os.environ) | {
            "PYTHONDONTWRITEBYTECODE": "1",
            "TMPDIR": str(scratch),
            "CUPY_CACHE_DIR": str(scratch / "cupy"),
            "CUDA_CACHE_PATH": str(scratch / "cuda"),
            "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
            "PIP_NO_INDEX": "1",
            "UV_OFFLINE": "1",
            "CONDA_OFFLINE": "1",
        }

    def plant(self, fault=None):
        """Renews the copy, and returns the variables for a process that uses it."""
        own = self.scratch / "lib"
        shutil.rmtree(own, ignore_errors=True)
        own.mkdir()
        self.copy.renew()
        return {
            "VIRTUAL_ENV": str(self.copy.prefix),
            "PYTHONPATH": None,
            "PYTHONDONTWRITEBYTECODE": None,
            "PYTHONPYCACHEPREFIX": str(self.scratch / "bytecode"),
        } | (fault.plant(self.copy, own) if fault else {})

    def start(self, *command, variables=None):
        """A variable that is None is unset."""
        allowed = min(LONGEST_PROCESS_S, self.deadline - time.monotonic())
        if allowed <= 0:
            raise NotRun("out of time")
        variables = {name: value for name, value in (self.variables | (variables or {})).items() if value is not None}
        with tempfile.TemporaryFile("w+", errors="replace") as output, tempfile.TemporaryFile() as errors:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": errors}
            began = time.perf_counter()
            process = subprocess.Popen(command, env=variables, cwd=self.scratch, start_new_session=True, **streams)
            self.running.add(process)
            # wait(timeout) polls, which would spoil the timings. A process that is stuck in the driver is left behind.
            waiter = threading.Thread(target=process.wait, daemon=True)
            waiter.start()
            waiter.join(allowed)
            seconds = time.perf_counter() - began
            if waiter.is_alive():
                self.end(process)
                raise NotRun(f"a process was stopped after {allowed:.0f} s")
            self.running.remove(process)
            output.seek(0), errors.seek(0)
            ended = Ended(process.returncode, output.read(), seconds)
            said = errors.read().decode(errors="replace")
            print(
                f"$ {' '.join(map(str, command))}\n{ended.output}{said}exit {ended.status}", file=self.log, flush=True
            )
            return ended

    def end(self, process):
        self.running.discard(process)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)

    def stop(self):
        self.deadline = 0
        for process in list(self.running):
            self.end(process)

    def program(self, name):
        if not (self.build / name).is_file():
            raise NotRun(f"{name} is not built")
        return self.build / name

    def whygpu(self, *arguments, variables=None):
        return self.start(self.program("whygpu"), *arguments, variables=variables)

    def ask_driver(self, variables=None):
        asked = self.start(sys.executable, "-I", "-S", HERE / "ask_driver.py", variables=variables)
        return asked.json() if asked.status == 0 else {"gpus": [], "computes": False}

    def judge(self, framework, python, variables, through=()):
        """On the stand-in driver, the judges of tests/real load all that a computation would need."""
        script = (
            [HERE / "compute.py", framework] if self.computes else [HERE.parent / f"real/judges/judge_{framework}.py"]
        )
        steps = self.scratch / f"{framework}.steps"
        steps.unlink(missing_ok=True)
        ended = self.start(*through, python, *script, variables=variables | {"WHYGPU_JUDGE_STEPS": str(steps)})
        if not steps.exists():
            raise NotRun("the judge did not start")
        last = json.loads(steps.read_text().splitlines()[-1])
        return Judgement(ended.status, last["step"], last["feature"], self.computes)

    def result(self, holds, needs_a_gpu=False):
        """What only a real GPU can show never passes on the stand-in driver."""
        if not holds:
            return FAILED
        return NOT_RUN if needs_a_gpu and not self.computes else PASSED
