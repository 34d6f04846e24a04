"""Each trial yields rows of the table. It raises NotRun where this machine cannot show what it is about."""

import csv
import random
import re
import shutil
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from planted import REPAIRABLE
from session import FAILED, NOT_RUN, NotRun, Row

MOST_TIMES_CUINIT = 1.25
SPELLINGS = [
    "0",
    "0,1",
    "0,-1",
    "0,",
    "0gpu",
    " 0",
    "0 ",
    "",
    " ",
    "-1",
    "1",
    "1,0",
    "-1,0",
    "0,0",
    '"0"',
    "all",
    "none",
]
SPELLINGS += ["NoDevFiles", "GPU-ffffffff"]


def counted(count, noun):
    return f"{count} {noun}{'' if count == 1 else 's'}"


def first_alarm(report):
    alarms = (finding for finding in report["findings"] if finding["severity"] != "note")
    return next(alarms, None)


def agrees(judgement, report, status, causes):
    """Whether `check` said what the framework did. Without `causes`, any will do."""
    alarm = first_alarm(report)
    is_error = alarm is not None and alarm["severity"] == "error"
    if (report["verdict"], status) != (("problem", 1) if is_error else ("ok", 0)):
        return False
    if judgement.works:
        return not is_error
    return bool(alarm) and (is_error or judgement.only_a_feature) and (not causes or alarm["cause"] in causes)


def hold_check_to_frameworks(session, name, python, variables, causes=()):
    """The rows, and the frameworks that work."""

    def try_one(framework):
        try:
            judgement = session.judge(framework, python, variables)
            checked = session.whygpu("check", framework, "--python", python, "--json", variables=variables)
        except NotRun as why:
            return Row(name, framework, str(why), "", NOT_RUN), False
        report = checked.json()
        alarm = first_alarm(report)
        said = f"{alarm['severity']} `{alarm['cause']}`" if alarm else report["verdict"]
        result = session.result(agrees(judgement, report, checked.status, causes), needs_a_gpu=judgement.works)
        return Row(name, framework, str(judgement), said, result), judgement.works

    if not session.frameworks:
        raise NotRun("no framework works here")
    at_once = 1 if any(gpu["exclusive"] for gpu in session.gpus) else len(session.frameworks)
    with ThreadPoolExecutor(at_once) as pool:
        try:
            tried = list(pool.map(try_one, session.frameworks))
        except KeyboardInterrupt:
            session.stop()
            raise
    return [row for row, _ in tried], [row.subject for row, works in tried if works]


def keep_those_that_work(session, name, python, variables):
    rows, session.frameworks = hold_check_to_frameworks(session, name, python, variables)
    yield from rows
    for row in rows:
        if row.subject not in session.frameworks:
            yield Row("its further trials", row.subject, "it does not work to begin with", "", NOT_RUN)


def as_installed(session, name):
    yield from keep_those_that_work(session, name, sys.executable, {})


def in_a_copy(session, name):
    """A build that needs files outside its site-packages, as conda's does, may not work there."""
    yield from keep_those_that_work(session, name, session.copy.python, session.plant())


def with_fault(fault):
    def trial(session, name):
        yield from hold_check_to_frameworks(session, name, session.copy.python, session.plant(fault), fault.causes)[0]

    return trial


