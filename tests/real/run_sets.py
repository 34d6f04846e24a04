"""Has uv resolve the PyPI commands that `whygpu versions A B` prints, from wheels alone."""

import argparse
import itertools
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor

from run_versions import Question, printed_command, resolve

SETS = [
    "torch torchvision torchaudio xformers",
    "torch torchcodec bitsandbytes",
    "torch==2.4 torchvision torchaudio xformers",
    "torch==2.8 torchaudio torchcodec",
    "torch torchtext",
    "vllm torchaudio",
    "vllm==0.11.0 xformers",
    "vllm tensorflow",
    "torch tensorflow",
    "torch==2.8 tensorflow",
    "torch jax",
    "torch==2.8 jax cupy onnxruntime",
    "torch cupy",
    "torch onnxruntime",
    "tensorflow jax",
    "jax cupy",
    "tensorflow cupy onnxruntime",
]
MACHINES = [("GTX 1080", "535.54"), ("RTX 3090", "570.26"), ("RTX 5090", "595.45")]
PYTHONS = ["3.10", "3.13"]


def ask(whygpu, root, question):
    system = ["--assume-os", "windows"] if question.system == "windows" else ["--assume-glibc", question.system]
    gpu, driver = question.machine
    options = [*system, "--assume-python", question.python, "--assume-gpu", gpu, "--assume-driver", driver]
    command = [whygpu, "versions", *question.asked.split(), *options, "--root", root, "--json"]
    return json.loads(subprocess.run(command, capture_output=True, text=True).stdout)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whygpu", default=os.environ.get("WHYGPU", "build/whygpu"))
    whygpu = parser.parse_args().whygpu
    questions = [Question(*one) for one in itertools.product(SETS, ["2.35", "windows"], PYTHONS, MACHINES)]
    with tempfile.TemporaryDirectory() as root, tempfile.TemporaryDirectory() as cache, ThreadPoolExecutor(4) as pool:
        answers = [(one, ask(whygpu, root, one)) for one in questions]
        commands = {printed_command(question, answer) for question, answer in answers if answer["fits"]}
        from_pypi = sorted(one for one in commands if not any("index-url" in word for word in one.requirements))
        complaints = list(pool.map(lambda one: resolve(one, {False: sys.executable}, cache), from_pypi))
    for command, complaint in zip(from_pypi, complaints, strict=True):
        if complaint:
            print(f"FAILED {' '.join(command.requirements)} on {command.system}, {command.python}: {complaint}")
    print(f"{len(questions)} questions, {sum(not answer['fits'] for _, answer in answers)} of them with no set")
    print(f"{len(commands) - len(from_pypi)} commands name PyTorch's own index, and were not tried")
    print(f"{complaints.count(False)} of {len(from_pypi)} commands for PyPI resolve")
    return int(any(complaints) or not from_pypi)


if __name__ == "__main__":
    sys.exit(main())
