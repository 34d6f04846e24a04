"""What both tables of published wheels are read with."""

import re
from pathlib import Path

OLD_GLIBC_TAGS = {"manylinux1": "2.5", "manylinux2010": "2.12", "manylinux2014": "2.17"}

Row = dict[str, str]


def numbers(version: str) -> tuple[int, ...]:
    return tuple(int(field) for field in re.findall(r"\d+", version))


def rows_with(column: str, table: Path) -> list[Row]:
    """The text cells of the rows that have that column. Each such row is one line."""
    lines = (line for line in table.read_text().splitlines() if line.lstrip().startswith("{"))
    rows = (dict(re.findall(r'(\w+) = "([^"]*)"', line)) for line in lines)
    return [row for row in rows if column in row]


def glibc_of(platforms: str, arch: str) -> str | None:
    tags = [tag.removesuffix(f"_{arch}") for tag in platforms.split(".") if re.fullmatch(rf"manylinux\w+_{arch}", tag)]
    versions = [OLD_GLIBC_TAGS.get(tag, tag.removeprefix("manylinux_").replace("_", ".")) for tag in tags]
    return min(versions, key=numbers, default=None)


def in_order(pythons: set[str]) -> str:
    return " ".join(sorted(pythons, key=lambda python: (numbers(python), python)))
