#!/usr/bin/env python3
"""Times lpcheck against scikit-learn and z3py, on two threads each. docs/benchmark.md explains each part."""

import argparse
import itertools
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
WORK = ROOT / "build/bench"
POLICIES = ROOT / "tests/data/policies"
COLUMNS = ["--state", "h_R*,theta*,x_R_dot", "--neurons", "z*", "--ccp-alpha", "0.001"]
BASELINE_PACKAGES = ["python=3.12", "scikit-learn=1.9", "pandas", "z3-solver", "stable-baselines3", "pytorch-cpu"]
BASELINE_PACKAGES += ["onnx", "onnxruntime", "pyarrow", "h5py", "mujoco-python"]


@dataclass
class Timing:
    seconds: float
    megabytes: float
    output: str

    def __add__(self, other):
        return Timing(self.seconds + other.seconds, max(self.megabytes, other.megabytes), other.output)

    def __str__(self):
        return f"{self.seconds:8.3f} s {self.megabytes:6.0f} MB"

    @property
    def result(self):
        return json.loads(self.output)


def timed(command, repeats):
    """The median time and the peak memory of whole processes."""
    seconds, peak = [], 0
    for _ in range(repeats):
        start = time.perf_counter()
        done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, command)], capture_output=True, text=True)
        seconds.append(time.perf_counter() - start)
        if done.returncode > 1 or "Traceback" in done.stderr:
            sys.exit(done.stderr)
        peak = max(peak, int(done.stderr.split()[-1]))
    return Timing(statistics.median(seconds), peak * 1024 / 1e6, done.stdout)


def lpcheck(*arguments, repeats=7):
    return timed([ROOT / "build/bin/lpcheck", *arguments, "--format", "json", "--threads", "2"], repeats)


def baseline(script, *arguments):
    """The command that runs one of our scripts with the newest releases of what lpcheck is compared to."""
    python = Path(os.environ.get("LPCHECK_BASELINE_PYTHON") or WORK / "baselines/bin/python")
    if not python.exists():
        if not shutil.which("micromamba"):
            sys.exit(f"Install micromamba, or set LPCHECK_BASELINE_PYTHON to a Python with {BASELINE_PACKAGES}")
        create = ["micromamba", "create", "-qy", "-p", WORK / "baselines", "-c", "conda-forge"]
        subprocess.run([*create, *BASELINE_PACKAGES], check=True)
    return [python, HERE / script, *arguments]


def made(name, make):
    """A generated input, kept between runs, and read once so that the cache is warm."""
    path = WORK / name
    if not path.exists():
        make(WORK / "partial")
        (WORK / "partial").rename(path)
    subprocess.run(["wc", "-l", path], capture_output=True, check=True)
    return path


def million_rows():
    source = POLICIES / "halfcheetah_train.csv.gz"
    return made(
        "1m.csv",
        lambda path: subprocess.run([sys.executable, HERE / "enlarge.py", source, "1000000", path], check=True),
    )


def show(name, timing):
    print(f"  {name:46}{timing}", flush=True)


def judge(name, value, at_least=None, at_most=None):
    met = value >= at_least if at_most is None else value <= at_most
    target = f"at least {at_least:,}" if at_most is None else f"at most {at_most:,}"
    print(f"  -> {name}: {value:,.2f} (target: {target}){'' if met else '  MISSED'}", flush=True)


def agree(ours, theirs):
    if any(abs(ours[key] - value) > 1e-4 * max(1, abs(value)) for key, value in theirs.items()):
        sys.exit(f"the results differ:\n{ours}\n{theirs}")


