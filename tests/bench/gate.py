"""Measures how well `run` tells harmful changes from harmless ones. docs/benchmark.md has the method."""

import json
import re
import shutil
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import pandas as pd
from onnx import numpy_helper

ROOT = Path(__file__).resolve().parents[2]
#: Each task's policy, how a log's states feed it, and the episodes that give a policy's true return.
TASKS = {
    "pendulum": ("examples/pendulum/policy.onnx", ["--observation", "cos(theta),sin(theta),theta_dot"], 1000),
    "cartpole": ("tests/data/policies/cartpole.onnx", [], 300),
    "halfcheetah": ("tests/data/policies/halfcheetah.onnx", [], 100),
}
#: Shares of the accepted return. Losses between these two are left out of the counts.
HARMFUL_LOSS, HARMLESS_LOSS = 0.1, 0.02
Change = Callable[[str, Any], Any]


def changes(random: np.random.Generator) -> Iterator[tuple[str, Change]]:
    yield "float16", lambda _, w: w.astype("f2")
    for error in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1):
        yield f"noise {error}", lambda _, w: w + random.normal(0, error * w.std(), w.shape)
    for share in (0.1, 0.3, 0.5, 0.7):
        yield f"pruned {share}", lambda _, w: w * (abs(w) > np.quantile(abs(w), share)) if w.ndim == 2 else w
    for levels in (127, 7, 2):
        yield f"{levels} levels", lambda _, w: np.round(w / abs(w).max() * levels) * abs(w).max() / levels
    for factor in (-1, 0, 0.3, 0.6, 0.9):
        yield f"actions times {factor}", lambda name, w: w * factor if "action_net" in name else w
    yield "random", lambda _, w: random.normal(0, w.std(), w.shape)


def altered(source: Path, change: Change, path: Path, is_weight: Callable[[Any], bool] | None = None) -> Path:
    """By default the weights are known by their names."""
    model = onnx.load(source)
    for tensor in model.graph.initializer:
        if is_weight(numpy_helper.to_array(tensor)) if is_weight else re.search("weight|bias", tensor.name):
            weights = change(tensor.name, numpy_helper.to_array(tensor))
            tensor.CopyFrom(numpy_helper.from_array(weights.astype("f4"), tensor.name))
    onnx.save(model, path)
    return path


def measure(binary: Path, work: Path, tasks: list[str], seeds: int) -> pd.DataFrame:
    """A row for each altered copy, and for each of so many fresh training runs."""
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir(parents=True)

    def lpcheck(*arguments: Any) -> Any:
        done = subprocess.run([binary, *map(str, arguments), "--format", "json"], cwd=work, capture_output=True)
        if done.returncode == 2 or (done.returncode and arguments[0] == "accept"):
            raise RuntimeError((done.stderr or done.stdout).decode())
        return json.loads(done.stdout)

    def true_return(policy: Path, task: str) -> float:
        episodes = ["--episodes", TASKS[task][2], "--seed", 77]
        return float(lpcheck("record", policy, "--env", task, *episodes, "-o", "/dev/null")["return"])

    def judged(policy: Path, folder: str, *steps: Any) -> str:
        return str(lpcheck("run", policy, *steps, "--accepted", folder, "-o", "results")["accepted"]["status"])

    rows = []
    for task in tasks:
        source, simulated = ROOT / TASKS[task][0], ["--env", task, "--episodes", 3]
        states = lpcheck("record", source, "--env", task, "--episodes", 10, "-o", "log.csv")["states"]
        logged = ["--trace", "log.csv", *(TASKS[task][1] or ["--state", ",".join(states)])]
        lpcheck("accept", source, *simulated, "--accepted", f"{task}-simulated")
        lpcheck("accept", source, *logged, "--accepted", f"{task}-logged")
        candidates = [
            ("copy", name, altered(source, change, work / f"{name}.onnx"), source, f"{task}-simulated")
            for name, change in changes(np.random.default_rng(0))
        ]
        trained = [work / f"{task}-{seed}.policy" for seed in range(seeds)]
        for seed, policy in enumerate(trained):
            lpcheck("train", "--env", task, "--arch", "fc", "--seed", seed, "-o", policy)
        returns = {policy: true_return(policy, task) for policy in [source, *trained]}
        # The median run is the reference, so that about half of the others are as good.
        median = sorted(trained, key=returns.__getitem__)[len(trained) // 2]
        lpcheck("accept", median, *simulated, "--accepted", f"{task}-trained")
        candidates += [("seed", each.stem, each, median, f"{task}-trained") for each in trained if each != median]
        for kind, name, policy, reference, folder in candidates:
            earned = returns[policy] if policy in returns else true_return(policy, task)
            loss = (returns[reference] - earned) / abs(returns[reference])
            alone = judged(policy, f"{task}-logged", *logged) if kind == "copy" else None
            rows.append((task, kind, name, loss, judged(policy, folder, *simulated), alone))
    runs = pd.DataFrame(rows, columns=["task", "kind", "name", "loss", "simulator", "log alone"])
    edges = [-np.inf, HARMLESS_LOSS, HARMFUL_LOSS, np.inf]
    return runs.assign(effect=pd.cut(runs.loss, edges, labels=["harmless", "slight", "harmful"]))
