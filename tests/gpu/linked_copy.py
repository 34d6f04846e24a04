"""A virtual environment made of links to another's packages, in which files can be removed or replaced."""

import os
import shutil
import sys
from pathlib import Path

# A run path such as $ORIGIN/../../nvidia leads back to the original from a folder that is a link. So in these packages
# each folder with a library below it is a real one.
WITH_GPU_LIBRARIES = ("nvidia", "torch", "jax", "cupy", "cuda")
# An earlier repair would hide the faults, and `fix` would take it for the copy's own.
LEFT_OUT = ("whygpu_repair.pth", "_whygpu", "__pycache__")


def state_of(paths):
    statuses = {path: os.lstat(path) for path in paths}
    return {path: (one.st_ino, one.st_mode, one.st_size, one.st_mtime_ns) for path, one in statuses.items()}


class LinkedCopy:
    def __init__(self, prefix, sites):
        """Where two of `sites` have one name, the first counts."""
        self.prefix = prefix
        self.python = prefix / "bin/python"
        self.site = prefix / f"lib/python{sys.version_info[0]}.{sys.version_info[1]}/site-packages"
        self.packages = {entry.name: entry for site in reversed(sites) for entry in site.iterdir()}
        self.real_folders = set()
        for name, package in self.packages.items():
            for folder, _, files in os.walk(package) if name.startswith(WITH_GPU_LIBRARIES) else []:
                if any(".so" in file for file in files):
                    self.real_folders |= {Path(folder), *Path(folder).parents}

    def renew(self):
        """Always at the same path, so that Python compiles each module once."""
        shutil.rmtree(self.prefix, ignore_errors=True)
        self.site.mkdir(parents=True)
        self.python.parent.mkdir()
        base = Path(sys._base_executable).resolve()
        self.python.symlink_to(base)
        settings = {"home": base.parent, "version": sys.version.split()[0], "include-system-site-packages": "false"}
        (self.prefix / "pyvenv.cfg").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        self.link(self.packages.values(), self.site)

    def link(self, entries, folder):
        for entry in entries:
            if entry in self.real_folders:
                (folder / entry.name).mkdir()
                self.link(entry.iterdir(), folder / entry.name)
            elif entry.name not in LEFT_OUT:
                (folder / entry.name).symlink_to(entry)

    def remove(self, path):
        """Nothing is ever removed through a link, or written to a name that has not been removed first."""
        assert path.parent.resolve().is_relative_to(self.prefix.resolve()), path
        path.unlink() if path.is_symlink() else shutil.rmtree(path)

    def cut_short(self, path, size):
        with open(path, "rb") as whole:
            start = whole.read(size)
        self.remove(path)
        path.write_bytes(start)

    def state(self):
        entries = (Path(folder, name) for folder, folders, files in os.walk(self.prefix) for name in folders + files)
        return {
            path: os.readlink(path) if path.is_symlink() else path.is_dir() or path.read_bytes() for path in entries
        }

    def state_of_originals(self):
        """Of all that a link of the copy leads to."""
        inside = [folder for folder in self.real_folders if any(map(folder.is_relative_to, self.packages.values()))]
        return state_of([*self.packages.values(), *(entry for folder in inside for entry in folder.iterdir())])
