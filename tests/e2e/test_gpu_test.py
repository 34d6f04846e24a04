"""The parts of `make test-gpu` that no stand-in reaches, or that must hold on a user's machine."""

import copy
import io
import subprocess
import sys
import unittest
from pathlib import Path

from repair_scene.scene import WHYGPU, Scene, package, state_of

GPU_TEST = Path(__file__).resolve().parents[1] / "gpu"
sys.path.append(str(GPU_TEST))
import planted  # noqa: E402
import trials  # noqa: E402
from linked_copy import LinkedCopy  # noqa: E402
from run import plain_version, rows_of  # noqa: E402
from session import FAILED, NOT_RUN, PASSED, Judgement, Session  # noqa: E402

LIBRARIES = ["cudnn.so.9", "cudnn_graph.so.9", "nccl.so.2", "cusparse.so.12", "cufft.so.12", "nvJitLink.so.13"]


class OnAUsersMachine(Scene):
    def setUp(self):
        super().setUp()
        self.install(package("nvidia", "1", {f"nvidia/cu13/lib/lib{name}": "whole" for name in LIBRARIES}))
        self.install(
            package("jax-cuda13-pjrt", "1", {"jax_plugins/xla_cuda13/plugin.so": "", "jax_plugins/a/b.py": ""})
        )
        self.copy = LinkedCopy(self.wheels / "env", [self.site])
        self.session = Session(Path(WHYGPU).parent, self.wheels, self.copy, 60, io.StringIO())

    def test_no_fault_touches_the_original(self):
        before, changes = state_of(self.folder), 0
        self.session.plant()
        whole = self.copy.state()
        for fault in planted.FAULTS:
            try:
                self.session.plant(fault)
            except planted.NotRun:
                continue
            changes += self.copy.state() != whole
        self.assertEqual(changes, 6)
        self.expect_state(before)

    def test_a_trial_that_breaks_fails_and_shows_no_path(self):
        def trial(session, name):
            yield (self.folder / "missing").read_text()

        (row,) = rows_of(self.session, "trial", trial)
        self.assertEqual((row.result, row.seen), (FAILED, "the trial ended with FileNotFoundError"))
        self.assertEqual([plain_version(one) for one in ("2.1+cu121", "2.1+ann.laptop")], ["2.1+cu121", "2.1"])

    def test_nothing_starts_once_the_time_is_up(self):
        self.session.stop()
        (row,) = rows_of(self.session, "trial", trials.spellings)
        self.assertEqual((row.result, row.seen), (NOT_RUN, "out of time"))

    def test_the_stand_in_passes_nothing_that_needs_a_gpu(self):
        for self.session.computes, expected in ((False, NOT_RUN), (True, PASSED)):
            self.assertEqual([self.session.result(holds, needs_a_gpu=True) for holds in (1, 0)], [expected, FAILED])

    def test_without_a_gpu_it_says_so(self):
        command = [self.python, "-B", GPU_TEST / "run.py", "--build", Path(WHYGPU).parent]
        done = self.start(*command, variables={"CUDA_VISIBLE_DEVICES": ""})
        self.assertEqual((done.returncode, done.stdout, "no GPU" in done.stderr), (2, "", True))

    def test_make_builds_nothing_where_whygpu_is_built(self):
        command = ["make", "-s", "test-gpu", f"BUILD={self.tools}", "PYTHON=echo", "MAKE=false"]
        said = subprocess.check_output(command, cwd=GPU_TEST.parents[1], env=self.variables, text=True)
        self.assertEqual(said.split(), ["-B", "tests/gpu/run.py", "--build", str(self.tools)])


class Comparisons(unittest.TestCase):
    def test_devices_against_nvidia_smi(self):
        listing = "00000000:0A:00.0, NVIDIA L4, GPU-1, 8.9, 23034, 550.54.15\n"
        gpu = {"bus_id": "0000:0a:00.0", "name": "NVIDIA L4", "uuid": "GPU-1", "compute_capability": "8.9"}
        report = {"gpus": [gpu | {"memory_bytes": 22478 << 20}], "driver": {"version": "550.54.15"}}
        self.assertEqual(trials.differences_from_smi(listing, report), [])
        self.assertEqual(trials.differences_from_smi(listing * 2, report), ["count"])
        for field, value, name in [
            ("bus_id", "0000:0b:00.0", "bus"),
            ("name", "NVIDIA L40", "name"),
            ("uuid", "GPU-2", "UUID"),
            ("compute_capability", "8.6", "capability"),
            ("memory_bytes", 22478, "memory"),
        ]:
            other = copy.deepcopy(report)
            other["gpus"][0][field] = value
            self.assertEqual(trials.differences_from_smi(listing, other), [name])

    def test_check_against_a_framework(self):
        for status, only_a_feature, agreeing in [
            (0, False, ["nothing", "warning"]),
            (1, False, ["error"]),
            (-7, True, ["warning", "error"]),
        ]:
            judgement = Judgement(status, "step", only_a_feature, True)
            for said in ("nothing", "warning", "error", "error of another cause"):
                severity, cause = said.split()[0], "other" if "another" in said else "planted"
                findings = [] if said == "nothing" else [{"severity": severity, "cause": cause}]
                report = {"verdict": "problem" if severity == "error" else "ok", "findings": findings}
                agrees = trials.agrees(judgement, report, int(severity == "error"), ["planted"])
                self.assertEqual(agrees, said in agreeing, (status, said))


if __name__ == "__main__":
    unittest.main()
