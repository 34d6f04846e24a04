"""What the judges share. A judge is a small program, as a user would write it, that exits 0 if the GPU could be used.

It records each step, and the files mapped so far, outside its output: that stays what a user would see and paste.
"""

import contextlib
import ctypes
import json
import os
import re
import sys

# The CUDA runtime's error once it has accepted the stand-in's version and devices: as far as the stand-in goes.
STAND_IN_LIMIT = "(operation|API call is) not supported"

# Each of these makes cuDNN open one of its parts, as the first convolution or RNN does.
CUDNN_CHECKS = {
    "8": ["OpsInfer", "CnnInfer", "OpsTrain", "CnnTrain", "AdvInfer", "AdvTrain"],
    "9": ["Graph", "Ops", "Cnn", "Adv"],
}


def mapped_files():
    with open("/proc/self/maps") as maps:
        return sorted({line[line.index("/") :].rstrip("\n") for line in maps if "/" in line})


def record(**entry):
    with open(os.environ.get("WHYGPU_JUDGE_STEPS", "/test/out/steps.jsonl"), "a") as file:
        print(json.dumps({**entry, "mapped": mapped_files()}), file=file)


@contextlib.contextmanager
def step(name, feature=False):
    """`feature`: only some programs need this step."""
    record(step=name, feature=feature)
    try:
        yield
    finally:
        record(step=name, feature=feature)


@contextlib.contextmanager
def as_far_as_the_stand_in_goes(limit=STAND_IN_LIMIT):
    try:
        yield
    except Exception as error:
        if not re.search(limit, str(error)):
            raise


def require(condition):
    if not condition:
        sys.exit(1)


def load_cudnn_parts():
    """Through the copy of cuDNN that the framework has loaded."""
    with step("cuDNN's parts"):
        path = next(file for file in mapped_files() if "/libcudnn.so." in file)
        cudnn = ctypes.CDLL(path)
        major = os.path.basename(path).split(".")[2]
        for part in CUDNN_CHECKS[major]:
            require(getattr(cudnn, f"cudnn{part}VersionCheck")() == 0)
        if major != "8":  # Finishing any descriptor opens the engines and the heuristics.
            descriptor = ctypes.c_void_p()
            require(cudnn.cudnnBackendCreateDescriptor(0, ctypes.byref(descriptor)) == 0)
            require(cudnn.cudnnBackendFinalize(descriptor) == 0)


def finish():
    """Unloading a framework takes seconds, and proves nothing."""
    sys.stdout.flush()
    os._exit(0)
