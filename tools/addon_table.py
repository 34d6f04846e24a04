"""The rows of data/addon_wheels.toml, for the packages in `listed_packages` of data/packages.toml."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, fields
from pathlib import Path

from package_index import File, Index
from wheel_names import glibc_of, in_order, numbers, rows_with

HEAD = """\
# The wheels of PyTorch's add-ons and of NumPy on PyPI. `make tables ARGS=--write` writes this file.

# The columns are those of published.toml, and "+" marks a Python whose wheel serves the later ones too.
# `needs` is what its wheel for Linux requires of PyTorch and of the other add-ons here.
addon_wheels = [
"""
FOOT = """\
]

[sources]
addon_wheels = "The names of the files on PyPI, and the metadata in them"
"""
WHEEL = re.compile(
    r"[^-]+-(?P<version>[\d.]+(?:post\d+)?)(?:-\d[^-]*)?-(?:py2\.)?(?P<kind>cp|py)3(?P<minor>\d*)-(?P<abi>[\w.]+)"
    r"-(?P<platforms>[\w.]+)\.whl"
)
REQUIREMENT = re.compile(r"^Requires-Dist: *([\w.-]+) *\(?([^;)\n]*)\)?([^\n]*)", re.MULTILINE)


@dataclass(frozen=True)
class AddonWheels:
    needs: str = ""
    on_linux: str = ""
    on_windows: str = ""
    on_arm: str = ""
    glibc: str = ""

    def __str__(self) -> str:
        return ", ".join(f'{column} = "{value}"' for column, value in asdict(self).items() if value)


AddonReleases = dict[str, AddonWheels]


def release_order(version: str) -> tuple[tuple[int, ...], ...]:
    return tuple(numbers(part) for part in version.split("post"))


def pythons_of_wheel(file: File, wheel: re.Match[str]) -> list[str]:
    """A wheel for several Pythons is limited by what its release requires."""
    minor = int(wheel["minor"] or 0)
    if wheel["kind"] == "cp" and not wheel["abi"].startswith("abi3"):
        return [f"3.{minor}{'t' if wheel['abi'].endswith('t') else ''}"]
    first = max([minor, *map(int, re.findall(r">= *3\.(\d+)", file.pythons))])
    ends = [int(one) + bool(equal) for equal, one in re.findall(r"<(=?) *3\.(\d+)", file.pythons)]
    kinds = ["", "t"] if wheel["kind"] == "py" else [""]
    if not ends:
        return [f"3.{first}{kind}+" for kind in kinds]
    return [f"3.{one}{kind}" for one in range(first, min(ends)) for kind in kinds if one >= 13 or not kind]


def pythons_of(wheels: list[tuple[File, re.Match[str]]], platform: str) -> str:
    fitting = [one for one in wheels if one[1]["platforms"] == "any" or re.search(platform, one[1]["platforms"])]
    return in_order({python for file, wheel in fitting for python in pythons_of_wheel(file, wheel)})


def needs_in(metadata: str, names: list[str]) -> str:
    found = REQUIREMENT.findall(metadata)
    wanted = {name + spec.replace(" ", "") for name, spec, rest in found if name in names and "extra" not in rest}
    return " ".join(sorted(wanted))


def listed_releases(index: Index, name: str, first: str, known: AddonReleases, names: list[str]) -> AddonReleases:
    """A published wheel never changes, so only a new release's metadata is read."""
    files: dict[str, list[tuple[File, re.Match[str]]]] = {}
    for file in index.files(name):
        if (wheel := WHEEL.fullmatch(file.name)) and numbers(wheel["version"]) >= numbers(first):
            files.setdefault(wheel["version"], []).extend([] if file.yanked else [(file, wheel)])

    def wheels_of(version: str) -> AddonWheels:
        wheels = [wheel for _, wheel in files[version]]
        for_linux = [file for file, _ in files[version] if re.search(r"(manylinux\w+x86_64|any)\.whl", file.name)]
        if not for_linux:
            return AddonWheels()
        if version in known or name == "numpy":
            needs = known.get(version, AddonWheels()).needs
        else:
            needs = needs_in(index.metadata(name, for_linux[-1]), names)
        glibcs = filter(None, (glibc_of(wheel["platforms"], "x86_64") for wheel in wheels))
        platforms = (r"manylinux\w+x86_64", "win_amd64", r"manylinux\w+aarch64")
        on_linux, on_windows, on_arm = (pythons_of(files[version], platform) for platform in platforms)
        return AddonWheels(needs, on_linux, on_windows, on_arm, min(glibcs, key=numbers, default=""))

    with ThreadPoolExecutor(4) as pool:
        return dict(zip(files, pool.map(wheels_of, files), strict=True))


def addon_table_text(packages: dict[str, AddonReleases]) -> str:
    blocks = []
    for name, releases in sorted(packages.items()):
        versions = sorted((one for one in releases if releases[one] != AddonWheels()), key=release_order)
        rows = itertools.groupby(versions, key=releases.__getitem__)
        blocks.append("".join(f'  {{ name = "{name}", versions = "{" ".join(v)}", {w} }},\n' for w, v in rows))
    return HEAD + "\n".join(filter(None, blocks)) + FOOT


def update_addons(data: Path, index: Index, write: bool) -> bool:
    """Whether the table now agrees with the index."""
    table = data / "addon_wheels.toml"
    packages: dict[str, AddonReleases] = {}
    for row in rows_with("versions", table):
        wheels = AddonWheels(*(row.get(column.name, "") for column in fields(AddonWheels)))
        packages.setdefault(row["name"], {}).update(dict.fromkeys(row["versions"].split(), wheels))
    wanted = {row["name"]: row["first"] for row in rows_with("first", data / "packages.toml")}
    needed = ["torch", *(name for name in wanted if name not in ("numpy", "triton"))]
    differs = unconfirmed = False
    for name, first in wanted.items():
        known = packages.get(name, {})
        listed = listed_releases(index, name, first, known, needed)
        for version in sorted(known.keys() | listed.keys(), key=release_order):
            if version not in listed:
                print(f"{name} {version} is not on this index, and is kept")
                unconfirmed = True
            elif listed[version] != known.get(version, AddonWheels()):
                print(
                    f"{name} {version} {'has' if version in known else 'is new:'} {str(listed[version]) or 'no wheel'}"
                )
                differs = True
        packages[name] = known | listed
    if write:
        table.write_text(addon_table_text(packages))
    if not differs and not unconfirmed:
        print(f"{table.name} agrees with the index")
    return not unconfirmed and (write or not differs)
