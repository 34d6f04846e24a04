"""Runs `make test-gpu` as far as the stand-in driver allows, on two made-up machines. Its arguments are passed on."""

import os
import subprocess
import sys
from pathlib import Path

import environments
import faults
from machine import HERE, Machine

ENVIRONMENT = "torch-jax-cupy"
TOOLKIT = "/usr/local/cuda-13.0"


@faults.change
def system_cudnn(machine, folder):
    """Named as in NVIDIA's Debian packages."""
    for file in faults.libraries(faults.site_of("cudnn-9.14"), ["libcudnn*"]):
        faults.link(machine, file, f"{folder}/{file.name}.14.0")
        faults.symlink(f"{folder}/{file.name}", f"{file.name}.14.0")(machine)


MACHINES = {
    "with-toolkit": [
        faults.toolkit("13.0", ENVIRONMENT),
        faults.stub_driver(f"{TOOLKIT}/lib64/stubs"),
        faults.driver_library(f"{TOOLKIT}/compat", "580.95.05", init_error=803),
        system_cudnn("/usr/local/lib"),
        faults.borrow(ENVIRONMENT, "/usr/local/lib", "libnccl*"),
        faults.in_loader_cache(f"{TOOLKIT}/lib64\n/usr/local/lib"),
    ],
    "wheels-only": [],
}


def main():
    build = Path(os.environ.get("WHYGPU_BUILD", HERE.parents[1] / "build"))
    failed = False
    for name, steps in MACHINES.items():
        machine = Machine(environments.CACHE / f"scenes/{ENVIRONMENT}--{name}", ENVIRONMENT).open(steps)
        (machine.folder / "log").write_text("")
        mounts = ["--ro-bind", HERE.parents[1], "/test/source", "--ro-bind", build, "/test/build"]
        mounts += ["--bind", machine.folder / "log", "/test/log"]
        arguments = " ".join(["--log", "/test/log", *sys.argv[1:]])
        make = ["make", "-s", "-C", "/test/source", "test-gpu", "BUILD=/test/build", f"ARGS={arguments}"]
        print(f"\n{name}; all output is in {machine.folder}/log\n", flush=True)
        failed |= subprocess.run(machine.command(make, mounts)).returncode != 0
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
