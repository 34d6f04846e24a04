"""Makes the edits of a fix, as docs/formats.md describes them."""

from pathlib import Path


def apply_edits(edits, folder="."):
    for edit in edits:
        file = Path(folder) / edit["file"]
        lines = file.read_text(encoding="utf-8-sig").splitlines()
        first = len(lines) if edit["line"] is None else edit["line"] - 1
        lines[first : first + edit["replaces"]] = edit["lines"]
        file.write_text("\n".join(lines) + "\n", encoding="utf-8")
