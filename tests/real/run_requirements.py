"""Has uv install small dependency files, and holds `whygpu check -r` to `check` on the result and to the real import.

Where `check -r` gives lines for a fault, they are written into the file, which must then pass all three. The first run
installs about 30 GB. Exits 1 if they disagree.
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import environments
from faults import Step
from machine import Machine, stand_in
from package_scenes import NMS, XFORMERS, PackageScene
from run import markdown, parse_arguments, replace_after
from run_packages import Case, first_alarm
from scenes import DRIVER_550, GTX_1080

sys.path.append(str(Path(__file__).resolve().parents[1] / "e2e"))
from line_edits import apply_edits

TABLE_START = "<!-- tests/real/run_requirements.py --table writes the rest of this page. -->\n"
PYTHON = "3.12"


def judge(name):
    return f"import runpy; runpy.run_path('/test/judges/judge_{name}.py')"


@dataclass(frozen=True)
class FileScene:
    name: str
    form: str  # the file that is judged, or "pipe"
    requirements: str
    judge: str
    cause: str | None = None
    steps: tuple[Step, ...] = ()


TORCH = judge("pytorch")
TRIO = f"import torchaudio\n{NMS}\n{TORCH}"
AUDIO = f"import torchaudio\n{TORCH}"
# These releases print the provider's error and go on, whatever they are told. One that has loaded meets the stand-in.
ORT = """import contextlib, io, re, torch, onnxruntime, onnxruntime.datasets
from steps import STAND_IN_LIMIT
with contextlib.redirect_stdout(io.StringIO()) as printed:
    onnxruntime.InferenceSession(onnxruntime.datasets.get_example('sigmoid.onnx'), providers=['CUDAExecutionProvider'])
