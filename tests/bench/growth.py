"""Runs every command at a usual size, and at ten times the steps, neurons, states and rules, one at a time."""

import shlex
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from random_inputs import random_layers, save_log, wandering

sys.path.append(str(Path(__file__).resolve().parents[1]))
from support.networks import save_network  # noqa: E402

EPISODE_STEPS = 100
AXES = ["steps", "neurons", "states", "rules"]
#: A command that takes less than this is mostly starting up.
LEAST_SECONDS = 0.05


@dataclass(frozen=True)
class Size:
    steps: int = 20_000
    neurons: int = 16
    states: int = 17
    rules: int = 8

    @property
    def trees(self) -> str:
        """Options that give each neuron about so many rules."""
        return f"--max-depth {self.rules.bit_length() + 1} --min-leaf {0.7 / self.rules} --ccp-alpha 0"


@dataclass(frozen=True)
class Job:
    command: str
    #: The axes that it has. Where it is about pairs of neurons or rules, their letter is a capital.
    axes: str = "tnsr"

    def allowed(self, axis: str) -> int | None:
        letter = "t" if axis == "steps" else axis[0]
        return 10 if letter in self.axes else 100 if letter.upper() in self.axes else None


LOG = "--trace log.csv --state 's?*_'"
COLUMNS = "--state 's?*_' --neurons 'z*'"
#: In order, since some read what earlier ones wrote.
JOBS = {
    "record": Job(f"record policy.onnx {LOG} -o trace.csv", "tns"),
    "inspect": Job("inspect trace.csv", "tns"),
    "init": Job(f"init --policy policy.onnx {LOG} --ci none", "tns"),
    "extract": Job(f"extract trace.csv {COLUMNS} {{trees}} --ranges -o trees.lp"),
    "extract --episodes": Job(f"extract trace.csv {COLUMNS} {{trees}} --ranges --episodes 50 -o sampled.lp"),
    "extract --coverage": Job(f"extract trace.csv {COLUMNS} --coverage 0.9 --shape slabs -o slabs.lp", "tns"),
    "sweep": Job(f"sweep trace.csv {COLUMNS} {{trees}} --refits 0 --alphas 0.001 --leaves 0.1", "tNsR"),
    "check": Job("check trees.lp --trace trace.csv", "tNsR"),
    "check, calibrated": Job("check slabs.lp --trace trace.csv", "tNs"),
    "metrics": Job("metrics trees.lp --trace trace.csv", "tNsR"),
    "report": Job("report trees.lp --trace trace.csv -o report.html", "tNsR"),
    "monitor": Job("monitor slabs.lp --trace trace.csv --policy policy.onnx", "tns"),
    "explain": Job("explain trees.lp --trace trace.csv", "tNsR"),
    "explain --resolve": Job("explain trees.lp --trace trace.csv --resolve --where 'step < 5'", "tNsR"),
    "query": Job("query trees.lp 'z0[0] and not z1[1]' --trace trace.csv"),
    "reduce": Job("reduce trees.lp --digits 4", "NsR"),
    "convert": Job("convert trees.lp -o trees.lpb", "nsr"),
    "diff, programs": Job("diff trees.lp sampled.lp", "NsR"),
    "diff, policies": Job(f"diff policy.onnx changed.onnx {LOG}", "tns"),
    "verify": Job("verify near.lp --policy policy.onnx --trace trace.csv", "tns"),
    "certify": Job("certify trees.lp --policy policy.onnx --box={box} --gap 1", "NsR"),
    "ablate": Job(f"ablate policy.onnx {LOG}", "tNs"),
    "run": Job(f"run policy.onnx {LOG} {{trees}} -o results", "tNsR"),
    "repair": Job(f"repair policy.onnx {LOG} --require broken.lp --rounds 1 -o repaired.onnx", "tns"),
    "distill": Job(f"distill policy.onnx {LOG} --leaves {{rules}} -o rules.lp", "tnSr"),
    "export": Job("export rules.lp -o rules.onnx", "sr"),
    "train": Job("train --env pendulum --arch fc --steps {steps} --hidden {neurons} -o fc.policy", "tn"),
    "study": Job("study --env pendulum --archs fc --seeds 1 --steps {steps} --hidden {neurons} -o study", "tN"),
}


def make_inputs(size: Size, folder: Path) -> None:
    """A random tanh policy, and states that wander as a robot's do."""
    random = np.random.default_rng(0)
    layers = random_layers(random, [size.states, 32, size.neurons, 2], "Tanh")
    save_network(folder / "policy.onnx", layers)
    save_network(folder / "changed.onnx", [(weights * 1.01, *rest) for weights, *rest in layers])
    names = save_log(folder / "log.csv", wandering(random, size.steps, EPISODE_STEPS, size.states))
    box = "format 2\n" + "".join(f"state {name} in [-0.001, 0.001]\n" for name in names)
    (folder / "near.lp").write_text(box + "require bounded: -10 <= a0 <= 10\n")
    (folder / "broken.lp").write_text(box + "require large: a0 >= 1.5\n")


def measure(program: Path, size: Size, folder: Path, job: Job) -> tuple[float, float]:
    """The processor's seconds, which other work on the machine disturbs least, and the peak megabytes."""
    box = ",".join(f"s{i}_=-0.001:0.001" for i in range(size.states))
    words = shlex.split(job.command.format(trees=size.trees, box=box, **vars(size)))
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%U %S %M", str(program), *words, "--threads", "1", "--config", "none"],
        cwd=folder,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )
    if done.returncode not in (0, 1):
        sys.exit(f"lpcheck {shlex.join(words)} in {folder} gave exit code {done.returncode}:\n{done.stderr}")
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return user + system, kilobytes * 1024 / 1e6


def run(program: Path, work: Path) -> list[str]:
    """Prints a table, and gives the jobs whose time or memory grew by over half as much again as they may."""
    sizes = {"usual": Size()} | {axis: replace(Size(), **{axis: 10 * getattr(Size(), axis)}) for axis in AXES}
    for name, size in sizes.items():
        subprocess.run(["rm", "-rf", work / name], check=True)
        (work / name).mkdir(parents=True)
        make_inputs(size, work / name)
    print(f"  {'':20}" + "".join(f"{name if name == 'usual' else '10× ' + name:>20}" for name in sizes))
    too_steep = []
    for title, job in JOBS.items():
        costs = {}
        for name, size in sizes.items():
            if name == "usual" or job.allowed(name) or title == "record":
                costs[name] = measure(program, size, work / name, job)
        seconds, megabytes = costs["usual"]
        for axis in costs.keys() & set(AXES):
            growth = max(costs[axis][0] / max(seconds, LEAST_SECONDS), costs[axis][1] / megabytes)
            if growth > 1.5 * (job.allowed(axis) or 1):
                too_steep.append(f"{title}, {growth:.0f} times with ten times the {axis}")
        cells = ["{:.2f} s {:4.0f} MB".format(*costs[name]) if name in costs else "" for name in sizes]
        print(f"  {title:20}" + "".join(f"{cell:>20}" for cell in cells), flush=True)
    return too_steep