def pipeline(repeats):
    """1,000,000 HalfCheetah steps"""
    trace, program = million_rows(), WORK / "1m.lp"
    extract = lpcheck("extract", trace, *COLUMNS, "-o", program)
    check = extract + lpcheck("check", program, "--trace", trace)
    metrics = extract + lpcheck("metrics", program, "--trace", trace)
    reference = baseline("reference.py", "run", trace, *COLUMNS)
    runs = sorted((timed(reference, 1) for _ in range(repeats)), key=lambda run: run.seconds)
    theirs = runs[len(runs) // 2]
    without_metrics = Timing(theirs.seconds - theirs.result["seconds"]["metrics"], theirs.megabytes, "")
    agree(check.result["trace"], theirs.result["trace"])
    agree(metrics.result["metrics"], theirs.result["metrics"])
    show("lpcheck extract + check", check)
    show("scikit-learn + z3py, to the conflict rate", without_metrics)
    judge("times as fast", without_metrics.seconds / check.seconds, at_least=10)
    show("lpcheck extract + metrics", metrics)
    show("scikit-learn + z3py, all measures", theirs)
    judge("times as fast", theirs.seconds / metrics.seconds, at_least=70)
    judge("share of its memory", metrics.megabytes / theirs.megabytes, at_most=0.5)


def streaming(_repeats):
    """check --trace against the cost of reading"""

    def tenfold(path):
        header, body = million_rows().read_bytes().rstrip().split(b"\n", 1)
        with open(path, "wb") as file:
            file.write(header)
            for copy in range(1, 11):  # the prefix keeps the copies' episodes apart
                file.write((b"\n" + body).replace(b"\n", b"\n%d." % copy))

    program = POLICIES / "halfcheetah.lp"
    lines = timed(["wc", "-l", million_rows()], 7)
    small = lpcheck("check", program, "--trace", million_rows())
    large = lpcheck("check", program, "--trace", made("10m.csv", tenfold), repeats=3)
    show("wc -l, 1,000,000 steps", lines)
    show("lpcheck check, 1,000,000 steps", small)
    judge("times as long", small.seconds / lines.seconds, at_most=2.5)
    show("lpcheck check, 10,000,000 steps", large)
    judge("times as long as 1,000,000", large.seconds / small.seconds, at_most=12)
    judge("megabytes", large.megabytes, at_most=150)


def formats(_repeats):
    """check of 1,000,000 steps in other formats, against that of the CSV"""
    program, csv = POLICIES / "halfcheetah.lp", million_rows()
    os.environ["LPCHECK_PYTHON"] = str(baseline("")[0])
    plain = lpcheck("check", program, "--trace", csv)
    show("CSV", plain)
    for ending, most in [("parquet", 1.5), ("h5", 1.5), ("csv.gz", 2)]:
        log = made(f"1m.{ending}", lambda path: subprocess.run(baseline("convert.py", csv, path, ending), check=True))
        ours = lpcheck("check", program, "--trace", log, repeats=5)
        if ours.result["trace"]["conflicting_steps"] != plain.result["trace"]["conflicting_steps"]:
            sys.exit("the results differ")
        show(ending, ours)
        judge("times as long", ours.seconds / plain.seconds, at_most=most)


def cameras(_repeats):
    """two Atari-style networks on 500 frames, against ONNX Runtime's inference alone"""
    theirs = timed(baseline("camera_baseline.py", WORK), 1).result
    log = ["--trace", WORK / "frames.npz", "--state", "obs*", "--time-axis", 0]
    ours = lpcheck("diff", WORK / "camera0.onnx", WORK / "camera1.onnx", *log, repeats=3)
    agree({"gap": ours.result["recorded_gap"]}, {"gap": theirs["gap"]})
    show("lpcheck diff, the whole process", ours)
    show("ONNX Runtime, in its best batches", f"{theirs['seconds']:8.3f} s")
    judge("times as long", ours.seconds / theirs["seconds"], at_most=2)


WIDE_TREES = ["--state", "s*", "--neurons", "z*", "--shape", "trees"]


def wide_layer():
    def layer(path):
        random = np.random.default_rng(0)
        states = random.normal(size=(100_000, 48))
        weights = random.normal(size=(48, 256)) * random.uniform(size=(48, 256)) ** 4 / 2
        names = [f"s{i}" for i in range(48)] + [f"z{i}" for i in range(256)]
        pd.DataFrame(np.c_[states, np.tanh(states @ weights)].astype(np.float32), columns=names).to_csv(
            path, index=False
        )

    return made("wide.csv", layer)


def wide(_repeats):
    """256 neurons, 48 states, 100,000 steps"""
    trace, program = wide_layer(), WORK / "wide.lp"
    extract = lpcheck("extract", trace, *WIDE_TREES, "-o", program, repeats=3)
    ours = extract + lpcheck("check", program, "--trace", trace, repeats=3)
    show("lpcheck extract + check", ours)
    theirs = timed(baseline("trees_baseline.py", trace), 1).result
    if theirs["rules"] != [len(neuron["rules"]) for neuron in extract.result["neurons"]]:
        sys.exit("the trees differ")
    show("scikit-learn, the trees alone (one run)", f"{theirs['seconds']:8.3f} s")
    judge("times as fast", theirs["seconds"] / ours.seconds, at_least=200)


def resolving(_repeats):
    """explain --resolve on 1,000 steps of that layer"""
    steps, program, start = 1000, WORK / "wide.lp", WORK / "wide_start.csv"
    lpcheck("extract", wide_layer(), *WIDE_TREES, "-o", program, repeats=1)
    with open(wide_layer()) as whole:
        start.write_text("".join(itertools.islice(whole, steps + 1)))
    ours = lpcheck("explain", program, "--trace", start, "--resolve", repeats=3)
    proved = [json.loads(line)["proved_best"] for line in ours.output.splitlines()]
    show(f"lpcheck explain, {proved.count(True)} of {len(proved)} proved best", ours)
    judge("milliseconds a step, with the start-up", 1000 * ours.seconds / steps, at_most=10)


def recording(data):
    """record of a quadruped, against ONNX Runtime"""
    policy, log = data / "playground_go1.onnx", data / "go1/train.npz"
    states = ",".join(np.load(log)["state_names"])
    ours = lpcheck("record", policy, "--trace", log, "--state", states, "-o", WORK / "go1.csv")
    command = baseline("runtime_baseline.py", policy, log, ours.result["layer"], WORK / "go1_runtime.csv")
    theirs = timed(command, 1).result
    tables = [pd.read_csv(WORK / name).filter(regex=r"^[za]\d+$") for name in ("go1.csv", "go1_runtime.csv")]
    if not np.allclose(*tables, atol=1e-4):
        sys.exit("the recordings differ")
    show("lpcheck record, the whole process", ours)
    for name, seconds in theirs.items():
        show(f"ONNX Runtime, {name}", f"{seconds:8.3f} s")
    judge("times as fast as the whole job", theirs["the whole job"] / ours.seconds, at_least=1)


def questions(repeats):
    """the largest published table, and live explanations"""
    table = ROOT / "examples/published/halfcheetah_fc.lp"
    theirs = timed(baseline("reference.py", "check", table), max(repeats, 3))
    show("z3py check", theirs)
    for name, ours in [
        ("check", lpcheck("check", table)),
        ("query", lpcheck("query", table, "n0[2] and not n1[3] and n2[1]")),
    ]:
        show(f"lpcheck {name}", ours)
        judge("times as fast", theirs.seconds / ours.seconds, at_least=10)
    for options in ["--format csv", "--format jsonl --resolve"]:
        pipe = f'cat "$1" | "$2" explain "$3" --trace - {options} | wc -l'
        ours = timed(
            ["sh", "-c", pipe, "sh", million_rows(), ROOT / "build/bin/lpcheck", POLICIES / "halfcheetah.lp"], 3
        )
        show(f"lpcheck explain {options}", ours)
        judge("lines a second", int(ours.output) / ours.seconds, at_least=100_000)


def training(_repeats):
    """PPO on the pendulum, FC policy"""
    train = ["train", "--env", "pendulum", "--arch", "fc", "--steps", 320_000, "-o", WORK / "fc.policy"]
    ours = 320_000 / lpcheck(*train, repeats=3).seconds
    show("lpcheck train, the whole process", f"{ours:8,.0f} steps/s")
    theirs = max(float(timed(baseline("sb3_baseline.py", 48_000, threads), 1).output) for threads in (1, 2))
    show("Stable-Baselines3, learning alone", f"{theirs:8,.0f} steps/s")
    judge("times as fast", ours / theirs, at_least=25)


def certify(_repeats):
    """proved brackets, and verdicts on ReLU networks against an exact encoding"""
    pendulum = ["--observation", "cos(theta),sin(theta),theta_dot", "--box", "theta=-3.1416:3.1416,theta_dot=-8:8"]
    # Rounding alone leaves a wider gap than this one's.
    pendulum += ["--arithmetic", "real"]
    cartpole = ["--box", "x=-2.4:2.4,x_dot=-2:2,theta=-0.21:0.21,theta_dot=-2:2"]
    for task, policy, options, gap, seconds in [
        ("pendulum", ROOT / "examples/pendulum/policy.onnx", pendulum, 1e-8, 5),
        ("cartpole", POLICIES / "cartpole.onnx", cartpole, 0.001, 30),
    ]:
        ours = lpcheck("certify", POLICIES / f"{task}.lp", "--policy", policy, *options, "--gap", gap, repeats=3)
        show("{}: [{lower:.9f}, {upper:.9f}], {cells:,} boxes".format(task, **ours.result["conflict_volume"]), ours)
        judge(f"seconds to a gap of {gap}", ours.seconds, at_most=seconds)

    sys.path.append(str(ROOT / "tests"))
    from support import networks

    for widths in ([2, 6, 4, 1], [3, 12, 6, 1]):
        random = np.random.default_rng(0)
        layers = networks.random_relu_layers(random, widths)
        text, cuts = networks.threshold_program(layers, random)
        (WORK / "relu.lp").write_text(text)
        policy = networks.save_network(WORK / "relu.onnx", layers)
        ours = lpcheck("certify", WORK / "relu.lp", "--policy", policy, "--gap", 1, repeats=3)
        pairs, start = ours.result["pairs"], time.perf_counter()
        if networks.exact_pair_verdicts(layers, cuts, pairs) != [pair["verdict"] for pair in pairs]:
            sys.exit("the verdicts differ")
        show(f"lpcheck certify, ReLU {widths}, {len(pairs)} pairs", ours)
        show("z3py, the pairs alone (one run)", f"{time.perf_counter() - start:8.3f} s")


def interrupting(_repeats):
    """Ctrl-C in a question that Z3 does not answer in hours"""
    sys.path.append(str(ROOT / "tests"))
    from support import hard

    program = WORK / "hard.lp"
    program.write_text(hard.PROGRAM)
    script = "import lpcheck, sys; lpcheck.query(lpcheck.load(sys.argv[1]), sys.argv[2])"
    commands = {"the command": [ROOT / "build/bin/lpcheck", "query"], "Python": [sys.executable, "-c", script]}
    if not list(ROOT.glob("build/python/lpcheck/_core*.so")):
        print("  -> NOT RUN in Python: ./dev test builds the package")
        del commands["Python"]
    for name, command in commands.items():
        waits = []
        for delay in (1, 2, 3, 5, 8):
            with subprocess.Popen(
                [*command, program, hard.CROWDED],
                env=os.environ | {"PYTHONPATH": str(ROOT / "build/python")},
                stderr=subprocess.DEVNULL,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            ) as process:
                time.sleep(delay)
                start = time.perf_counter()
                process.send_signal(signal.SIGINT)
                if process.wait() != -signal.SIGINT:
                    sys.exit(f"{name} ended with {process.returncode}, and not by the signal")
                waits.append(time.perf_counter() - start)
        judge(f"{name}, most milliseconds until the process has ended", 1000 * max(waits), at_most=1000)


def growth(_repeats):
    """every command at its usual size, and at ten times each part of that"""
    from growth import run

    too_steep = run(ROOT / "build/bin/lpcheck", WORK / "growth")
    print(*(f"  {line}\n" for line in too_steep), sep="", end="")
    judge("jobs that grow faster than they need", len(too_steep), at_most=0)


def commands(_repeats):
    """every command through the command line, Python and C++, beside what a user could run instead"""
    from commands import run

    if not list(ROOT.glob("build/python/lpcheck/_core*.so")):
        sys.exit("./dev test builds the Python package, which this part needs")
    ratios = run(WORK / "commands", baseline, seed=int(time.time()))
    worst = min(ratios, key=ratios.get)
    judge(f"times as fast as its peer, at worst ({worst})", ratios[worst], at_least=2)


def zoo(_repeats):
    """monitor on seeded faults, harmless changes and clean runs: how many each detector fails"""
    from zoo import DETECTORS, counts, measure

    runs = measure(ROOT / "build/bin/lpcheck", WORK / "zoo")
    for grouping in (["effect", "task"], "effect"):
        print(counts(runs, grouping, [*DETECTORS, "harm undecided"]), end="\n\n")
    print(counts(runs, "kind", [*DETECTORS, "named", "misnamed"]))
    failed = runs.groupby("effect")[DETECTORS].mean()
    for detector, caught, flagged in [("change", 0.94, 0.19), ("harm", 0.976, 0.073)]:
        judge(f"{detector}, share of harmful faults caught", failed[detector].harmful, at_least=caught)
        judge(f"{detector}, share of harmless changes flagged", failed[detector].harmless, at_most=flagged)
    judge("share of clean runs that alarm", runs[runs.effect == "clean"].change.mean(), at_most=0.05)
    judge("share of biased sensors named", runs[runs.kind == "biased sensor"].named.mean(), at_least=0.95)


def walking(data):
    """monitor on a quadruped that walks for an hour, and on faults that begin half way"""
    from long_run import measure

    folder = WORK / "walking"
    if not (folder / "light9.npz").exists():
        folder.mkdir(exist_ok=True)
        subprocess.run(baseline("walking.py", data, folder), check=True)
    measure(ROOT / "build/bin/lpcheck", data, folder, judge)


def gate(_repeats):
    """run against an accepted policy: altered copies and fresh training runs, with a simulator and without"""
    from gate import TASKS, measure

    runs = measure(ROOT / "build/bin/lpcheck", WORK / "gate", list(TASKS), seeds=11)
    print(runs.groupby(["task", "kind", "effect"], observed=True).simulator.value_counts().unstack(fill_value=0))
    harmful = runs[(runs.kind == "copy") & (runs.effect == "harmful")]
    as_good = runs[(runs.kind == "seed") & (runs.effect == "harmless")]
    judge("share of harmful copies that do not pass", (harmful.simulator != "pass").mean(), at_least=0.95)
    judge("share of fresh seeds, as good, that pass", (as_good.simulator == "pass").mean(), at_least=0.9)
    judge("harmful copies that pass without a simulator", (harmful["log alone"] == "pass").sum(), at_most=0)


def loops(_repeats):
    """verify on closed loops of our own policies"""
    import closed_loop

    closed_loop.run_own(WORK, lpcheck, judge)


def robots(data):
    """verify and diff on a simulated quadruped"""
    from robots import measure

    def peer(*arguments):
        return float(timed(baseline("robot_baseline.py", *arguments), 1).output)

    measure(ROOT / "build/bin/lpcheck", data, WORK, peer, judge)


OF_GO1 = {part.__name__: part for part in (recording, robots, walking)}


def public(name, data, most_seconds):
    import closed_loop
    import competition

    print(f"\n{name}: {OF_GO1[name].__doc__ if name in OF_GO1 else 'verify on public benchmarks'}", flush=True)
    if data is None:
        print("  -> NOT RUN: give their folder with --data")
    elif name in OF_GO1:
        OF_GO1[name](data)
    elif name == "arch":
        closed_loop.run_arch(data, lpcheck, judge)
    elif name == "volume":
        competition.run_volumes(data, WORK, judge, most_seconds)
    else:
        competition.run_suite(data, name, WORK, judge, most_seconds)


SUITES = ["acasxu", "rl_benchmarks", "reach_prob_density", "lsnc", "tllverifybench", "nn4sys", "safenlp", "sat_relu"]
PUBLIC_PARTS = [*SUITES, "volume", "arch", *OF_GO1]
PARTS = {
    part.__name__: part
    for part in (pipeline, streaming, questions, certify, training, wide, resolving, interrupting, growth)
    + (formats, cameras, commands, zoo, gate, loops)
}


def main():
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    names = [*PARTS, *PUBLIC_PARTS]
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(names)} (default: all)")
    parser.add_argument("--data", type=Path, help=f"the folder of the public benchmarks, for {', '.join(PUBLIC_PARTS)}")
    parser.add_argument("--timeout", type=float, default=600, help="at most this for each of their instances")
    parser.add_argument("--repeats", type=int, default=3, help="runs of the slow baseline (default 3)")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(names):
        parser.error(f"no part named {unknown.pop()}")
    WORK.mkdir(parents=True, exist_ok=True)
    for name in arguments.parts or names:
        if name in PUBLIC_PARTS:
            public(name, arguments.data, arguments.timeout)
            continue
        print(f"\n{name}: {PARTS[name].__doc__}", flush=True)
        PARTS[name](arguments.repeats)


if __name__ == "__main__":
    main()
