"""The rows of data/library_needs.toml, for the releases in data/published.toml."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from package_index import Index
from wheel_names import numbers, rows_with

HEAD = """\
# What each framework's wheel on PyPI requires of NVIDIA's packages and of Triton, on Linux and with its extra for CUDA.
# `make tables ARGS=--write` writes this file.
library_needs = [
"""
FOOT = """\
]

[sources]
library_needs = "The metadata in the wheels on PyPI"
"""
LIBRARY = re.compile(r"^Requires-Dist: *(nvidia-[\w-]+|cuda-toolkit|triton)(?:\[.*\])? *\(?([^;)\n]*)\)?([^\n]*)", re.M)
FOR_CUDA = re.compile(r"""extra *== *['"](and.cuda|with.cuda|cuda|cudnn|ctk)['"]""")


def needs_of(index: Index, package: str, versions: list[str]) -> dict[str, str]:
    files = index.files(package) if versions else []

    def read(version: str) -> str:
        wheel = [one for one in files if re.search(rf"-{version}-.*manylinux\w+x86_64\.whl", one.name)]
        found = LIBRARY.findall(index.metadata(package, wheel[-1])) if wheel else []
        holding = (one for one in found if "extra" not in one[2] or FOR_CUDA.search(one[2]))
        return " ".join(sorted({name + spec.replace(" ", "") for name, spec, _ in holding}))

    with ThreadPoolExecutor(4) as pool:
        return dict(zip(versions, pool.map(read, versions), strict=True))


def update_needs(data: Path, index: Index, write: bool) -> bool:
    """Whether the table now has each release. A published wheel never changes, so only a new one is read."""
    table = data / "library_needs.toml"
    known = {(row["name"], one): row["needs"] for row in rows_with("needs", table) for one in row["versions"].split()}
    first = {row["package"]: row["needs_from"] for row in rows_with("needs_from", data / "packages.toml")}
    published = rows_with("versions", data / "published.toml")
    lines = []
    is_whole = True
    for package, oldest in sorted(first.items()):
        versions = [one for row in published if row["package"] == package for one in row["versions"].split()]
        versions = [one for one in versions if numbers(one) >= numbers(oldest)]
        needs = needs_of(index, package, [one for one in versions if (package, one) not in known])
        for version in needs:
            print(f"{package} {version} is new in {table.name}")
        is_whole &= not needs
        needs = {one: needs[one] if one in needs else known[package, one] for one in versions}
        for text, group in itertools.groupby(versions, key=needs.__getitem__):
            lines.append(f'  {{ name = "{package}", versions = "{" ".join(group)}", needs = "{text}" }},\n')
    if write:
        table.write_text(HEAD + "".join(lines) + FOOT)
    return write or is_whole
