import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, run, trace, write
from support.traces import recorded

RUN = ["run", ROOT / "examples/pendulum/fc.policy", "--episodes", 3, "-o"]


def test_record_keeps_the_other_columns(tmp_path):
    text = 'episode;step;note;theta;theta_dot;z9;reward;fell\n1;0;"a, b";0,5;1;7;-1,25;0\n1;1;=1+1;0,25;2;7;;1\n'
    run("record", RUN[1], "--trace", write(tmp_path / "t.csv", text), "-o", tmp_path / "out.csv")
    ours = pd.read_csv(tmp_path / "out.csv")
    assert list(ours.columns) == "episode step theta theta_dot z0 z1 z2 z3 a0 note reward fell".split()
    assert ours[["note", "reward", "fell"]].fillna("").values.tolist() == [["a, b", -1.25, 0], ["'=1+1", "", 1]]


def test_cartpole_follows_gymnasium(tmp_path):
    """One linear map from state, action and their physics fits Gymnasium's steps; ours must lie on it too."""

    def terms(steps):
        now, later = steps[steps.step < 499], steps[steps.step > 0]
        push, state = now.a0 * 2 - 1, ["x", "x_dot", "theta", "theta_dot"]
        curved = [push, push * now.theta**2, now.theta**3, now.theta * now.theta_dot**2]
        return np.c_[now[state], np.transpose(curved)], later[state].to_numpy()

    ours = recorded(tmp_path, POLICIES / "cartpole.onnx", "--env", "cartpole", "--episodes", 20)
    assert list(ours.groupby("episode").reward.sum()) == [500] * 20
    law = np.linalg.lstsq(*terms(pd.read_csv(trace("cartpole", "test"))), rcond=None)[0]
    before, after = terms(ours)
    assert before @ law == pytest.approx(after, abs=1e-5)
