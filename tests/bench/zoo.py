"""Measures `monitor` on seeded faults, beside the state's Mahalanobis distance. docs/benchmark.md has the method."""

import json
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from faults import Controller, network_faults, sensor_faults
from scipy.stats import betabinom, mannwhitneyu

ROOT = Path(__file__).resolve().parents[2]
DETECTORS = ["change", "change, responses", "change and replay", "harm", "harm, responses", "Mahalanobis"]
COVERAGE, TRAINING_EPISODES, RUN_EPISODES, POOL_EPISODES, SPLITS = 0.95, 120, 20, 200, 10
# A change is harmful if it loses this share of the return that the policy gains over one whose outputs are all zero.
HARMFUL_LOSS = 0.1
# --max-return-loss is set to this share of the same gain.
GATED_LOSS = 0.05


@dataclass
class Task:
    name: str
    policy: str
    activation: str
    action_limit: float | None = None
    observation: str | None = None


TASKS = [
    Task("pendulum", "examples/pendulum/policy.onnx", "Tanh", 2, "cos(theta),sin(theta),theta_dot"),
    Task("cartpole", "tests/data/policies/cartpole.onnx", "Relu"),
    Task("halfcheetah", "tests/data/policies/halfcheetah.onnx", "Tanh", 1),
]


