"""Inputs with markup in them, for the tests of --html and of the page."""

import json
import re
from pathlib import Path

TESTS = Path(__file__).resolve().parents[2]
LOGS = sorted((TESTS / "stored/logs").glob("*.log"))
SNAPSHOTS = sorted((TESTS / "snapshots").glob("*.json"))
# It has no blank or slash, so that it can be a part of a path.
MARKUP = "<planted>&lt;"
# This one would run, and load an image, if it were taken for markup.
ACTIVE_MARKUP = "\"'></pre><planted><img src=planted onerror=window.planted=1>&lt;"


def logs():
    """Each stored log with markup around each line, and again with markup in each path."""
    for log in LOGS:
        text = log.read_text("utf-8")
        yield "".join(f"{MARKUP} {line} {ACTIVE_MARKUP}\n" for line in text.splitlines())
        yield re.sub(r"(?<=\w)([/\\])(?=\w)", rf"{MARKUP}\1", text) + f"ValueError: {ACTIVE_MARKUP}\n"


def with_renamed_parts(snapshot):
    """The same machine, with markup in the names of its user and its card."""
    return re.sub(r"\b(USER|GeForce|NVIDIA(?= [A-Z]\w*\d))\b", rf"\1{MARKUP}", snapshot.read_text("utf-8"))


def with_each_field_changed(snapshot):
    """A snapshot for each different text in this one, in which that text has markup added wherever it stands."""
    text = json.dumps(json.loads(snapshot.read_text("utf-8")))
    values = {string for string, colon in re.findall(r'("(?:[^"\\]|\\.)*")(:?)', text) if not colon}
    for value in sorted(values):
        yield text.replace(value, json.dumps(json.loads(value) + ACTIVE_MARKUP))
