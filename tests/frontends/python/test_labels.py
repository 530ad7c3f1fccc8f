"""Columns in memory are judged as those of a file are."""

import lpcheck
import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

PROGRAM = "neuron z0 {\n0: x <= 0\n1: x > 0\nwhen (-inf, 0] -> 0\nwhen (0, inf) -> 1\n}"


def steps(**columns):
    return {"x": [-1, 1] * 2, "z0": [-1, 1] * 2, "reward": [1] * 4, "episode": [0, 0, 1, 1]} | columns


@pytest.mark.parametrize(
    "labels",
    [
        np.array([2**60, 2**60 + 1], object),
        np.array([2**70, 2**70 + 1]),
        np.array([2**64 - 2, 2**64 - 1], np.uint64),
        pd.array([2**60, 2**60 + 1], "Int64"),
        np.array(["1.1", "1.10"]),
        np.array(["01", "1"]),
    ],
)
def test_different_labels_are_different_episodes(labels):
    found = lpcheck.metrics(lpcheck.parse(PROGRAM), steps(episode=labels.repeat(2)))
    assert [(e["episode"], e["return"]) for e in found["episodes"]] == [(str(label), 2) for label in labels]


def test_gates_on_gaps_and_dropped_rows():
    program = lpcheck.parse(PROGRAM)
    with pytest.raises(lpcheck.Error, match="2 rows for steps 0 to 10"):
        lpcheck.check(program, steps(step=[0, 10] * 2), min_return=0)
    trace = lpcheck.Trace(steps(z0=[-1, 1, np.nan, 1]), drop_missing=True)
    assert [lpcheck.check(program, trace, max_dropped_share=r)["status"] for r in (0.25, 0.2)] == ["pass", "fail"]


def test_features_of_fitted_trees_keep_their_places():
    states = np.random.default_rng(0).normal(size=(50, 12))
    tree = DecisionTreeRegressor(max_depth=1).fit(states, states[:, 10])
    declared = [line for line in str(lpcheck.from_sklearn([tree])).splitlines() if line.startswith("state")]
    assert declared == [f"state s{n}" for n in range(12)]


def test_a_frame_takes_the_options_of_a_log():
    program = lpcheck.parse("neuron z {\n0: x <= 1\n1: x > 1\nwhen (-inf, inf) -> 0\n}\n")
    steps = {"x": [0, np.nan, 2, np.nan], "z": [0] * 4, "reward": [1, 2, 3, 4], "reset": [False, True] * 2}
    for found in (
        lpcheck.metrics(program, lpcheck.Trace(steps, hold=["x"], episode_flags="reset")),
        lpcheck.metrics(program, steps, hold="x", episode_flags=["reset"]),
    ):
        assert found["metrics"]["containment"] == 0.5 and [one["return"] for one in found["episodes"]] == [3, 7]
