"""The faults. Each changes a fresh copy, or the folder `own` beside it, and returns the variables to set."""

import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from session import NotRun

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from loader_judge.elf_writer import Elf  # noqa: E402


@dataclass(frozen=True)
class Fault:
    name: str
    plant: Callable
    causes: tuple[str, ...]  # One of them must come first, for a framework that the fault breaks.


def first_on_path(*folders):
    rest = filter(None, [os.environ.get("LD_LIBRARY_PATH")])
    return {"LD_LIBRARY_PATH": ":".join([*map(str, folders), *rest])}


def wheel_files(copy, pattern):
    if found := sorted(copy.site.glob(f"nvidia/*/lib/{pattern}")):
        return found
    raise NotRun(f"no wheel here has {pattern}")


def in_toolkit(name):
    roots = [*filter(None, map(os.environ.get, ("CUDA_HOME", "CUDA_PATH"))), *sorted(Path("/usr/local").glob("cuda*"))]
    for root in roots:
        if Path(root, name).exists():
            return Path(root, name)
    raise NotRun(f"no CUDA toolkit here has {name}")


def visible(value):
    return lambda copy, own: {"CUDA_VISIBLE_DEVICES": value}


def stub_first(copy, own):
    (own / "libcuda.so.1").symlink_to(in_toolkit("lib64/stubs/libcuda.so"))
    return first_on_path(own)


def compat_first(copy, own):
    return first_on_path(in_toolkit("compat/libcuda.so.1").parent)


def system_first(copy, own):
    cache = subprocess.run(["/sbin/ldconfig", "-p"], capture_output=True, text=True).stdout
    return first_on_path(in_toolkit("lib64"), *re.findall(r"=> (.*)/libcudnn\.so\.\d+$", cache, re.MULTILINE)[:1])


def empty_shell_first(pattern):
    def plant(copy, own):
        if platform.machine() != "x86_64":
            raise NotRun("an empty library can be written for x86-64 only")
        for file in wheel_files(copy, pattern):
            (own / file.name).write_bytes(Elf(soname=file.name).to_bytes())
        return first_on_path(own)

    return plant


def removed(pattern):
    def plant(copy, own):
        for file in wheel_files(copy, pattern):
            copy.remove(file)
        return {}

    return plant


def cut_short(pattern, size):
    def plant(copy, own):
        for file in wheel_files(copy, pattern):
            copy.cut_short(file, size)
        return {}

    return plant


def jax_plugin_removed(copy, own):
    parts = [*copy.site.glob("jax_cuda*"), *copy.site.glob("jax_plugins")]
    if not parts:
        raise NotRun("JAX's plugin is not installed")
    for part in parts:
        copy.remove(part)
    return {}


HIDDEN = ("device-hidden",)
SHADOWED = ("library-shadowed",)
DAMAGED = ("library-unloadable",)
# It depends on the copies that the system has. A part of another release, for one, leaves symbols undefined.
GONE = ("library-missing", "library-not-on-path", "library-dependency-missing", "library-wrong-version", *DAMAGED)

# It breaks PyTorch and JAX whatever else the system has, and can be repaired without a download.
REPAIRABLE = Fault("an empty libcudnn_graph first", empty_shell_first("libcudnn_graph.so.*"), SHADOWED)

FAULTS = [
    Fault("CUDA_VISIBLE_DEVICES empty", visible(""), HIDDEN),
    Fault("CUDA_VISIBLE_DEVICES past the last GPU", visible("99"), HIDDEN),
    Fault("CUDA_VISIBLE_DEVICES=0,0", visible("0,0"), HIDDEN),
    Fault("the toolkit's stub first", stub_first, ("driver-stub",)),
    Fault("the compat driver first", compat_first, ("driver-shadowed",)),
    Fault("an empty nvJitLink first", empty_shell_first("libnvJitLink.so.*"), SHADOWED),
    Fault("an empty cuBLASLt first", empty_shell_first("libcublasLt.so.*"), SHADOWED),
    REPAIRABLE,
    Fault("the system's toolkit and cuDNN first", system_first, SHADOWED),
    Fault("cuDNN removed", removed("libcudnn*"), GONE),
    Fault("libcudnn_graph removed", removed("libcudnn_graph.so.*"), GONE),
    Fault("NCCL removed", removed("libnccl.so.*"), GONE),
    Fault("cuSPARSE emptied", cut_short("libcusparse.so.*", 0), DAMAGED),
    Fault("cuFFT cut to 1 MB", cut_short("libcufft.so.*", 1 << 20), DAMAGED),
    # whygpu may find the original, which still has it.
    Fault("JAX's plugin removed", jax_plugin_removed, ("cpu-only-build", "wrong-environment")),
]
