"""`python -m whygpu`: the whygpu command, for the interpreter that runs it."""

import os
import sys

from ._imports import WithoutWorkingFolder
from ._program import Error, program

with WithoutWorkingFolder():
    import signal
    import subprocess
    from typing import List

# Any other first word is a command that takes --python, or belongs to `check`. `run` judges the command that it runs.
_WITHOUT_PYTHON = {"causes", "compare", "completions", "devices", "explain", "manual", "run", "trace"}
_NO_SUBJECT = {"help", "-h", "--help", "--version"}
_OTHER_SUBJECTS = {"--python", "--pid", "--program", "--root", "--from"}


def _with_this_python(words: List[str]) -> List[str]:
    command = next((word for word in words if word != "--json"), "check")
    if command in _WITHOUT_PYTHON | _NO_SUBJECT or any(word.partition("=")[0] in _OTHER_SUBJECTS for word in words):
        return words
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], f"--python={sys.executable}", *words[end:]]


def _main() -> int:
    command = [program(), *_with_this_python(sys.argv[1:])]
    if sys.platform == "win32":
        # Windows has no exec. Ctrl+C reaches the program too, which decides what to do.
        signal.signal(signal.SIGINT, lambda *_: None)
        return subprocess.call(command)
    else:
        # Python ignores these, and the command of `run` would inherit that.
        for number in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(number, signal.SIG_DFL)
        os.execv(command[0], command)


if __name__ == "__main__":
    try:
        sys.exit(_main())
    except (Error, OSError) as error:
        print(f"whygpu: {error}", file=sys.stderr)
        sys.exit(2)
