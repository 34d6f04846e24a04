"""What a user may do to a made-up environment between repairs, at random."""

import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pip

from repair_scene.scene import numpy, nvidia, package, stem_of, tensorflow, uninstall, write_wheel

WHEELS = [
    tensorflow("tensorflow-cpu", "2.22.0"),
    tensorflow(),
    tensorflow(version="2.22.0", requires=["gast", "numpy>=1.26"]),
    tensorflow(version="2.22.1", requires=["gast"]),
    *map(numpy, ["1.23.0", "1.26.4", "2.1.0"]),
    package("gast", "1.0", {"gast.py": "one"}),
    package("gast", "2.0", {"gast/__init__.py": "two"}),
    nvidia("cuda_runtime"),
    nvidia("cudnn"),
    package("nvidia-nccl-cu11", "2.0", {"nvidia/__init__.py": "", "nvidia/nccl/lib/libnccl.so.2": "nccl"}),
    package("mytool", "1.0", {"mytool.py": "a tool"}, ["nvidia-cuda-runtime-cu11"]),
    package("mytool", "2.0", {"mytool.py": "a better tool"}, ["numpy<2", "tensorflow"]),
    package("patcher", "1.0", {"numpy/__init__.py": "patched", "tensorflow/extra.py": "extra"}),
]
# The real pip takes as long as a whole sequence. Otherwise its way is imitated.
SHARE_OF_REAL_PIP = 0.04


class User:
    def __init__(self, scene, random):
        self.scene, self.site, self.random = scene, scene.site, random
        self.outside = scene.folder / "outside"
        self.outside.mkdir()
        (scene.tools / "pip").mkdir()
        (scene.tools / "pip/pip").symlink_to(Path(pip.__file__).parent)
        self.installed = []

    def act(self, step=None):
        """Says what was done. A step may fail halfway on what earlier ones have left, as a real one would."""
        steps = {self.install: 8, self.uninstall: 4, self.edit: 5, self.add: 2, self.delete: 2, self.move: 2}
        steps |= {self.link: 3, self.unlink: 2, self.compile: 1, self.touch: 1}
        step = step or self.random.choices(list(steps), steps.values())[0]
        with suppress(OSError, UnicodeError):
            return f"{step.__name__} {step()}"
        return f"{step.__name__}, in part"

    def pick(self, folders=False):
        paths = [
            Path(parent, name) for parent, inner, files in os.walk(self.site) for name in (inner if folders else files)
        ]
        # What whygpu has written matters most.
        newest = sorted(
            paths, key=lambda path: (not any(part in str(path) for part in ("whygpu", "numpy", "runtime")), path)
        )
        return self.random.choice(newest[: self.random.choice([12, len(paths)])]) if paths else self.site / "none"

    def new_name(self):
        return f"mine-{self.random.getrandbits(32)}"

    def pip(self, *arguments):
        variables = self.scene.variables | {"PYTHONPATH": str(self.scene.tools / "pip"), "PIP_NO_CACHE_DIR": "1"}
        subprocess.run([self.scene.python, "-B", "-m", "pip", *arguments], env=variables, capture_output=True)

    def install(self):
        files = self.random.choice(WHEELS)
        self.installed.append(files)
        if self.random.random() < SHARE_OF_REAL_PIP:
            write_wheel(files, self.scene.tools)
            self.pip(
                "install", "--no-deps", "--force-reinstall", self.scene.tools / f"{stem_of(files)}-py3-none-any.whl"
            )
        else:
            self.scene.pip_install(files)
        return stem_of(files)

    def uninstall(self):
        name = stem_of(self.random.choice(WHEELS)).split("-")[0]
        self.pip("uninstall", "-y", name) if self.random.random() < SHARE_OF_REAL_PIP else uninstall(name, self.site)
        return name

    def edit(self):
        file = self.pick()
        before, content = file.stat(), file.read_bytes()
        if content and self.random.random() < 0.5:
            file.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
            os.utime(file, ns=(0, before.st_mtime_ns))
        else:
            file.write_bytes(content + f"\n# {self.new_name()}\n".encode())
        return file

    def add(self):
        folder = self.random.choice([self.pick(folders=True), self.pick(folders=True), self.scene.journal])
        (folder / self.new_name()).write_text(self.new_name())
        return folder

    def delete(self):
        path = self.pick(folders=self.random.random() < 0.5)
        shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
        return path

    def move(self):
        path = self.pick(folders=self.random.random() < 0.5)
        path.rename(self.random.choice([self.outside, self.site, path.parent]) / self.new_name())
        if self.random.random() < 0.3:
            path.mkdir() if self.random.random() < 0.5 else path.write_text(self.new_name())
        return path

    def link(self):
        path = self.random.choice([self.pick(), self.pick(folders=True), self.pick(folders=True), self.site])
        moved = path.rename(self.outside / self.new_name())
        path.symlink_to(moved if path == self.site or self.random.random() < 0.9 else self.outside / "nowhere")
        return path

    def unlink(self):
        """Puts back what was moved behind a link."""
        links = [path for path in [self.site, *sorted(self.site.glob("*"))] if path.is_symlink() and path.exists()]
        for link in links[:1]:
            moved = link.readlink()
            link.unlink()
            moved.rename(link)
        return links[:1]

    def compile(self):
        for source in sorted(self.site.rglob("*.py")):
            (source.parent / "__pycache__").mkdir(exist_ok=True)
            (source.parent / f"__pycache__/{source.stem}.cpython-311.pyc").write_text(self.new_name())

    def touch(self):
        """As copying the environment does."""
        for path in self.scene.prefix.rglob("*"):
            os.utime(path, follow_symlinks=False)
