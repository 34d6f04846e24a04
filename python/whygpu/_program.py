"""Finds and starts the native program, which pip has installed among the environment's commands."""

import json
import os
import subprocess
import sys
from typing import Any, Dict, List

# Taken now, since a relative path would lead elsewhere once the working folder changes.
_PACKAGE = os.path.dirname(os.path.abspath(__file__))
# Without it, a console window would flash up over an IDE.
_CREATE_NO_WINDOW = 0x08000000 if sys.platform == "win32" else 0


class Error(Exception):
    """whygpu could not do its job. A problem with the GPU is no Error: it is in the report."""


def _command_folders() -> List[str]:
    """Where pip puts the commands that go with this package. Any folder further up may be someone else's."""
    site = os.path.dirname(_PACKAGE)
    above = os.path.dirname(site)
    after_target = os.path.join(site, "bin")
    if os.path.basename(site).lower() not in ("site-packages", "dist-packages"):
        return [after_target]
    if sys.platform == "win32":
        # PREFIX/Lib/site-packages, or the user's Python3N/site-packages.
        prefix = os.path.dirname(above) if os.path.basename(above).lower() == "lib" else above
        return [os.path.join(prefix, "Scripts"), after_target]
    else:
        library, version = os.path.split(above)
        in_prefix = version.startswith(("python", "pypy")) and os.path.basename(library).startswith("lib")
        return [os.path.join(os.path.dirname(library), "bin"), after_target] if in_prefix else [after_target]


def program() -> str:
    """The copy that was installed with this package, whatever PATH and the working folder hold."""
    for folder in _command_folders():
        file = os.path.join(folder, "whygpu.exe" if sys.platform == "win32" else "whygpu")
        if os.path.isfile(file):
            return file
    raise Error(f"the whygpu program that belongs to {_PACKAGE} is missing; install whygpu again")


def ask(command: str, arguments: List[str], text: bytes = b"") -> Dict[str, Any]:
    words = [program(), command, "--json", "--with-text", *arguments]
    try:
        done = subprocess.run(
            words, input=text, stdout=subprocess.PIPE, stderr=subprocess.PIPE, creationflags=_CREATE_NO_WINDOW
        )
    except OSError as error:
        raise Error(f"{words[0]} does not start: {error}") from error
    try:
        answer: Dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        said = done.stderr.decode(errors="replace").strip()
        raise Error(f"{words[0]} ended with code {done.returncode} and no report. {said}".strip()) from None
    if "error" in answer:
        raise Error(answer["error"]["message"])
    return answer