assert re.search(STAND_IN_LIMIT, printed.getvalue())"""
TXT, TOML, LOCK, PYLOCK = "requirements.txt", "pyproject.toml", "uv.lock", "pylock.toml"
S = FileScene
SCENES = [
    S("trio-pinned", TXT, "torch==2.8.0 torchvision==0.23.0 torchaudio==2.8.0", TRIO),
    S("trio-newest", TXT, "torch torchvision torchaudio", TRIO),
    S("torchvision-follows", TOML, "torch==2.8.0 torchvision", f"{NMS}\n{TORCH}"),
    S("xformers-brings-torch", TXT, "xformers==0.0.32.post2", f"{XFORMERS}\n{TORCH}"),
    S("xformers-locked", LOCK, "torch==2.8.0 xformers", f"{XFORMERS}\n{TORCH}"),
    S("jax-with-extra", TOML, "jax[cuda13]", judge("jax")),
    S("tensorflow-with-extra", PYLOCK, "tensorflow[and-cuda]==2.22.1 numpy<2.6", judge("tensorflow")),
    S("cupy-with-extra", LOCK, "cupy-cuda13x[ctk]", judge("cupy")),
    S("torchaudio-unpinned", TXT, "torch==2.8.0 torchaudio numpy", AUDIO, "addon-mismatch"),
    S("torchaudio-locked", LOCK, "torch==2.8.0 torchaudio numpy", AUDIO, "addon-mismatch"),
    S("torchaudio-resolved", "pipe", "torch==2.8.0 torchaudio numpy", AUDIO, "addon-mismatch"),
    S("torchvision-refused", TXT, "torch==2.8.0 torchvision==0.22.1", f"{NMS}\n{TORCH}", "addon-mismatch"),
    S("xformers-for-cuda-12", TXT, "torch==2.16.0 xformers==0.0.35", f"{XFORMERS}\n{TORCH}", "addon-mismatch"),
    S("onnxruntime-for-cuda-11", TXT, "torch==2.8.0 onnxruntime-gpu==1.18.0 numpy<2", ORT, "library-wrong-version"),
    S("old-driver", TOML, "torch numpy", TORCH, "driver-too-old", (DRIVER_550,)),
    S("old-card", PYLOCK, "torch==2.8.0 numpy", TORCH, "gpu-arch-unsupported", (GTX_1080,)),
    S("jax-without-extra", TXT, "jax==0.12.1", judge("jax"), "cpu-only-build"),
    S("tensorflow-without-extra", TXT, "tensorflow==2.22.1 numpy<2.6", judge("tensorflow"), "library-missing"),
    S("tensorflow-late-numpy", TOML, "tensorflow[and-cuda]==2.22.1", judge("tensorflow"), "package-conflict"),
]


def uv(folder, *arguments):
    variables = {**os.environ, **environments.PACKAGE_CACHES}
    python = ["--python", environments.find_python(PYTHON)]
    return subprocess.run(["uv", "-q", *arguments, *python], cwd=folder, env=variables, capture_output=True, text=True)


def write_source(scene, folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    if scene.form == TXT:
        (folder / TXT).write_text("\n".join(scene.requirements.split()) + "\n")
        return
    listed = "".join(f'  "{one}",\n' for one in scene.requirements.split())
    head = f'[project]\nname = "scene"\nversion = "0"\nrequires-python = "=={PYTHON}.*"\n'
    (folder / TOML).write_text(f"{head}dependencies = [\n{listed}]\n")


def resolve(scene, folder):
    """The file to judge, and all that uv installs from it: None if uv refuses."""
    if scene.form == LOCK:
        pinned = uv(folder, "export", "--no-hashes", "--no-annotate", "--no-header", "--no-emit-project")
        return LOCK, pinned.stdout.splitlines()
    pinned = uv(folder, "pip", "compile", TXT if scene.form == TXT else TOML)
    if scene.form == PYLOCK:
        uv(folder, "pip", "compile", TOML, "-o", PYLOCK)
    (folder / "pipe").write_text(pinned.stdout)
    lines = [line for line in pinned.stdout.splitlines() if not line.strip().startswith("#")]
    return scene.form, lines if pinned.returncode == 0 else None


def try_file(scene, name, folder, whygpu):
    """What `check -r` says, what `check` says, and whether the judge passes. The last two are None if uv refuses."""
    file, pinned = resolve(scene, folder)
    environments.RECIPES[name] = environments.venv(PYTHON, "--no-deps", *(pinned or ["pip"]))
    machine = Machine(environments.CACHE / "scenes" / f"{name}--", name).open(scene.steps)
    case = Case(PackageScene(name, scene.judge), machine, whygpu)
    line = "- <pipe" if file == "pipe" else file
    command = f"cd /test/project && /test/whygpu check --json -r {line}"
    foreseen = json.loads(case.run("sh", "-c", command, mounts=["--ro-bind", folder, "/test/project"]).stdout)
    return (foreseen, case.check(), case.judge()) if pinned else (foreseen, None, None)


def cause_of(report):
    return (first_alarm(report) or {}).get("cause")


def disagreements(scene, foreseen, installed, works):
    if cause_of(foreseen) != scene.cause or (scene.cause is None and foreseen["verdict"] != "ok"):
        yield f"`check -r` says: {foreseen['summary']}"
    if installed is None:
        if "fail to install" not in foreseen["summary"]:
            yield "uv refuses the file"
        return
    if works != (scene.cause is None):
        yield f"the judge {'passes' if works else 'fails'}"
    if (installed["verdict"], cause_of(installed)) != (foreseen["verdict"], cause_of(foreseen)):
        yield f"`check` says {cause_of(installed)}: {installed['summary']}"
    versions = {
        one["name"]: one["version"] for one in installed["facts"]["frameworks"] + installed["facts"]["packages"]
    }
    for one in foreseen["facts"]["frameworks"] + foreseen["facts"]["packages"]:
        if one["version"] != versions.get(one["name"], "").split("+")[0]:
            yield f"uv takes {one['name']} {versions.get(one['name'])}, not {one['version']}"


def try_mended(scene, folder, foreseen, whygpu):
    """What became of the first fix, and what is wrong with it."""
    fix = first_alarm(foreseen)["fixes"][0]
    if any("download.pytorch.org" in line for line in fix["lines"]):
        return "needs PyTorch's index", []
    if "edits" not in fix:
        return "is for the source file", []
    apply_edits(fix["edits"], folder)
    foreseen, _, works = try_file(scene, f"file-{scene.name}-mended", folder, whygpu)
    passes = works and foreseen["verdict"] != "problem"
    return ("works", []) if passes else ("fails", [f"after its fix: {foreseen['summary']}"])


def play(scene, whygpu):
    folder = environments.CACHE / "files" / scene.name
    write_source(scene, folder)
    foreseen, installed, works = try_file(scene, f"file-{scene.name}", folder, whygpu)
    problems = list(disagreements(scene, foreseen, installed, works))
    mended, more = try_mended(scene, folder, foreseen, whygpu) if first_alarm(foreseen) else ("", [])
    judged = "uv refuses" if installed is None else "works" if works else "fails"
    said = [cause_of(report) or report["verdict"] if report else "" for report in (foreseen, installed)]
    row = [scene.name, scene.form, judged, *said, mended]
    print(
        "\n    ".join([f"{'DISAGREE' if problems + more else 'ok':8} {' | '.join(row)}", *problems, *more]), flush=True
    )
    return [*row, "**no**" if problems + more else "yes"]


def main():
    arguments = parse_arguments(SCENES)
    for name in ("libcuda", "libnvidia-ml"):
        stand_in(name)
    rows = [play(scene, arguments.whygpu) for scene in arguments.scenes]
    agreed = sum(row[-1] == "yes" for row in rows)
    print(f"whygpu agrees in {agreed} of {len(rows)}")
    if arguments.table:
        heads = ["Scene", "File", "Judge", "`check -r`", "`check`", "Its fix", "Agree"]
        replace_after(TABLE_START, arguments.table, markdown(heads, rows))
    return int(agreed < len(rows))


if __name__ == "__main__":
    sys.exit(main())
