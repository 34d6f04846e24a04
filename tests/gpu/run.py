"""Tries whygpu on this machine's GPU, with the PyTorch, JAX and CuPy of the Python that runs this.

Exits 1 if a row has failed, and 2 if there is no GPU to try. See tests/gpu/README.md.
"""

import argparse
import collections
import dataclasses
import importlib.metadata
import os
import platform
import re
import resource
import signal
import site
import sys
import tempfile
import time
import traceback
from pathlib import Path

import trials
from linked_copy import LinkedCopy
from planted import FAULTS, REPAIRABLE
from session import FAILED, HERE, NOT_RUN, PASSED, NotRun, Row, Session

# Starting, stopping and printing take a few seconds more.
SECONDS = 450
PACKAGES = {"pytorch": "torch", "jax": "jax", "cupy": r"cupy([-_]cuda\w+)?"}

# The faults come last: they are the most, and the least is lost if a slow machine does not get through them.
TRIALS = [
    ("`devices`", trials.devices),
    ("`check`'s time", trials.speed),
    ("`check`, as installed", trials.as_installed),
    ("`check`, in a copy", trials.in_a_copy),
    ("`check --verify`", trials.verify),
    (f"`fix`, {REPAIRABLE.name}", trials.repair),
    ("the library's devices", trials.library),
    ("`wals`", trials.wals),
    *((f"`check`, {fault.name}", trials.with_fault(fault)) for fault in FAULTS),
    ("spellings of CUDA_VISIBLE_DEVICES", trials.spellings),
]


def package_folders():
    folders = [*os.environ.get("PYTHONPATH", "").split(":"), site.ENABLE_USER_SITE and site.getusersitepackages()]
    return [
        Path(folder).resolve() for folder in [*folders, *site.getsitepackages()] if folder and os.path.isdir(folder)
    ]


def plain_version(text):
    """A private build's version may end in anything."""
    return re.match(r"[\d.]*(\+cu\d+)?", text or "")[0].rstrip(".") or "unknown"


def installed_frameworks():
    found = {}
    for package in importlib.metadata.distributions():
        for framework, pattern in PACKAGES.items():
            if re.fullmatch(pattern, package.metadata.get("Name") or ""):
                found.setdefault(framework, plain_version(package.version))
    return {framework: found[framework] for framework in PACKAGES if framework in found}


def rows_of(session, name, trial):
    if sys.stderr.isatty():
        print(f"\r\x1b[K{name}", end="", file=sys.stderr, flush=True)
    print(f"#### {name}", file=session.log)
    try:
        yield from trial(session, name)
    except NotRun as why:
        yield Row(name, "", str(why), "", NOT_RUN)
    except Exception as error:
        traceback.print_exc(file=session.log)
        yield Row(name, "", f"the trial ended with {type(error).__name__}", "", FAILED)


def heading(session, versions):
    cards = collections.Counter(f"{gpu['name']} ({gpu['capability']})" for gpu in session.gpus)
    driver = plain_version(session.whygpu("devices", "--json").json()["driver"]["version"])
    parts = [session.whygpu("--version").output.strip(), *(f"{count} x {card}" for card, count in cards.items())]
    parts += [f"driver {driver}", platform.machine(), " ".join(platform.libc_ver())]
    parts += [f"Python {platform.python_version()}", *(f"{name} {version}" for name, version in versions.items())]
    stand_in = "\n\n**This is the stand-in driver, which computes nothing: a row that needs a GPU has not run.**"
    return ", ".join(parts) + ("" if session.computes else stand_in)


def table(rows):
    lines = [["Trial", "Against", "Seen", "whygpu", "Result"], ["---"] * 5, *map(dataclasses.astuple, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def try_all(session, only):
    began, originals = time.monotonic(), session.copy.state_of_originals()
    driver, versions = session.ask_driver(), installed_frameworks()
    session.gpus, session.computes, session.frameworks = driver["gpus"], driver["computes"], list(versions)
    if not session.gpus:
        print("The driver lists no GPU here, so nothing was tried. `whygpu` says why.", file=sys.stderr)
        return 2
    title = heading(session, versions)
    rows = [Row("`check`", name, "not installed", "", NOT_RUN) for name in PACKAGES if name not in versions]
    rows += [row for name, trial in TRIALS if re.search(only, name) for row in rows_of(session, name, trial)]
    same = session.copy.state_of_originals() == originals
    rows.append(Row("the original environment", "", "unchanged" if same else "changed", "", session.result(same)))
    if sys.stderr.isatty():
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    count = collections.Counter(row.result for row in rows)
    totals = f"{count[PASSED]} passed, {count[FAILED]} failed, {count[NOT_RUN]} not run"
    print(f"{title}\n\n{table(rows)}\n\n{totals}, in {time.monotonic() - began:.0f} s.")
    return int(count[FAILED] > 0)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, default=HERE.parents[1] / "build", metavar="DIR", help="what make built")
    parser.add_argument("--only", default="", metavar="PATTERN", help="a regular expression for the trials")
    parser.add_argument("--seconds", type=int, default=SECONDS, metavar="N", help="what is left then is not run")
    parser.add_argument("--log", default=os.devnull, metavar="FILE", help="add all output to it; it has your paths")
    arguments = parser.parse_args()
    if not os.access(arguments.build / "whygpu", os.X_OK):
        parser.error(f"{arguments.build} has no whygpu: run make")
    # Some faults crash a framework, and its core file would be gigabytes.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open(arguments.log, "a") as log, tempfile.TemporaryDirectory(prefix="whygpu-gpu-test-") as folder:
        scratch = Path(folder).resolve()
        copy = LinkedCopy(scratch / "env", package_folders())
        session = Session(arguments.build.resolve(), scratch, copy, arguments.seconds, log)
        try:
            return try_all(session, arguments.only)
        except KeyboardInterrupt:
            return 130
        finally:
            session.stop()


if __name__ == "__main__":
    sys.exit(main())
