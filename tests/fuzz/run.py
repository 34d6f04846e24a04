"""Runs libFuzzer on each reader in turn, and prints a table of the runs. `make fuzz` builds the fuzzers and calls this.

A corpus stays in BUILD/corpus/TARGET, so a later run goes on from it. An input that fails is saved in BUILD/found.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import seeds

# The fuzzer that holds each target, and the size of its largest input.
TARGETS = {
    "ld_cache": ("binary_fuzzer", 1 << 14),
    "gpu_code": ("binary_fuzzer", 1 << 16),
    "bundles": ("binary_fuzzer", 1 << 15),
    "pe": ("binary_fuzzer", 1 << 16),
    "elf": ("binary_fuzzer", 1 << 16),
    "log": ("report_fuzzer", 1 << 13),
    "notebook": ("report_fuzzer", 1 << 12),
    "requirements": ("report_fuzzer", 1 << 11),
    "snapshot": ("report_fuzzer", 1 << 18),
}


def fuzz(build, target, seconds):
    """Prints the run's row, and returns whether nothing was found."""
    fuzzer, largest = TARGETS[target]
    corpus, found, log = build / "corpus" / target, build / "found", build / f"{target}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    found.mkdir(exist_ok=True)
    for number, seed in enumerate(getattr(seeds, target)()):
        (corpus / f"seed-{number}").write_bytes(seed)
    command = [build / "tests/fuzz" / fuzzer, f"--target={target}", f"-max_total_time={seconds}", f"-max_len={largest}"]
    # The sanitizer keeps freed memory, so the limit on one allocation is the tighter one.
    command += ["-timeout=20", "-malloc_limit_mb=256", "-rss_limit_mb=2048", "-entropic_scale_per_exec_time=1"]
    command += ["-print_final_stats=1", f"-artifact_prefix={found}/{target}-", corpus]
    started, cpu_before = time.monotonic(), os.times()
    with log.open("w") as stream:
        passed = subprocess.run(command, stderr=stream, check=False).returncode == 0
    cpu = os.times().children_user + os.times().children_system - cpu_before.children_user - cpu_before.children_system
    text = log.read_text(errors="replace")
    inputs = re.findall(r"number_of_executed_units: (\d+)", text) or ["0"]
    edges = re.findall(r" cov: (\d+)", text) or ["0"]
    figures = [f"{time.monotonic() - started:.0f} s", f"{cpu:.0f} s", f"{int(inputs[0]):,}", edges[0], edges[-1]]
    print("|", " | ".join([target, *figures, "nothing" if passed else f"see {log}"]), "|", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("targets", nargs="*", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=600)
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.targets) - set(TARGETS):
        parser.error(f"no target {', '.join(sorted(unknown))}; there are {', '.join(TARGETS)}")
    print("| Target | Time | CPU time | Inputs | Edges at the start | Edges at the end | Found |\n" + "|---" * 7 + "|")
    results = [fuzz(arguments.build, target, arguments.seconds) for target in arguments.targets or TARGETS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