def differences_from_smi(listing, report):
    """The names of the fields that differ."""

    def bus(text):
        return [int(field, 16) for field in re.split("[:.]", text or "0")]

    theirs = sorted(csv.reader(listing.splitlines(), skipinitialspace=True), key=lambda row: bus(row[0]))
    ours = sorted(report["gpus"] or [], key=lambda gpu: bus(gpu["bus_id"]))
    if len(theirs) != len(ours):
        return ["count"]
    same = []
    for (bus_id, name, uuid, capability, mebibytes, driver), gpu in zip(theirs, ours, strict=True):
        same += [("bus", bus(bus_id) == bus(gpu["bus_id"])), ("name", name == gpu["name"])]
        same += [("driver", driver == report["driver"]["version"])]
        # Only the driver tells these, and it tells nothing of a hidden card.
        if gpu["memory_bytes"] is not None:
            same += [("UUID", uuid == gpu["uuid"]), ("capability", capability == gpu["compute_capability"])]
            # nvidia-smi also counts what the driver keeps for itself, and has no figure for shared memory.
            same += [
                ("memory", not mebibytes.isdigit() or 0.85 < (gpu["memory_bytes"] >> 20) / int(mebibytes) <= 1.001)
            ]
    return sorted({field for field, is_same in same if not is_same})


def devices(session, name):
    if not shutil.which("nvidia-smi"):
        raise NotRun("there is no nvidia-smi")
    fields = "pci.bus_id,name,uuid,compute_cap,memory.total,driver_version"
    listed = session.start("nvidia-smi", f"--query-gpu={fields}", "--format=csv,noheader,nounits")
    if listed.status != 0:
        raise NotRun(f"nvidia-smi exits with {listed.status}")
    report = session.whygpu("devices", "--json").json()
    differing = differences_from_smi(listed.output, report)
    if len(report["visible_gpus"] or []) != len(session.gpus):
        differing.append("visible count")
    seen = counted(len(listed.output.splitlines()), "GPU")
    said = f"differs in {', '.join(differing)}" if differing else "the same"
    yield Row(name, "nvidia-smi", seen, said, session.result(not differing, needs_a_gpu=True))


def spellings(session, name):
    """What whygpu foresees without the driver, against what the driver does."""
    wrong = []
    for value in SPELLINGS:
        variables = {"CUDA_VISIBLE_DEVICES": value}
        foreseen = session.whygpu("devices", "--no-probe", "--json", variables=variables).json()["visible_gpus"]
        if foreseen is None:
            raise NotRun("without the driver, whygpu cannot count the GPUs here")
        if len(foreseen) != len(session.ask_driver(variables)["gpus"]):
            wrong.append(f"`{value!r}`")
    said = f"wrong for {' '.join(wrong)}" if wrong else "foresees each count"
    yield Row(name, "the driver", counted(len(SPELLINGS), "value"), said, session.result(not wrong, needs_a_gpu=True))


def speed(session, name):
    commands = [[session.program("bare_cuinit")], [session.program("whygpu"), "check", "--python", sys.executable]]
    rounds, began = [], time.monotonic()
    while len(rounds) < 4 or (len(rounds) < 16 and time.monotonic() - began < 15):
        rounds.append([session.start(*command) for command in commands])
    if any(bare.status != 0 or check.status not in (0, 1) for bare, check in rounds):
        raise NotRun("one of the two did not run")
    bare, check = (statistics.median(one.seconds for one in runs) for runs in zip(*rounds[1:], strict=True))
    said = f"{check * 1000:.0f} ms, {check / bare:.2f} times (aim: {MOST_TIMES_CUINIT})"
    result = session.result(check / bare <= MOST_TIMES_CUINIT) if session.computes else NOT_RUN
    yield Row(name, "a bare cuInit", f"{bare * 1000:.0f} ms", said, result)


def verify(session, name):
    if not session.frameworks:
        raise NotRun("no framework works here")
    arguments = ["check", *session.frameworks, "--verify", "--python", session.copy.python, "--json"]
    proofs = session.whygpu(*arguments, variables=session.plant()).json()["verification"]
    for framework in session.frameworks:
        (proof,) = (proof for proof in proofs if proof["framework"] == framework)
        result = session.result(proof["verified"] == session.computes, needs_a_gpu=True)
        yield Row(name, framework, "computes" if session.computes else "loads", f"reaches {proof['reached']}", result)


