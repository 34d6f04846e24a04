"""Measures `whygpu check --no-probe` beside each framework's own check and `env-doctor check`.

It uses the whole scenes of tests/real: real installations with the stand-in driver and no network. It exits 1 if a
target is missed. `make test-gpu` times `check` with a real driver.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from support.side_by_side import Timing

BENCH = Path(__file__).resolve().parent

LEAST_SPEED_UP = 50
MOST_MEGABYTES = 40

ENVIRONMENTS = ["conda-tf", "tf-2.10", "tf-2.16.1", "tf-newest", "torch-cu12", "torch-newest"]
OWN_CHECKS = {
    "tensorflow": "import tensorflow as tf; assert tf.config.list_physical_devices('GPU')",
    "pytorch": "import torch; torch.cuda.is_available()",
}


def judged(line: str, is_met: bool) -> bool:
    print(f"  {'ok  ' if is_met else 'MISS'} {line}", flush=True)
    return is_met


def time_in_scene(environment: str, whygpu: Path, rounds: int) -> dict[str, Timing]:
    sys.path.append(str(BENCH.parent / "tests/real"))
    import environments  # type: ignore[import-not-found]
    import faults  # type: ignore[import-not-found]
    from machine import Machine  # type: ignore[import-not-found]
    from scenes import SCENES  # type: ignore[import-not-found]

    print(f"{environment}: ", end="", flush=True)
    (scene,) = (scene for scene in SCENES if scene.name == f"{environment}/whole")
    commands = {
        "whygpu": (["/test/whygpu", "check", "--no-probe"], [0]),
        "the framework's own check": (["python", "-c", OWN_CHECKS[environments.framework(environment)]], [0]),
    }
    # With its table in the cache, env-doctor does not try to download it.
    doctor = environments.install("env-doctor")
    table = (doctor / "env_doctor/data/compatibility.json").read_text()
    steps = [*scene.steps, faults.write("{site}/env-doctor.pth", "/test/env-doctor\n")]
    machine = Machine(environments.CACHE / "bench" / environment, environment).open(steps)
    machine.write(f"{machine.variables['HOME']}/.env_doctor_cache.json", table)
    if machine.recipe.python != "3.9":  # env-doctor needs 3.10
        commands["env-doctor check"] = (["python", "/test/env-doctor/bin/env-doctor", "check"], [0, 1])

    machine.variables["PYTHONPYCACHEPREFIX"] = "/test/bytecode"
    mounts = [*machine.bytecode_mount(), "--ro-bind", whygpu, "/test/whygpu", "--ro-bind", BENCH, "/test/bench"]
    timer = ["python", "-S", "/test/bench/support/side_by_side.py", str(rounds), json.dumps(commands)]
    answer = subprocess.check_output(machine.command(timer, [*mounts, "--ro-bind", doctor, "/test/env-doctor"]))
    print(environments.release(environment))
    return {name: Timing(*timing) for name, timing in json.loads(answer).items()}


def beside_frameworks(whygpu: Path, environments: list[str], rounds: int) -> Iterator[bool]:
    for environment in environments:
        others = time_in_scene(environment, whygpu, rounds)
        ours = others.pop("whygpu")
        line = f"check --no-probe: {ours.seconds * 1000:.1f} ms, {ours.peak_megabytes:.0f} MB (under {MOST_MEGABYTES})"
        yield judged(line, ours.peak_megabytes < MOST_MEGABYTES)
        for name, theirs in others.items():
            ratio = theirs.seconds / ours.seconds
            line = f"{name}: {theirs.seconds:.2f} s, {theirs.peak_megabytes:.0f} MB"
            yield judged(f"{line}; {ratio:.0f} times as long (at least {LEAST_SPEED_UP})", ratio >= LEAST_SPEED_UP)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--whygpu", type=Path, default=BENCH.parent / "build/whygpu", metavar="PATH")
    parser.add_argument("--environment", action="append", choices=ENVIRONMENTS, help="all of them by default")
    parser.add_argument("--rounds", type=int, default=5, metavar="N")
    arguments = parser.parse_args()
    whygpu = arguments.whygpu.resolve()
    if not whygpu.is_file() or arguments.rounds < 1:
        parser.error("--whygpu must be a file, and --rounds at least 1")
    met = list(beside_frameworks(whygpu, arguments.environment or ENVIRONMENTS, arguments.rounds))
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
