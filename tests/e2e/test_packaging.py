"""src/packaging against Python's `packaging`, on seeded cases and on the metadata of real packages.

SITES may list more site-packages folders to take the metadata from, as PATH does.
"""

import csv
import functools
import importlib.metadata
import io
import itertools
import json
import os
import random
import re
import subprocess
import sys
import unittest
from pathlib import Path
from unittest import mock

BUILD = Path(os.path.abspath(os.environ.get("WHYGPU", "build/whygpu"))).parent
sys.path.insert(0, str(BUILD / "judges"))
try:
    from packaging.markers import Marker
    from packaging.requirements import Requirement
    from packaging.specifiers import Specifier
    from packaging.utils import canonicalize_name, parse_wheel_filename
    from packaging.version import Version

    import packaging
    from packaging import _manylinux, tags
except ImportError:
    packaging = None

CASES = 10_000
TESTS = ["==", "!=", "<", "<=", ">", ">=", "~=", "==="]
WORDS = {
    "sys_platform": ["linux", "win32", "darwin"],
    "platform_system": ["Linux", "Windows"],
    "platform_machine": ["x86_64", "aarch64", "AMD64"],
    "os_name": ["posix", "nt"],
    "implementation_name": ["cpython", "pypy"],
    "platform_python_implementation": ["CPython", "PyPy"],
    "platform_version": ["#1 SMP", "10.0.19045"],
    "platform_release": ["5.15", "6.8.0-45-generic", "10"],
    "python_version": ["3.9", "3.10", "3.12", "3"],
    "python_full_version": ["3.9.0", "3.10.12", "3.13.0rc1"],
    "implementation_version": ["3.10.12", "7.3.17"],
    "extra": ["", "and-cuda", "And_Cuda", "test"],
}
PYTHON_TAGS = ["py2", "py3", "py30", "py38", "py312", "cp3", "cp31", "cp32", "cp37", "cp38", "cp312", "CP313", "pp310"]
ABI_TAGS = ["none", "none", "abi3", "abi3", "abi3t", "cp37m", "cp37", "cp38", "cp312", "cp313", "cp313t"]
LINUXES = ["linux", "manylinux1", "manylinux2010", "manylinux2014", "musllinux_1_2", "manylinux_3_0"]
LINUXES += [f"manylinux_2_{minor}" for minor in (4, 5, 16, 17, "017", 28, 39)]
OTHER_PLATFORMS = ["any", "win_amd64", "win32", "macosx_11_0_arm64"]


def or_none(work):
    try:
        return work()
    except ValueError:
        return None


@functools.cache
def supported_tags(python, free_threaded, platform, glibc):
    version = tuple(map(int, python.split(".")))
    platforms = [platform]
    if glibc:
        with mock.patch.object(_manylinux, "_get_glibc_version", lambda: tuple(map(int, glibc.split(".")))):
            platforms += _manylinux.platform_tags([platform.removeprefix("linux_")])
    settings = {"Py_DEBUG": 0, "Py_GIL_DISABLED": free_threaded}
    with mock.patch.object(tags, "_get_config_var", lambda name, _: settings.get(name)):
        own = set(tags.cpython_tags(version, platforms=platforms))
    return own | set(tags.compatible_tags(version, "cp" + python.replace(".", ""), platforms))


def expected_of_wheel(file_name, target):
    name, version, build, its_tags = parse_wheel_filename(file_name)
    return [name, version, build, its_tags, not its_tags.isdisjoint(supported_tags(**target))]


def as_packagings_wheel(name, version, build, pythons, abis, platforms, fits):
    number, rest = re.fullmatch(r"(\d*)(.*)", build).groups()
    its_tags = {tags.Tag(*parts) for parts in itertools.product(pythons, abis, platforms)}
    return [name, Version(version), (int(number), rest) if build else (), its_tags, fits]


