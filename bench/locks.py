"""Times `whygpu check -r` on a 1 MB uv.lock beside parsing its TOML alone, and on one of ten times the size.

The locks are written as uv writes them. Exits 1 if a target is missed.
"""

import argparse
import hashlib
import os
import sys
import tempfile
from pathlib import Path

from support.side_by_side import compare

MOST_RATIO = 3
MOST_GROWTH = 13  # Ten, and room for lists that double their capacity.
MACHINE = ["--assume-gpu", "4090", "--assume-driver", "580.88", "--assume-os", "linux", "--assume-python", "3.12"]
PLATFORMS = ["macosx_11_0_arm64", "manylinux_2_28_aarch64", "manylinux_2_28_x86_64", "win_amd64"]
GPU_PACKAGES = {"torch": "2.8.0", "torchvision": "0.23.0", "torchaudio": "2.8.0", "numpy": "2.3.2"}


def package(name: str, version: str, needs: list[str], source: str = 'registry = "https://pypi.org/simple"') -> str:
    lines = [
        "[[package]]",
        f'name = "{name}"',
        f'version = "{version}"',
        f"source = {{ {source} }}",
        "dependencies = [",
    ]
    lines += [f"""    {{ name = "{one}", marker = "python_full_version >= '3.10'" }},""" for one in needs]
    lines += ["]", "wheels = ["]
    for tags in (f"cp3{minor}-cp3{minor}-{platform}" for minor in (11, 12, 13) for platform in PLATFORMS):
        digest = hashlib.sha256(f"{name}{tags}".encode()).hexdigest()
        url = f"https://files.pythonhosted.org/packages/{digest}/{name}-{version}-{tags}.whl"
        lines.append(
            f'    {{ url = "{url}", hash = "sha256:{digest}", size = 1, upload-time = "2026-01-01T00:00:00Z" }},'
        )
    return "\n".join([*lines, "]", "", ""])


def write_lock(file: Path, size: int) -> None:
    names = [f"package{number}" for number in range(size // len(package("package0", "1.0", ["package0"] * 3)))]
    parts = [
        'version = 1\nrequires-python = ">=3.11"\n\n',
        package("demo", "0", [*GPU_PACKAGES, *names[:1]], 'virtual = "."'),
    ]
    parts += [package(name, version, []) for name, version in GPU_PACKAGES.items()]
    parts += [package(name, "1.0", names[number + 1 : number + 4]) for number, name in enumerate(names)]
    file.write_text("".join(parts))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whygpu", type=Path, default=os.environ.get("WHYGPU", "build/whygpu"), metavar="PATH")
    parser.add_argument("--lock", type=Path, metavar="FILE", help="a real lock to time too")
    parser.add_argument("--rounds", type=int, default=30, metavar="N")
    arguments = parser.parse_args()
    yardstick = arguments.whygpu.parent / "tests/toml_alone"
    with tempfile.TemporaryDirectory() as folder:
        locks = [Path(folder, "usual.lock"), Path(folder, "large.lock")]
        write_lock(locks[0], 10**6)
        write_lock(locks[1], 10**7)
        locks += [arguments.lock] if arguments.lock else []
        commands = {}
        for lock in locks:
            statuses = [0, 1, 3] if lock == arguments.lock else [0]
            commands[f"whygpu {lock}"] = ([str(arguments.whygpu), "check", "-r", str(lock), *MACHINE], statuses)
            commands[f"toml {lock}"] = ([str(yardstick), str(lock)], [0])
        timings = compare(commands, arguments.rounds)
        missed = False
        for lock in locks:
            own, alone = timings[f"whygpu {lock}"], timings[f"toml {lock}"]
            ratio = own.seconds / alone.seconds
            missed |= ratio >= MOST_RATIO
            cost = f"{lock.stat().st_size / 1e6:.1f} MB in {own.seconds * 1000:.0f} ms and {own.peak_megabytes:.0f} MB"
            verdict = "MISS" if ratio >= MOST_RATIO else "ok  "
            print(f"{verdict} {cost}: {ratio:.2f} times its TOML alone (under {MOST_RATIO})")
    growth = timings[f"whygpu {locks[1]}"].seconds / timings[f"whygpu {locks[0]}"].seconds
    verdict = "MISS" if growth > MOST_GROWTH else "ok  "
    print(f"{verdict} ten times the size takes {growth:.1f} times as long (at most {MOST_GROWTH})")
    return int(missed or growth > MOST_GROWTH)


if __name__ == "__main__":
    sys.exit(main())
