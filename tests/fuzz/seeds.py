"""A function for each target that gives inputs to start from: this machine's small real files, and the tests' own."""

import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path += [str(TESTS / "e2e"), str(TESTS / "wine")]

from loader_judge.elf_writer import INTERPRETER, Elf, Export, Import  # noqa: E402
from tiny_dll import tiny_dll  # noqa: E402


def smallest(pattern, count=8):
    files = {path.resolve() for path in Path("/usr").glob(pattern) if path.is_file()}
    return [path.read_bytes() for path in sorted(files, key=lambda path: (path.stat().st_size, path))[:count]]


def elf():
    for gnu_hash in (False, True):
        yield Elf(
            interpreter=INTERPRETER,
            needed=["liba.so", "libb.so"],
            rpath="$ORIGIN:/opt",
            imports=[Import("f", "liba.so", "A_1"), Import("g", "libb.so", "B_1"), Import("h", weak=True)],
            exports=[Export("offered", "MADE_1", hidden=True), Export("offered", "MADE_2")],
            use_gnu_hash=gnu_hash,
        ).to_bytes()
    yield from smallest("lib/*-linux-gnu/lib*.so.*")
    yield from smallest("lib/*-linux-gnu/crt*.o", 1)


def pe():
    yield from (tiny_dll("a.dll", ["b.dll", "c.dll"], bits, "beta") for bits in (32, 64))
    yield from smallest("lib/*/wine/*-windows/*.dll")
    yield from smallest("lib/*/wine/*-windows/msvcp*.dll", 2)


def ld_cache():
    """What ldconfig writes for a few libraries, in each of its formats."""
    with tempfile.TemporaryDirectory() as root:
        for folder in ("lib", "lib/tls", "lib/glibc-hwcaps/x86-64-v2", "lib/glibc-hwcaps/x86-64-v3"):
            Path(root, folder).mkdir(parents=True)
            for name in ("libx.so.1", "liby.so.2"):
                Path(root, folder, name).write_bytes(Elf(soname=name).to_bytes())
        cache = Path(root, "cache")
        for layout in ("new", "compat", "old"):
            subprocess.run(
                ["/sbin/ldconfig", "-r", root, "-c", layout, "-C", "/cache", "/lib"], capture_output=True, check=False
            )
            if cache.exists():
                yield cache.read_bytes()


def gpu_code():
    """What nvcc writes for an empty kernel, where there is an nvcc."""
    if nvcc := shutil.which("nvcc"):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "kernel.cu").write_text("__global__ void kernel() {}\n")
            subprocess.run([nvcc, "--fatbin", "-arch=all-major", "kernel.cu"], cwd=folder, check=True)
            yield Path(folder, "kernel.fatbin").read_bytes()


def bundles():
    """A bundle that zstd's own program has packed, where there is one, and whole files."""
    if zstd := shutil.which("zstd"):
        ids = [f"hipv4-amdgcn-amd-amdhsa--gfx{number}".encode() for number in range(1030, 1037)]
        plain = b"__CLANG_OFFLOAD_BUNDLE__" + struct.pack("<Q", len(ids))
        plain += b"".join(struct.pack("<QQQ", 1024, 16, len(one)) + one for one in ids).ljust(1008, b"x")
        packed = subprocess.run([zstd, "-c"], input=plain, capture_output=True, check=True).stdout
        yield b"CCOB" + struct.pack("<HHQQQ", 3, 1, 32 + len(packed), len(plain), 0) + packed
    yield from smallest("lib/*-linux-gnu/crt*.o", 1)
    yield tiny_dll("a.dll", [], 64, "beta")


def log():
    """None: the fuzzer writes out the example of each signature."""
    return []


def notebook():
    """None: the fuzzer writes out its own."""
    return []


def requirements():
    """None: the fuzzer writes out a file of each format."""
    return []


def snapshot():
    return [path.read_bytes() for path in [*TESTS.glob("snapshots/*.json"), *TESTS.glob("../examples/*.json")]]