def expected(kind, subject, other):
    if kind == "order":
        return or_none(lambda: (Version(subject) > Version(other)) - (Version(subject) < Version(other)))
    if kind == "clause":
        return or_none(lambda: Specifier(other).contains(subject, prereleases=True))
    if kind == "marker":
        return or_none(lambda: Marker(subject).evaluate(other))
    if kind == "wheel":
        return or_none(lambda: expected_of_wheel(subject, other))
    if kind == "record":
        return [[row[0], int(row[2]) if row[2] else None] for row in csv.reader(io.StringIO(subject, "")) if row]
    version, variables, extras = other
    one = Requirement(subject)
    applies = not one.marker or any(one.marker.evaluate(variables | {"extra": extra}) for extra in ["", *extras])
    return [canonicalize_name(one.name), sorted(one.extras), one.specifier.contains(version, prereleases=True), applies]


class Inventor(random.Random):
    def maybe(self, chance, *choices):
        return self.choice(choices) if self.random() < chance else ""

    def version(self):
        def part(chance, *names):
            spelt = (
                self.maybe(0.5, ".", "-", "_")
                + self.choice(names)
                + self.maybe(0.1, ".", "-")
                + self.maybe(0.8, *"012")
            )
            return self.maybe(chance, spelt)

        release = ".".join(
            self.choices(["0", "1", "2", "01", "10", "2" * 30], [9, 20, 5, 1, 1, 0.3], k=self.randint(1, 3))
        )
        return "".join([
            self.maybe(0.03, "v", " ", "V") + self.maybe(0.04, "0!", "1!") + release,
            part(0.25, "a", "b", "rc", "c", "alpha", "pre", "RC", "preview", "beta"),
            part(0.2, "post", "rev", "r") or self.maybe(0.03, "-1"),
            part(0.2, "dev"),
            self.maybe(0.2, "+cpu", "+cu121", "+CU121", "+1", "+01", "+cu121.2", "+cu121-a", "+10"),
            self.maybe(0.03, " ", "x", ".", "+", "-", "..1"),
        ])  # fmt: skip

    def clause(self):
        return self.choice(TESTS) + self.maybe(0.1, " ") + self.version().strip() + self.maybe(0.15, ".*")

    def variables(self):
        return {name: self.choice(words) for name, words in WORDS.items()}

    def marker(self, depth=0):
        if depth < 3 and self.random() < 0.45:
            joined = f"{self.marker(depth + 1)} {self.choice(['and', 'or'])} {self.marker(depth + 1)}"
            return f"({joined})" if self.random() < 0.5 else joined
        name, quote = self.choice(list(WORDS)), self.choice("'\"")
        sides = [name, quote + self.choice(WORDS[name]) + self.maybe(0.05, ".*") + quote][:: self.choice([1, 1, 1, -1])]
        tests = (
            ["==", "!="] if name == "extra" else [*TESTS[:6], "==", " in ", " not in ", *["~="] * ("python" in name)]
        )
        return self.maybe(0.7, " ").join([sides[0], self.choice(tests), sides[1]]) + self.maybe(0.01, ")", " and", "'")

    def requirement(self):
        clauses = ", ".join(self.clause() for _ in range(self.randint(0, 2)))
        wanted = self.choice([clauses, clauses, f" ({clauses})", " @ https://host/a;b.whl "])
        name = self.choice(["torch", "Nvidia_cuDNN.cu12"]) + self.maybe(0.3, "[a]", " [b, a]", "[]")
        return name + wanted + self.maybe(0.6, f";{self.marker()}", f" ; {self.marker()}")

    def record(self):
        text = io.StringIO()
        names = ("".join(self.choices('ab/,"\n é', k=self.randint(1, 6))) for _ in range(3))
        rows = [[name, self.maybe(0.5, "sha256=x"), self.maybe(0.5, "12")] for name in names]
        csv.writer(text, lineterminator=self.choice(["\n", "\r\n"])).writerows(rows)
        return text.getvalue()

    def wheel(self):
        def some(words):
            return ".".join(self.choices(words, k=self.randint(1, 5))) + self.maybe(0.02, ".", ".3", ".a+b", "-x")

        platforms = [f"{linux}_{machine}" for linux in LINUXES for machine in ("x86_64", "aarch64")]
        return "".join([
            self.choice(["torch", "Nvidia_cuDNN.cu12", "a._b"]) + self.maybe(0.03, "__x", "-x", "+", " "),
            "-" + self.version() + self.maybe(0.15, "-1", "-02b", "-b", "-"),
            f"-{some(PYTHON_TAGS)}-{some(ABI_TAGS)}-{some(platforms + OTHER_PLATFORMS * 3)}",
            self.maybe(0.98, ".whl"),
        ])  # fmt: skip

    def target(self):
        python = self.choice(["3.7", "3.8", "3.12", "3.13"])
        platform = self.choice(["linux_x86_64", "linux_x86_64", "linux_aarch64", "win_amd64"])
        glibc = self.maybe(0.9 * ("linux" in platform), "2.5", "2.12", "2.17", "2.28", "2.36")
        free_threaded = python == "3.13" and self.random() < 0.5
        return {"python": python, "free_threaded": free_threaded, "platform": platform, "glibc": glibc}

    def about(self, requirement, version):
        question = ["requirement", requirement, [version, self.variables(), self.sample(WORDS["extra"], 1)]]
        return [question] if or_none(lambda: expected(*question)) else []