def repair(session, name):
    framework = next((one for one in session.frameworks if one in ("pytorch", "jax")), None)
    if framework is None:
        raise NotRun("neither PyTorch nor JAX works here")
    python, variables = session.copy.python, session.plant(REPAIRABLE)
    broken, before = session.judge(framework, python, variables), session.copy.state()
    if broken.works:
        raise NotRun("the fault breaks nothing here")

    report = session.scratch / "report.json"
    lent = session.judge(framework, python, variables, [session.program("whygpu"), "run", "--report", report, "--"])
    opened = '"opened_gpu": true' in report.read_text()
    holds = lent.works and opened == session.computes
    said = f"sees the GPU {'opened' if opened else 'unused'}"
    yield Row(
        "`run` with that fault", framework, f"{broken}, then {lent}", said, session.result(holds, needs_a_gpu=True)
    )

    arguments = ["--python", python, "--yes", "--json"]
    fixed = session.whygpu(
        "fix", framework, *arguments, *([] if session.computes else ["--no-verify"]), variables=variables
    )
    mended, outcome = session.judge(framework, python, variables), fixed.json()["outcome"]
    proved = [proof["verified"] for proof in fixed.json().get("verification") or []] == [True]
    holds = mended.works and (outcome, fixed.status, proved) == ("repaired", 0, session.computes)
    said = outcome + (", and proved" if proved else "")
    yield Row(name, framework, f"{broken}, then {mended}", said, session.result(holds, needs_a_gpu=True))

    undone = session.whygpu("undo", *arguments, variables=variables)
    restored, outcome = session.copy.state() == before, undone.json()["outcome"]
    result = session.result(restored and (outcome, undone.status) == ("undone", 0))
    yield Row("`undo`", framework, "every file is as before" if restored else "files differ", outcome, result)


def library(session, name):
    listed = session.start(session.program("examples/device_query"), variables=session.plant())
    lines = re.findall(r"^GPU \d+: .*? MiB\)", listed.output, re.MULTILINE)
    expected = [
        f"GPU {ordinal}: {gpu['name']} (compute capability {gpu['capability']}, {gpu['mebibytes']} MiB)"
        for ordinal, gpu in enumerate(session.gpus)
    ]
    holds = listed.status == 0 and lines == expected
    said = "the same" if holds else f"{counted(len(lines), 'GPU')}, not the same"
    yield Row(name, "the driver", counted(len(expected), "GPU"), said, session.result(holds, needs_a_gpu=True))


def wals(session, name):
    chance, ratings, variables = random.Random(1), session.scratch / "ratings", session.plant()
    users, items = ([chance.uniform(1, 2.2) for _ in range(count)] for count in (300, 200))
    pairs = [(user, item) for user in range(len(users)) for item in range(len(items)) if chance.random() < 0.3]
    ratings.write_text("".join(f"{u}\t{i}\t{users[u] * items[i] + chance.gauss(0, 0.2):.2f}\n" for u, i in pairs))

    def train(*arguments, **more):
        output = session.start(session.program("examples/wals"), ratings, *arguments, variables=variables | more).output
        return re.findall("^device: ([CG]PU)", output, re.MULTILINE), [*map(float, re.findall("RMSE = (.+)", output))]

    _, expected = train("--device", "cpu")
    seen = f"test RMSE {expected[1]} on the CPU"
    for subject, (used, errors) in [("GPU", train("--device", "gpu")), ("CPU", train(CUDA_VISIBLE_DEVICES=""))]:
        holds = used == [subject] and len(errors) == 2
        holds = holds and all(abs(ours - theirs) <= 0.001 for ours, theirs in zip(errors, expected, strict=True))
        said = f"{errors[1]} on the {used[-1]}" if errors else f"{'chooses' if used else 'finds no'} GPU, no result"
        if subject == "CPU":
            yield Row(name, "GPU hidden", seen, said, session.result(holds))
        else:
            yield Row(
                name, "GPU", seen, said, session.result(holds) if session.computes else NOT_RUN if used else FAILED
            )
