"""Measures `monitor` and its exported C on the logs of walking.py. docs/benchmark.md has the method."""

import json
import subprocess

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

FAULT_STEP, PERIOD, HORIZON = 500, 0.02, 10
TIMER = """
#include <stdio.h>
#include <time.h>
#include "monitor.c"
int main(void) {
  static double steps[9000][MONITOR_NEURONS + MONITOR_STATES];
  static struct monitor watch;
  long alarms = 0;
  const size_t count = fread(steps, sizeof steps[0], 9000, stdin);
  const clock_t start = clock();
  for (size_t i = 0; i < 20 * count; ++i)
    alarms += monitor_step(&watch, steps[i % count], steps[i % count] + MONITOR_NEURONS);
  printf("%g %ld", 1e6 * (clock() - start) / CLOCKS_PER_SEC / (20 * count), alarms);
}
"""


class LongRun:
    def __init__(self, command, data, folder):
        self.command, self.data, self.folder = command, data, folder
        self.states = list(np.load(data / "go1/train.npz")["state_names"])

    def lpcheck(self, *arguments):
        done = subprocess.run(list(map(str, [self.command, *arguments, "--format", "json"])), capture_output=True)
        if done.returncode not in (0, 1, 3):
            raise SystemExit(done.stderr.decode())
        return json.loads(done.stdout)

    def recorded(self, log):
        trace, policy = self.folder / "steps.csv", self.data / "playground_go1.onnx"
        self.lpcheck("record", policy, "--trace", log, "--state", ",".join(self.states), "-o", trace)
        return trace

    def calibrated(self, log):
        program = self.folder / f"{log.stem}.lpb"
        self.lpcheck("extract", self.recorded(log), "--state", ",".join(self.states), "--neurons", "z*", "-o", program)
        return program

    def changes(self, program, name):
        """With the states, and from the responses alone."""
        trace, alone = self.recorded(self.folder / f"{name}.npz"), self.folder / "responses.npz"
        np.savez(alone, responses=pd.read_csv(trace, usecols=lambda column: column[0] == "z", dtype="f4").to_numpy())
        return [self.lpcheck("monitor", program, "--trace", log)["changes"] for log in (trace, alone)]

    def delays(self, program, fault):
        """In seconds, for each run and each set of columns. An alarm before the fault is a miss."""
        runs = [self.changes(program, f"{fault}{run}") for run in range(10)]
        steps = np.array([[found[0]["step"] if found else np.inf for found in both] for both in runs])
        return np.where(steps >= FAULT_STEP, (steps - FAULT_STEP) * PERIOD, np.inf)

    def microseconds(self, program):
        self.lpcheck("export", program, "-o", self.folder / "monitor.c")
        (self.folder / "timer.c").write_text(TIMER)
        subprocess.run(["cc", "-O2", "timer.c", "-lm", "-o", "timer"], cwd=self.folder, check=True)
        steps = pd.read_csv(self.recorded(self.data / "go1/test.npz"))
        values = np.c_[steps.filter(regex=r"^z\d+$"), steps[self.states]].tobytes()
        return float(subprocess.run([self.folder / "timer"], input=values, capture_output=True).stdout.split()[0])

    def fall_aucs(self):
        train, pushes = (self.data / f"go1/{name}.npz" for name in ("train", "pushes"))
        program, scores = self.calibrated(train), self.folder / "scores.csv"
        options = ["--trace", self.recorded(pushes), "--event", "fell", "--scores", scores]
        found = self.lpcheck("monitor", program, *options)
        healthy, steps = np.load(train)["states"].astype(float), np.load(pushes)
        centred = steps["states"] - healthy.mean(axis=0)
        distances = ((centred @ np.linalg.pinv(np.cov(healthy.T))) * centred).sum(axis=1)
        fell = pd.Series(steps["fell"])
        soon = sum(fell.groupby(steps["episode"]).shift(-ahead, fill_value=0) for ahead in range(1, HORIZON + 1)) > 0
        others = {"the score alone": pd.read_csv(scores).score, "the state's Mahalanobis distance": distances}
        return {"event_auc": found["event_auc"]} | {
            name: roc_auc_score(soon[fell == 0], values[fell == 0]) for name, values in others.items()
        }


def measure(command, data, folder, judge):
    trial = LongRun(command, data, folder)
    program = trial.calibrated(folder / "calibration.npz")
    with_states, alone = map(len, trial.changes(program, "hour"))
    print(f"  false alarms in an hour: {with_states}; from responses alone: {alone}")
    judge("false alarms in an hour", with_states, at_most=1)
    delays = {fault: trial.delays(program, fault) for fault in ("ice", "payload", "weak", "light")}
    for fault, seconds in delays.items():
        print(f"  {fault}: {np.isfinite(seconds).sum(axis=0)} of 10 caught, after {np.median(seconds, axis=0)} s")
    harmful = np.concatenate([delays[fault][:, 0] for fault in ("ice", "payload", "weak")])
    judge("faults caught of 30", np.isfinite(harmful).sum(), at_least=29)
    judge("median seconds to an alarm", np.median(harmful), at_most=5)
    judge("microseconds for a step in C", trial.microseconds(program), at_most=10)
    aucs = trial.fall_aucs()
    print("  " + "; ".join(f"{name}: {auc:.3f}" for name, auc in aucs.items()))
    judge("event_auc for falls", aucs["event_auc"], at_least=max(0.91, *list(aucs.values())[1:]))
