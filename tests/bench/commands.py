"""Times every command through the command line, Python and C++, on a small policy and a large one, beside a peer."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from random_inputs import random_layers, save_log, wandering

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
sys.path.append(str(ROOT / "tests"))
from support.networks import save_network  # noqa: E402

EPISODE_STEPS = 200


@dataclass(frozen=True)
class Size:
    steps: int
    widths: list[int]
    activation: str


#: The shapes of Stable-Baselines3's default policy, and of a quadruped's.
SIZES = {"small": Size(8_000, [4, 64, 64, 1], "Tanh"), "large": Size(60_000, [48, 512, 256, 128, 12], "Elu")}
COLUMNS = "--state=s?*_ --neurons=z*"
#: In order, since some read what earlier ones wrote. `NAME:VALUE` is an argument, which the libraries take by name.
JOBS = {
    "record": "record policy:policy.onnx --trace=log.csv --output=trace.csv",
    "inspect": "inspect file:trace.csv",
    "init": "init --policy=policy.onnx --trace=log.csv --ci=none",
    "accept": "accept policy:policy.onnx --trace=log.csv --accepted=reference",
    "run": "run policy:changed.onnx --trace=log.csv --accepted=reference --output=results",
    "extract": f"extract trace:trace.csv {COLUMNS} --output=rules.lp",
    "extract, trees": f"extract trace:trace.csv {COLUMNS} --shape=trees --ranges --output=trees.lp",
    "check": "check program:rules.lp --trace=trace.csv",
    "check, trees": "check program:trees.lp --trace=trace.csv",
    "query": "query program:trees.lp 'formula:s0_ > 0 and s1_ < s2_' --trace=trace.csv",
    "verify, a log": "verify spec:limits.lp --trace=trace.csv",
    "verify, a box": "verify spec:limits.lp --policy=policy.onnx",
    "repair": "repair policy:policy.onnx --trace=log.csv --require=broken.lp --rounds=1 --output=repaired.onnx",
    "distill": "distill policy:policy.onnx --trace=log.csv --leaves=16 --output=distilled.lp",
    "diff": "diff old:policy.onnx new:changed.onnx --trace=log.csv",
    "monitor": "monitor program:rules.lp --trace=trace.csv",
    "sweep": f"sweep trace:trace.csv {COLUMNS} --refits=0 --alphas=0.003 --leaves=0.1",
    "metrics": "metrics program:trees.lp --trace=trace.csv",
    "report": "report program:rules.lp --trace=trace.csv --output=report.html",
    "certify": "certify program:trees.lp --policy=policy.onnx --box={box} --gap=1 --timeout=2",
    "explain": "explain program:trees.lp --trace=trace.csv",
    "reduce": "reduce program:trees.lp --digits=4",
    "export": "export rules:rules.lp --output=monitor.c",
    "convert": "convert input:rules.lp --output=rules.lpb",
    "ablate": "ablate policy:policy.onnx --trace=log.csv",
    "train": "train --env=pendulum --arch=fc --steps={steps} --output=fc.policy",
    "study": "study --env=pendulum --archs=fc --seeds=1 --steps={steps} --output=study",
}
#: What a second run would reuse, or refuse to replace.
LEFT_BEHIND = ["lpcheck.toml", "accepted", "study"]


def make_inputs(size: Size, folder: Path, seed: int) -> None:
    """A random policy, and states that wander along fewer directions than they have, as a robot's do."""
    random, states = np.random.default_rng(seed), size.widths[0]
    layers = random_layers(random, size.widths, size.activation)
    save_network(folder / "policy.onnx", layers)
    save_network(folder / "changed.onnx", [(weights.astype("f2"), *rest) for weights, *rest in layers])
    causes = wandering(random, size.steps, EPISODE_STEPS, states)
    mixing = random.normal(size=(states, states)) / np.arange(1, states + 1)[:, None]
    names = save_log(folder / "log.csv", causes @ mixing)
    box = "format 2\n" + "".join(f"state {name} in [-0.01, 0.01]\n" for name in names)
    (folder / "limits.lp").write_text(box + "require bounded: -20 <= a0 <= 20\n")
    (folder / "broken.lp").write_text(box + "require large: a0 >= 1.5\n")


def build_client(work: Path) -> Path:
    build = ROOT / "build"
    subprocess.run(["cmake", "--build", build, "--target", "lpcheck_shared"], check=True, stdout=subprocess.DEVNULL)
    flags = ["-std=c++20", "-O1", f"-I{ROOT}/frontends/cpp/include", f"-L{build}", f"-Wl,-rpath,{build}", "-llpcheck"]
    subprocess.run(["c++", HERE / "client.cpp", *flags, "-o", work / "client"], check=True)
    return work / "client"


def seconds(interface: list[str | Path], words: list[str], folder: Path, times_itself: bool) -> float:
    """The least of three runs, or of one that is long. A library's time leaves out its loading."""
    times: list[float] = []
    while len(times) < 3 and sum(times) < 2:
        subprocess.run(["rm", "-rf", *LEFT_BEHIND], cwd=folder, check=True)
        with open(folder / "output", "w+") as output:
            start = time.perf_counter()
            done = subprocess.run(
                [*interface, *words],
                cwd=folder,
                stdout=output,
                stderr=subprocess.PIPE,
                text=True,
                env=os.environ | {"PYTHONPATH": str(ROOT / "build/python")},
            )
            times.append(time.perf_counter() - start)
            if done.returncode not in ((0,) if times_itself else (0, 1, 3)):
                sys.exit(f"{interface[-1]} {shlex.join(words)} in {folder}:\n{done.stderr}")
            if times_itself:
                output.seek(0)
                times[-1] = float(output.read())
    subprocess.run(["rm", "-rf", *LEFT_BEHIND], cwd=folder, check=True)
    return min(times)


def through_each_interface(job: str, client: Path, folder: Path) -> list[float]:
    command, *words = shlex.split(job)
    flags = [word if word.startswith("--") else word.split(":", 1)[1] for word in words]
    named = [word[2:] if word.startswith("--") else word.replace(":", "=", 1) for word in words]
    return [
        seconds([ROOT / "build/bin/lpcheck", command], flags, folder, False),
        seconds([sys.executable, HERE / "client.py", command], named, folder, True),
        seconds([client, command], named, folder, True),
    ]


def run(work: Path, peers: Callable[..., list[str | Path]], seed: int) -> dict[str, float]:
    """Prints a table for each size. Gives how many times as fast as its peer each job is, in the slower library."""
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)
    client, ratios = build_client(work), {}
    for name, size in SIZES.items():
        folder = work / name
        folder.mkdir()
        make_inputs(size, folder, seed)
        box = ",".join(f"s{i}_=-0.01:0.01" for i in range(size.widths[0]))
        ours = {
            title: through_each_interface(job.format(box=box, steps=size.steps), client, folder)
            for title, job in JOBS.items()
        }
        theirs = json.loads(subprocess.run(peers("peers.py"), cwd=folder, check=True, stdout=subprocess.PIPE).stdout)
        print(f"  {name:18}" + "".join(f"{each:>10}" for each in ["command", "Python", "C++", "peer", "ratio"]))
        for title, times in ours.items():
            line = f"  {title:18}" + "".join(f"{each:10.3f}" for each in times)
            if title in theirs:
                ratio = ratios[f"{title}, {name}"] = theirs[title] / max(times[1:])
                line += f"{theirs[title]:10.3f}{ratio:10.1f}"
            print(line, flush=True)
    return ratios
