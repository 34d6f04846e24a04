"""fetch_toolchain.py NAME FOLDER: installs one of conda-forge's toolchains there. It needs no conda."""

import asyncio
import sys
from pathlib import Path

import rattler

PACKAGES = {
    # GCC for glibc 2.17.
    "x86_64": ["gxx_impl_linux-64=13.4", "sysroot_linux-64=2.17"],
    "aarch64": ["gxx_impl_linux-aarch64=14.3", "sysroot_linux-aarch64=2.17"],
    "emscripten": ["emscripten=4.0.9"],
    # The release that Emscripten's package asks for cannot optimise what its compiler writes.
    "binaryen": ["binaryen=121"],
}


async def install(packages: list[str], folder: Path) -> None:
    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


def remove_rpath(folder: Path) -> None:
    """GCC writes its own folder into each program. That would be searched for the driver's libraries."""
    for specs in folder.glob("lib/gcc/*/*/specs"):
        text = specs.read_text().replace(f"%{{!static:-rpath {folder}/lib}}", "")
        # The file may be a hard link into the cache of packages.
        specs.unlink()
        specs.write_text(text)


if __name__ == "__main__":
    wanted, toolchain = PACKAGES[sys.argv[1]], Path(sys.argv[2]).absolute()
    print(f"Installing {' and '.join(wanted)} from conda-forge into {toolchain}", flush=True)
    asyncio.run(install(wanted, toolchain))
    remove_rpath(toolchain)
