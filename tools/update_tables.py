"""Holds published.toml, addon_wheels.toml and library_needs.toml in data/ against the package index.

It prints each release that differs, and exits 1 if any does. With --write it takes over what the index says. A release
that the index lacks is kept and still exits 1, because a mirror may hold only a part: delete that one by hand.
"""

import argparse
import itertools
import re
import sys
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path

from addon_table import update_addons
from needs_table import update_needs
from package_index import File, Index, UnreadableIndex
from wheel_names import Row, glibc_of, in_order, numbers, rows_with

HEAD = """\
# The wheels of each framework's GPU package. `make tables ARGS=--write` writes this file.

# `on_linux` and `on_windows` are the Pythons that have a wheel for x86-64; "t" marks a free-threaded one.
# `glibc` is the oldest that the Linux wheels admit. Yanked files and pre-releases are left out.
# `on_arm` and `arm_glibc` are the same for Linux on aarch64, where releases.toml says that those wheels are GPU builds.
published = [
"""
FOOT = """\
]

[sources]
published = "The names of the files on PyPI"
"""
WHEEL = re.compile(r"[^-]+-(?P<version>[\d.]+)(?:-\d[^-]*)?-cp3(?P<minor>\d+)-(?P<abi>\w+)-(?P<platforms>[\w.]+)\.whl")


@dataclass(frozen=True)
class Wheels:
    on_linux: str = ""
    on_windows: str = ""
    glibc: str = ""
    on_arm: str = ""
    arm_glibc: str = ""

    def __str__(self) -> str:
        return ", ".join(f'{column} = "{value}"' for column, value in asdict(self).items() if value) or "no wheel"


Releases = dict[str, Wheels]


def listed_package(build: Row) -> str:
    return build.get("listed", build["install"].partition("[")[0])


def covers(build: Row, version: str) -> bool:
    last = numbers(build.get("last", ""))
    return numbers(build["first"]) <= numbers(version) and numbers(version)[: len(last)] <= last


def python_of(wheel: re.Match[str]) -> str | None:
    """A wheel for the stable ABI counts only for the Python that it names, which never promises too much."""
    minor = wheel["minor"]
    usual = f"cp3{minor}m" if int(minor) < 8 else f"cp3{minor}"
    return {usual: f"3.{minor}", "abi3": f"3.{minor}", f"cp3{minor}t": f"3.{minor}t"}.get(wheel["abi"])


def linux_wheels_among(files: list[re.Match[str]], arch: str) -> tuple[str, str]:
    """Their Pythons, and the oldest glibc on which each of those has one."""
    glibcs: dict[str, list[str]] = {}
    for wheel in files:
        if (python := python_of(wheel)) and (glibc := glibc_of(wheel["platforms"], arch)):
            glibcs.setdefault(python, []).append(glibc)
    return in_order(set(glibcs)), max((min(some, key=numbers) for some in glibcs.values()), key=numbers, default="")


def wheels_among(files: list[re.Match[str]]) -> Wheels:
    on_windows = {python for wheel in files if wheel["platforms"] == "win_amd64" and (python := python_of(wheel))}
    on_linux, glibc = linux_wheels_among(files, "x86_64")
    return Wheels(on_linux, in_order(on_windows), glibc, *linux_wheels_among(files, "aarch64"))


def releases_among(files: list[File]) -> Releases:
    """A release whose files are all yanked is there, without a wheel."""
    usable: dict[str, list[re.Match[str]]] = {}
    for file in files:
        if wheel := WHEEL.fullmatch(file.name):
            usable.setdefault(wheel["version"], []).extend([] if file.yanked else [wheel])
    return {version: wheels_among(wheels) for version, wheels in usable.items()}


def read_table(table: Path) -> dict[str, Releases]:
    packages: dict[str, Releases] = {}
    for row in rows_with("versions", table):
        wheels = Wheels(*(row.get(column.name, "") for column in fields(Wheels)))
        packages.setdefault(row["package"], {}).update(dict.fromkeys(row["versions"].split(), wheels))
    return packages


def table_text(packages: dict[str, Releases]) -> str:
    blocks = []
    for package, releases in sorted(packages.items()):
        versions = sorted((version for version in releases if releases[version] != Wheels()), key=numbers)
        rows = itertools.groupby(versions, key=releases.__getitem__)
        blocks.append("".join(f'  {{ package = "{package}", versions = "{" ".join(v)}", {w} }},\n' for w, v in rows))
    return HEAD + "\n".join(filter(None, blocks)) + FOOT


def differences(package: str, known: Releases, listed: Releases) -> list[str]:
    lines = []
    known_series = {numbers(version)[:2] for version in known}
    for version in sorted(known.keys() | listed.keys(), key=numbers):
        if version not in listed:
            lines.append(f"{package} {version} is not on this index, and is kept")
        elif version in known and known[version] != listed[version]:
            lines.append(f"{package} {version} has {listed[version]}; the table says {known[version]}")
        elif version not in known and listed[version] != Wheels():
            lines.append(f"{package} {version} is new: {listed[version]}")
            if numbers(version)[:2] not in known_series:
                lines.append("  a listing does not tell a new series' CUDA, GPU code or pins: check releases.toml")
                known_series.add(numbers(version)[:2])
    return lines


def update(data: Path, index: Index, write: bool) -> bool:
    """Whether the table now agrees with the index."""
    table = data / "published.toml"
    packages = read_table(table)
    builds = rows_with("install", data / "releases.toml")
    differs = unconfirmed = False
    for package in sorted({listed_package(build) for build in builds} | packages.keys()):
        known = packages.get(package, {})
        listed = {}
        for version, wheels in releases_among(index.files(package)).items():
            archs = {one.get("arch") for one in builds if listed_package(one) == package and covers(one, version)}
            if archs or version in known:
                # A wheel's name does not tell a CPU build, which many for ARM are.
                listed[version] = wheels if "aarch64" in archs else replace(wheels, on_arm="", arm_glibc="")
        lines = differences(package, known, listed) if known or listed else [f"{package} is not on this index"]
        print(*lines, sep="\n", end="\n" if lines else "")
        differs |= bool(lines)
        unconfirmed |= not listed or not known.keys() <= listed.keys()
        packages[package] = known | listed
    if write:
        table.write_text(table_text(packages))
    if not differs:
        print(f"{table.name} agrees with the index: {sum(map(len, read_table(table).values()))} releases")
    return not (unconfirmed if write else differs)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="rewrite the rows that differ")
    parser.add_argument("--data", type=Path, default=Path(__file__).parent.parent / "data", help="the tables' folder")
    arguments = parser.parse_args()
    try:
        index = Index.of_pip()
        agreeing = [table(arguments.data, index, arguments.write) for table in (update, update_addons, update_needs)]
        return 0 if all(agreeing) else 1
    except (UnreadableIndex, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
