"""Written by `whygpu fix`, and removed by `whygpu undo`.

Just before a framework is imported, this loads the NVIDIA libraries that repair.json lists for it. A library that is
loaded already is used again by name, so the framework gets these, wherever it would have searched.
"""

import os
import sys

SCHEMA = 1


def read_entries(module: str) -> "list[tuple[str, list[str]]]":
    """For that module: the package that each repair was made for, and its files."""
    import json

    folder = os.path.dirname(os.path.abspath(__file__))
    site = os.path.dirname(folder)
    name = os.path.join(folder, "repair.json")
    # Opening a pipe would wait for ever.
    if os.path.exists(name) and not os.path.isfile(name):
        return []
    with open(name, encoding="utf-8-sig") as file:
        manifest = json.load(file)
    return [
        (os.path.join(site, entry["made_for"]), [os.path.join(site, path) for path in entry["files"]])
        for entry in (manifest["preloads"] if manifest["schema"] == SCHEMA else [])
        if entry["module"] == module
    ]


def load(files: "list[str]") -> None:
    import contextlib
    import ctypes

    if sys.platform == "win32":
        # For what these libraries open later. Windows has two search orders, and each knows one of the two lists.
        folders = sorted({os.path.dirname(path) for path in files if os.path.exists(path)})
        os.environ["PATH"] = os.pathsep.join([*folders, os.environ.get("PATH", "")])
        for folder in folders if hasattr(os, "add_dll_directory") else []:
            os.add_dll_directory(folder)
    for path in files:
        # The framework then reports the library as it would have without the repair.
        with contextlib.suppress(OSError):
            ctypes.CDLL(path)


class Watcher:
    """Sees every import, and finds no module itself."""

    def __init__(self, modules: "tuple[str, ...]") -> None:
        self.modules = set(modules)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        module = name.partition(".")[0]
        if module not in self.modules:
            return
        # importlib.util.find_spec only asks whether a package is installed.
        caller = sys._getframe(1).f_back
        if name == module and caller and caller.f_code.co_name == "find_spec":
            return
        self.modules.discard(module)
        try:
            for made_for, files in read_entries(module):
                if os.path.exists(made_for):
                    load(files)
        except Exception as error:
            print("whygpu: the repair in", os.path.dirname(__file__), "was skipped:", repr(error), file=sys.stderr)


def watch(*modules: str) -> None:
    # In a virtual environment, Python reads each .pth file twice.
    if not any(isinstance(finder, Watcher) for finder in sys.meta_path):
        sys.meta_path.insert(0, Watcher(modules))