@unittest.skipUnless(packaging and int(packaging.__version__.split(".")[0]) >= 26, "needs packaging 26: `make judges`")
class AgreesWithPackaging(unittest.TestCase):
    def expect_agreement(self, questions):
        self.assertTrue(questions)
        printed = subprocess.check_output([BUILD / "tests/packaging_answer"], input=json.dumps(questions).encode())
        wrong = []
        for question, answer in zip(questions, json.loads(printed), strict=True):
            if question[0] == "requirement":
                answer[1].sort()
            if question[0] == "wheel" and answer:
                answer = as_packagings_wheel(*answer)
            if answer != expected(*question):
                wrong.append((*question, answer))
        self.assertEqual(wrong[:8], [], f"{len(wrong)} of {len(questions)}")

    def test_the_order_of_versions(self):
        invent = Inventor(1)
        self.expect_agreement([["order", invent.version(), invent.version()] for _ in range(CASES)])

    def test_specifiers(self):
        invent = Inventor(2)
        self.expect_agreement([["clause", invent.version().strip(), invent.clause()] for _ in range(CASES)])

    def test_markers(self):
        invent = Inventor(3)
        self.expect_agreement([["marker", invent.marker(), invent.variables()] for _ in range(CASES // 4)])

    def test_requirements_and_records(self):
        invent = Inventor(4)
        self.expect_agreement([one for _ in range(CASES // 4) for one in invent.about(invent.requirement(), "1.1+cpu")])
        self.expect_agreement([["record", invent.record(), None] for _ in range(CASES // 10)])

    def test_wheel_names_and_tags(self):
        invent = Inventor(6)
        questions = [["wheel", invent.wheel(), invent.target()] for _ in range(CASES)]
        self.expect_agreement(questions)
        verdicts = [answer and answer[-1] for answer in itertools.starmap(expected, questions)]
        self.assertGreater(min(map(verdicts.count, (True, False, None))), CASES // 10)

    def test_the_metadata_of_real_packages(self):
        invent, questions = Inventor(5), []
        sites = [*sys.path, *filter(None, os.environ.get("SITES", "").split(os.pathsep))]
        installed = list(importlib.metadata.distributions(path=sites))
        versions = {canonicalize_name(one.name): one.version for one in installed}
        for one in installed:
            questions.append(["record", one.read_text("RECORD") or "", None])
            for tag in re.findall(r"^Tag: (\S+)", one.read_text("WHEEL") or "", re.MULTILINE):
                questions.append(["wheel", f"{one.name.replace('-', '_')}-{one.version}-{tag}.whl", invent.target()])
            for line in one.requires or []:
                name = or_none(lambda line=line: canonicalize_name(Requirement(line).name))
                questions += invent.about(line, versions.get(name, "1.0"))
        print(f"{len(installed)} packages, {len(questions) - len(installed)} requirements and tags", file=sys.stderr)
        self.expect_agreement(questions)


if __name__ == "__main__":
    unittest.main()
