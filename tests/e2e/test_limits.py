"""Inputs past each limit of docs/limits.md, with 512 MB of address space and a cap on CPU time."""

import json
import os
import platform
import resource
import struct
import unittest

from loader_judge.elf_writer import INTERPRETER, Elf
from repair_scene.scene import MACHINE, WHYGPU, Scene, tensorflow

TERABYTE = 1 << 40
DEEP = b"[" * 1_000_000 + b"]" * 1_000_000
FAULT = b"ImportError: libcudnn.so.8: cannot open shared object file: No such file or directory"


def setUpModule():
    if platform.machine() != "x86_64" or not os.path.exists(INTERPRETER):
        raise unittest.SkipTest("the made-up files are for glibc on x86-64")


class Limits(Scene):
    def write(self, path, content=b"", size=None):
        """With a size, the rest of the file is a hole."""
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.to_bytes() if isinstance(content, Elf) else content)
        os.truncate(path, size or path.stat().st_size)
        return path

    def says(self, code, words, *arguments, megabytes=512, **variables):
        def cap():
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)
            resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

        done = self.start(WHYGPU, *arguments, "--json", variables=variables, preexec_fn=cap)
        self.assertEqual(done.returncode, code, done.stdout[:1000] + done.stderr)
        self.assertTrue(words in json.dumps(json.loads(done.stdout)), done.stdout[:1000])

    def check_says(self, code, words, **options):
        self.says(code, words, "check", "--python", self.python, *MACHINE, **options)

    def program(self, needed, **fields):
        elf = Elf(program=True, interpreter=INTERPRETER, needed=needed, **fields)
        return self.write(self.tools / "program", elf)

    def test_a_chain_of_dependencies_ten_thousand_deep(self):
        link = Elf(needed=["lib99999"], rpath="$ORIGIN").to_bytes()
        (self.tools / "lib").mkdir()
        for number in range(10_000):
            (self.tools / f"lib/lib{number:05}").write_bytes(link.replace(b"99999", b"%05d" % (number + 1)))
        program = self.program(["lib00000"], rpath="$ORIGIN/lib")
        self.says(3, "limit of 256 levels of dependencies", "trace", program)
        self.says(3, "limit of 256 levels of dependencies", "check", "--program", program, *MACHINE)

    def test_a_program_that_needs_too_many_libraries(self):
        program = self.program([f"/absent/{number}" for number in range(5000)])
        self.says(1, "limit of 4096 libraries", "trace", program)

    def test_many_libraries_on_a_long_path(self):
        program = self.program([f"lib{number}" for number in range(1000)])
        folders = ":".join(f"/{number}" for number in range(10_000))
        self.says(1, "limit of 250000 lookups", "trace", program, LD_LIBRARY_PATH=folders)

    def test_a_sparse_library_with_endless_relocations(self):
        whole = Elf().to_bytes()
        tags = struct.pack("<6Q", 7, 0x10300, 8, TERABYTE // 2, 0, 0)
        # The dynamic section comes last, and the tags take the place of its end.
        library = self.write(self.tools / "libhuge.so", whole[:-16] + tags, TERABYTE)
        self.says(0, "could not be checked", "trace", library, "--symbols")

    def test_a_sparse_file_is_nothing_that_whygpu_reads(self):
        file = self.write(self.tools / "huge", size=TERABYTE)
        self.says(2, "is not an ELF file", "trace", file)
        self.says(2, "is not text", "explain", file)
        self.says(2, "is larger than", "check", "--from", file)

    def test_a_huge_cache_is_unknown(self):
        with open(INTERPRETER, "rb") as interpreter:
            self.write(self.tools / f"image{INTERPRETER}", interpreter.read())
        self.write(self.tools / "image/etc/ld.so.cache", b"glibc-ld.so.cache1.1", TERABYTE)
        self.program(["libx.so"]).rename(self.tools / "image/program")
        self.says(3, "may be in ld.so.cache", "trace", "/program", "--root", self.tools / "image")

    def test_a_huge_file_of_an_environment_is_named(self):
        self.install(tensorflow())
        for name in ("huge.pth", "tensorflow-2.10.1.dist-info/METADATA", "tensorflow/python/platform/build_info.py"):
            with self.subTest(name):
                self.write(self.site / name, size=TERABYTE)
                self.check_says(2, f"{name} is larger than 4 MB")
                (self.site / name).unlink()
                self.install(tensorflow())

    def test_a_version_with_a_hundred_thousand_fields(self):
        self.write(self.site / "torch/version.py", b"__version__ = '2.4.1'\ncuda = '" + b"12." * 100_000 + b"1'\n")
        self.check_says(1, "pytorch")

    def test_deep_json(self):
        notebook = b'{"nbformat": 4, "cells": [{"source": "%s", "x": %s}]}' % (FAULT, DEEP)
        self.says(1, "libcudnn.so.8", "explain", self.write(self.tools / "deep.ipynb", notebook))
        snapshot = self.write(self.tools / "deep.json", b'{"format": "whygpu-snapshot", "answers": %s}' % DEEP)
        self.says(2, "nested more deeply", "check", "--from", snapshot)

        self.install(tensorflow(), {"_whygpu/__init__.py": b"", "whygpu_repair.pth": b""})
        self.write(self.site / "_whygpu/repair.json", b'{"schema": 1, "preloads": %s}' % DEEP)
        self.write(self.tools / ".local/share/jupyter/kernels/deep/kernel.json", DEEP)
        self.check_says(1, "libcudnn.so.8")

    def test_a_snapshot_with_a_path_fifty_thousand_folders_deep(self):
        self.install(tensorflow())
        file = self.tools / "snapshot.json"
        self.start(WHYGPU, "snapshot", "--python", self.python, "--no-probe", "-o", file)
        snapshot = json.loads(file.read_text())
        for system, path in [("linux", "/a" * 50_000), ("windows", "C:" + "\\a" * 50_000)]:
            with self.subTest(system):
                snapshot["os"] = system
                snapshot["answers"][""][""]["process"]["working_folder"] = path
                snapshot["request"]["python"] = "python"
                file.write_text(json.dumps(snapshot))
                self.says(2, "error", "check", "--from", file)

    def test_a_damaged_journal_is_named_and_kept(self):
        for content, size, words in [(DEEP, None, "nested too deeply"), (b"{", TERABYTE, "larger than 64 MB")]:
            with self.subTest(words):
                self.write(self.prefix / ".whygpu/1/done")
                record = self.write(self.prefix / ".whygpu/1/change.json", content, size)
                self.says(1, words, "undo", "--python", self.python, "--yes")
                self.assertTrue(record.exists())

    def test_running_out_of_memory(self):
        self.write(self.site / "many.pth", b"#\n" * 2_000_000)
        self.check_says(2, "out of memory", megabytes=48)


if __name__ == "__main__":
    unittest.main()
