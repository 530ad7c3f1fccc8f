import numpy as np
import pandas as pd
import pytest
from support import POLICIES, refusal, result, run, trace, write

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
CHECK = ["check", PROGRAM, "--trace", TEST]


def test_where_filters_steps_but_not_returns():
    steps = pd.read_csv(TEST)
    found = result("metrics", PROGRAM, "--trace", TEST, "--where", "step >= 50 and episode < 10 or theta > 1")
    assert found["trace"]["steps"] == len(steps.query("step >= 50 and episode < 10 or theta > 1"))
    returns = steps.groupby("episode").reward.sum()
    assert found["metrics"]["return"] == pytest.approx(returns.mean())
    assert [episode["return"] for episode in found["episodes"]] == pytest.approx(list(returns))
    assert "none satisfies --where" in refusal(*CHECK, "--where", "step < 0")


def test_intervals_come_from_episodes():
    found = result("metrics", PROGRAM, "--trace", TEST)
    rates = np.array([episode["conflict_rate"] for episode in found["episodes"]])
    means = np.random.default_rng(0).choice(rates, (20000, len(rates))).mean(1)
    assert found["intervals"]["conflict_rate"] == pytest.approx(np.quantile(means, [0.025, 0.975]), abs=0.004)
    assert all(low <= found["metrics"][key] <= high for key, (low, high) in found["intervals"].items())
    assert result("metrics", PROGRAM, "--trace", TEST, "--seed", 1)["intervals"] != found["intervals"]


def halves(name, variable):
    return f"neuron {name} {{\n0: {variable} <= 0\n1: {variable} > 0\nwhen (-inf, 0] -> 0\nwhen (0, inf) -> 1\n}}\n"


@pytest.mark.parametrize(
    "second, response, expected",
    [
        # Each neuron carries one of two independent bits, and nothing of the other.
        (
            halves("b", "y"),
            [-1, 1, -1, 1],
            dict(variance=0, mig=1, modularity=1, path_accuracy=1, r2=1, conflict_rate=0),
        ),
        # A duplicate knows nothing beyond its own best factor, so calibration takes its rivalry away.
        (halves("b", "x"), [-1, -1, 1, 1], dict(variance=0, mig=1, modularity=1, containment=1, conflict_rate=0)),
        # A constant neuron adds no factor, scores no modularity, and has no r2.
        ("neuron b {\n0: true\nwhen (-inf, inf) -> 0\n}", [5] * 4, dict(variance=0, mig=1, modularity=0.5, r2=1)),
        # This one follows y while its rules speak of x: it is wrong half the time.
        (
            halves("b", "x"),
            [-1, 1, -1, 1],
            dict(variance=0.125, modularity=0.5, path_accuracy=0.75, r2=0.5, conflict_rate=0.5, containment=0.5),
        ),
    ],
)
def test_hand_worked_measures(second, response, expected, tmp_path):
    pd.DataFrame({"x": [-1, -1, 1, 1], "y": [-1, 1, -1, 1], "a": [-1, -1, 1, 1], "b": response}).to_csv(
        tmp_path / "t.csv"
    )
    found = result("metrics", write(tmp_path / "a.lp", halves("a", "x") + second), "--trace", tmp_path / "t.csv")
    assert {key: found["metrics"][key] for key in expected} == pytest.approx(expected, abs=1e-12)


def test_one_neuron_has_no_disentanglement(tmp_path):
    source = write(tmp_path / "t.csv", "x,a\n-1,-1\n1,1\n")
    found = result("metrics", write(tmp_path / "a.lp", halves("a", "x")), "--trace", source)["metrics"]
    assert (found["mig"], found["modularity"], found["return"]) == (None, None, None)
    gappy = write(tmp_path / "a.lp", halves("a", "x").replace("x > 0", "x > 1"))
    assert "t.csv:3: the state satisfies no rule" in run("metrics", gappy, "--trace", source, code=2).stderr