class Mahalanobis:
    """Judges a whole run at once. Every third episode sets a threshold, by conformal risk control. A run fails if more
    steps pass it than chance allows, or if its episodes outrank those in their shares of far steps."""

    def __init__(self, steps, states):
        held = steps.groupby("episode").ngroup() % 3 == 2
        self.states, self.mean = states, steps[~held][states].mean().to_numpy()
        self.precision = np.linalg.pinv(steps[~held][states].cov().to_numpy())
        distances, episodes = self.distances(steps[held]), steps[held].episode
        order = np.argsort(-distances)
        shares = np.cumsum(1 / episodes.map(episodes.value_counts()).to_numpy()[order])
        allowed = (1 - COVERAGE) * (episodes.nunique() + 1) - 1
        self.threshold = distances[order][np.searchsorted(shares, allowed, side="right")]
        weight = episodes.nunique() + 1
        failing = np.arange(RUN_EPISODES // 2)
        at_least = betabinom(RUN_EPISODES, (1 - COVERAGE) * weight, COVERAGE * weight).sf(failing - 1)
        self.limit = np.interp(-np.log(0.05), -np.log(at_least), failing) / RUN_EPISODES
        self.far = np.quantile(self.distances(steps[~held]), COVERAGE)
        self.strays = self.shares(steps[held], self.far)

    def distances(self, steps):
        centred = steps[self.states].to_numpy() - self.mean
        return ((centred @ self.precision) * centred).sum(axis=1)

    def shares(self, steps, threshold):
        return pd.Series(self.distances(steps) > threshold).groupby(steps.episode.to_numpy()).mean()

    def fails(self, steps):
        ranks = mannwhitneyu(self.shares(steps, self.far), self.strays, alternative="greater")
        return self.shares(steps, self.threshold).mean() >= self.limit or ranks.pvalue <= 0.01


class Trial:
    """One task's recordings, calibrations and monitored runs."""

    def __init__(self, task, command, folder):
        self.task, self.command, self.folder = task, command, folder
        self.healthy = Controller.of(ROOT / task.policy, task.activation)
        self.policy = self.healthy.save(folder / "healthy.onnx", task.action_limit or 1e9)
        self.pool, recorded = self.record(self.healthy, POOL_EPISODES, seed=0)
        self.states = recorded["states"]
        self.inputs = task.observation.split(",") if task.observation else self.states
        # All faults start from this fresh seed too, so their returns can be compared.
        idle = replace(self.healthy, motors=0 * self.healthy.motors)
        self.best, self.worst = (self.record(one, RUN_EPISODES, seed=1000)[1]["return"] for one in (self.healthy, idle))

    def lpcheck(self, *arguments):
        done = subprocess.run(list(map(str, [self.command, *arguments, "--format", "json"])), capture_output=True)
        if done.returncode not in (0, 1, 3):
            raise SystemExit(done.stderr.decode())
        return json.loads(done.stdout)

    def record(self, controller, episodes, seed):
        policy = controller.save(self.folder / "run.onnx", self.task.action_limit or 1e9)
        trace, plan = self.folder / "run.csv", ["--env", self.task.name, "--episodes", episodes, "--seed", seed]
        found = self.lpcheck("record", *policy, *plan, "-o", trace)
        return pd.read_csv(trace), found

    def stored(self, steps, states=True, reward=False):
        arrays = {"responses": steps.filter(regex=r"^z\d+$"), "episode": steps.episode}
        arrays |= {"states": steps[self.states], "state_names": self.states} if states else {}
        arrays |= {"reward": steps.reward} if reward else {}
        path = self.folder / ("steps.npz" if states else "responses.npz")
        np.savez(path, **{name: np.ascontiguousarray(values) for name, values in arrays.items()})
        return path

    def calibrate(self, steps):
        options = ["--state", ",".join(self.states), "--neurons", "z*", "--coverage", COVERAGE]
        self.lpcheck("extract", self.stored(steps, reward=True), *options, "-o", self.folder / "rules.lp")
        self.mahalanobis = Mahalanobis(steps, self.states)

    def watch(self, steps):
        """Which detectors fail the run, and the first suspect."""
        loss = GATED_LOSS * (self.best - self.worst) / abs(self.best)
        watch = ["monitor", self.folder / "rules.lp", "--max-return-loss", loss, "--trace"]
        trace = self.stored(steps)
        whole, alone = (self.lpcheck(*watch, log) for log in (trace, self.stored(steps, states=False)))
        replayed = self.lpcheck(*watch, trace, "--policy", *self.policy, "--observation", ",".join(self.inputs))
        first = (replayed["suspects"] or [{"kind": "", "name": ""}])[0]
        return {
            "task": self.task.name,
            "change": bool(whole["changed"]),
            "change, responses": bool(alone["changed"]),
            "change and replay": bool(replayed["changed"]),
            "harm": whole["status"] == "fail",
            "harm undecided": whole["status"] == "undecided",
            "harm, responses": alone["status"] == "fail",
            "Mahalanobis": self.mahalanobis.fails(steps),
            "blamed": first["name"] if first["kind"] in ("sensor", "neuron") else "",
        }

    def clean_runs(self, random):
        for _ in range(SPLITS):
            episodes = random.permutation(self.pool.episode.unique())
            self.calibrate(self.pool[self.pool.episode.isin(episodes[:TRAINING_EPISODES])])
            for run in episodes[TRAINING_EPISODES:].reshape(-1, RUN_EPISODES):
                yield {"kind": "none", "effect": "clean", **self.watch(self.pool[self.pool.episode.isin(run)])}

    def faulty_runs(self, random):
        """Against the last calibration."""
        sensors = {state: self.inputs.index(state) if state in self.inputs else None for state in self.states}
        for fault in [
            *sensor_faults(self.healthy, sensors, self.pool.mean(), self.pool.std(), random),
            *network_faults(self.healthy, self.task.action_limit is not None, random),
        ]:
            steps, recorded = self.record(fault.controller, RUN_EPISODES, seed=1000)
            loss = (self.best - recorded["return"]) / (self.best - self.worst)
            effect = "harmful" if loss >= HARMFUL_LOSS else "harmless"
            yield {"kind": fault.kind, "effect": effect, "loss": loss, "culprit": fault.culprit, **self.watch(steps)}


def measure(command, folder):
    """A row for each run, which is also kept as zoo.csv."""
    folder.mkdir(exist_ok=True)
    rows = []
    for seed, task in enumerate(TASKS):
        trial = Trial(task, command, folder)
        rows += trial.clean_runs(np.random.default_rng([seed, 0]))
        rows += trial.faulty_runs(np.random.default_rng([seed, 1]))
    runs = pd.DataFrame(rows).fillna({"culprit": ""})
    runs["named"] = (runs.blamed == runs.culprit) & (runs.culprit != "")
    runs["misnamed"] = (runs.blamed != runs.culprit) & (runs.blamed != "")
    runs.to_csv(folder / "zoo.csv", index=False)
    return runs


def counts(runs, by, columns):
    groups = runs.groupby(by)
    return pd.concat([groups.size().rename("runs"), groups[columns].sum()], axis=1).to_string()
