"""Copies in float16 and 8 bits, against what ONNX Runtime gave for them."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, STATES, result, run, trace, write

COPIES = ROOT / "tests/data/onnx/quantised"
BINDING = {
    "pendulum": ["--observation", "cos(theta),sin(theta),theta_dot"],
    "cartpole": ["--state", STATES["cartpole"]],
}


def recorded(task, kind, tmp_path):
    done = run("record", COPIES / f"{task}_{kind}.onnx", "--trace", trace(task, "test"), *BINDING[task], "-o",
               tmp_path / "steps.csv")
    return pd.read_csv(tmp_path / "steps.csv", nrows=500), done.stderr


@pytest.mark.parametrize("kind", ["float16", "dynamic", "qdq"])
@pytest.mark.parametrize("task", BINDING)
def test_actions_are_those_of_onnx_runtime(task, kind, tmp_path):
    steps, warnings = recorded(task, kind, tmp_path)
    # ONNX Runtime rounds some results to float16. A value within float32's error of a half may round either way.
    tolerance = 4e-3 if kind == "float16" else 1e-4
    assert np.mean(abs(steps.a0 - pd.read_csv(COPIES / f"{task}_outputs.csv")[kind]) > tolerance) <= 0.004
    assert ("float16 weights" in warnings) == (kind == "float16")


@pytest.mark.parametrize("kind", ["dynamic", "qdq"])
def test_responses_are_in_the_units_of_the_original(kind, tmp_path):
    ours = recorded("pendulum", kind, tmp_path)[0].filter(regex=r"^z\d")
    original = pd.read_csv(trace("pendulum", "test"), nrows=500).filter(regex=r"^z\d")
    assert abs(ours - original).to_numpy().mean() < 0.1


def test_a_proof_knows_that_the_action_moves_in_steps(tmp_path):
    levels = np.unique(pd.read_csv(COPIES / "pendulum_outputs.csv").qdq)
    action = pd.read_csv(COPIES / "pendulum_outputs.csv").qdq[0]
    step = np.diff(levels).min()
    first = pd.read_csv(trace("pendulum", "test"), nrows=1).iloc[0]
    ranges = "".join(f"state {s} in [{first[s] - 1e-5}, {first[s] + 1e-5}]\n" for s in ("theta", "theta_dot"))
    program = write(tmp_path / "p.lp", ranges + "".join(f"neuron z{n} {{\n0: true\n}}\n" for n in range(4)))
    policy = ["--policy", COPIES / "pendulum_qdq.onnx", *BINDING["pendulum"], "--arithmetic", "real"]
    ask = ["query", program, "true", *policy, "--implies"]
    assert result(*ask, f"{action - 1e-5} < a0 < {action + 1e-5}")["verdict"] == "proved"
    assert result(*ask, f"a0 > {action + step / 2}", code=1)["verdict"] == "refuted"
