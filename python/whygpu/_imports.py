"""Python looks in the working folder first, where a stranger's json.py or signal.py may lie."""

# Python has loaded these two before it looks there.
import os
import sys


class WithoutWorkingFolder:
    """Imports within `with WithoutWorkingFolder():` pass over it."""

    def __enter__(self) -> None:
        self._path = sys.path
        # `python -m` and a script put their folder first. The prompt and notebooks write "" for it.
        first = 1 if sys.path and _is_working_folder(sys.path[0]) else 0
        sys.path = [folder for folder in sys.path[first:] if os.path.isabs(str(folder))]

    def __exit__(self, *_: object) -> None:
        sys.path = self._path


def _is_working_folder(folder: object) -> bool:
    try:
        return os.path.samefile(str(folder), os.curdir)
    except OSError:
        return False
