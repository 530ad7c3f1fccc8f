"""diff of two policies, against NumPy, z3py and what ONNX Runtime gave."""

import numpy as np
import pandas as pd
import pytest
import z3
from support import POLICIES, ROOT, refusal, result, run, trace
from support.networks import encode_relu, exact, forward, random_relu_layers, save_network

PENDULUM, COPIES = ROOT / "examples/pendulum", ROOT / "tests/data/onnx/quantised"
OBSERVED = ["--observation", "cos(theta),sin(theta),theta_dot"]
WHOLE_BOX = [*OBSERVED, "--box", "theta=-3.1416:3.1416,theta_dot=-8:8"]


def altered(layers, size, random):
    return [((w + size * random.normal(size=w.shape)).astype("f4"), b, activation) for w, b, activation in layers]


@pytest.fixture
def pair(tmp_path):
    random = np.random.default_rng(0)
    old = random_relu_layers(random, [2, 5, 2])
    new = altered(old, 0.05, random)
    return old, new, save_network(tmp_path / "old.onnx", old), save_network(tmp_path / "new.onnx", new)


def test_gaps_on_a_trace(pair, tmp_path):
    old, new, *files = pair
    steps = pd.DataFrame(np.random.default_rng(1).uniform(-1, 1, (4001, 2)), columns=["x", "y"])
    steps.to_csv(tmp_path / "t.csv", index=False)
    gaps = abs(forward(new, steps)[-1] - forward(old, steps)[-1])
    found = result("diff", *files, "--trace", tmp_path / "t.csv")
    assert (found["evidence"], found["verdict"], found["action_gap"]) == ("measured", None, None)
    assert found["recorded_gap"] == pytest.approx(gaps.max())
    assert found["witness"] == pytest.approx(steps.iloc[gaps.max(axis=1).argmax()].to_dict())
    for action, own in zip(found["trace"]["actions"], gaps.T):
        assert [action[key] for key in ("largest", "median", "mean")] == pytest.approx(
            [own.max(), np.median(own), own.mean()]
        )
    assert found["regions"]
    for region in found["regions"]:
        inside = steps.eval(region["formula"])
        assert [region["share"], region["mean_gap"]] == pytest.approx([inside.mean(), gaps[inside].max(axis=1).mean()])
        assert region["mean_gap"] > gaps.max(axis=1).mean()

    gate = ["diff", *files, "--trace", tmp_path / "t.csv", "--state", "x,y", "--max-action-gap"]
    assert result(*gate, gaps.max() * 1.001)["verdict"] == "observed"
    assert "nothing is proved" in run(*gate, gaps.max() * 1.001).stdout
    assert result(*gate, gaps.max() * 0.999, code=1)["verdict"] == "refuted"
    # The box alone would pass.
    assert result(*gate, gaps.max() * 0.999, "--box", "0:0.01", code=1)["evidence"] == "measured"


def test_z3_confirms_a_bracket(pair):
    old, new, *files = pair
    found = result("diff", *files, "--box=-1:1", "--gap", 1e-4)
    lower, upper = found["action_gap"]["lower"], found["action_gap"]["upper"]
    state = [[found["witness"]["s0"], found["witness"]["s1"]]]
    assert abs(forward(new, state)[-1] - forward(old, state)[-1]).max() == pytest.approx(lower)
    assert upper - lower <= 1e-4

    solver, states, _, before = encode_relu(old)
    after = states
    for weights, biases, activation in new:
        sums = [z3.Sum([exact(w) * v for w, v in zip(row, after)]) + exact(b) for row, b in zip(weights, biases)]
        after = [z3.If(total > 0, total, 0) if activation else total for total in sums]
    beyond = [z3.Or(a - b > exact(upper), b - a > exact(upper)) for a, b in zip(after, before)]
    assert solver.check(z3.Or(beyond)) == z3.unsat

    gate = ["diff", *files, "--box=-1:1", "--max-action-gap"]
    assert result(*gate, upper * 1.001)["verdict"] == "proved"
    assert result(*gate, lower * 0.999, code=1)["evidence"] == "proved"
    assert result(*gate, upper * 1.001, "--timeout", 0, code=3)["verdict"] == "unknown"
    assert result("diff", *files, "--box=-1:1", "--threads", 1) == result("diff", *files, "--box=-1:1", "--threads", 3)


def test_the_share_of_differing_choices(pair):
    old, new, *files = pair
    states = np.random.default_rng(1).uniform(-1, 1, (200_000, 2))
    # These two networks would always choose alike, so the first score is shifted to make it a close call.
    shift = np.array([np.median(np.diff(forward(old, states)[-1])), 0], "f4")
    old, new = ([*layers[:-1], (layers[-1][0], layers[-1][1] + shift, None)] for layers in (old, new))
    files = [save_network(path, layers) for path, layers in zip(files, (old, new))]
    share = np.mean(forward(old, states)[-1].argmax(axis=1) != forward(new, states)[-1].argmax(axis=1))
    found = result("diff", *files, "--box=-1:1", "--action", "argmax(y)", "--gap", 1e-4)
    assert found["discrete"] and share > 0.01
    assert [found["action_gap"]["lower"], found["action_gap"]["upper"]] == pytest.approx([share, share], abs=0.004)
    state = [list(found["witness"].values())]
    assert forward(old, state)[-1].argmax() != forward(new, state)[-1].argmax()


def test_two_exports_are_identical():
    for arguments in (
        [PENDULUM / "policy.onnx", POLICIES / "pendulum_dynamo_default.onnx", *WHOLE_BOX],
        [POLICIES / "cartpole.onnx", POLICIES / "cartpole_dynamo.onnx", "--env", "cartpole"],
    ):
        found = result("diff", *arguments, "--max-action-gap", 0)
        assert (found["verdict"], found["identical"], found["action_gap"]["upper"]) == ("proved", True, 0)


def test_near_equal_wide_networks_need_no_halving(tmp_path):
    random = np.random.default_rng(0)
    old = [(w, b, activation and "Silu") for w, b, activation in random_relu_layers(random, [20, 64, 64, 4])]
    order = random.permutation(64)
    shuffled = [(old[0][0][order], old[0][1][order], "Silu"), (old[1][0][:, order], *old[1][1:]), old[2]]
    new = altered(shuffled, 1e-7, random)
    files = save_network(tmp_path / "old.onnx", old), save_network(tmp_path / "new.onnx", new)
    found = result("diff", *files, "--box=-1:1", "--max-action-gap", 0.001, "--arithmetic", "real")
    assert (found["verdict"], found["identical"], found["branches"]) == ("proved", False, 1)
    assert result("diff", *files, "--box=-1:1", "--max-action-gap", 0.01, "--timeout", 1)["branches"] == 1


def test_an_8_bit_copy(tmp_path):
    files = PENDULUM / "policy.onnx", COPIES / "pendulum_qdq.onnx"
    outputs = pd.read_csv(COPIES / "pendulum_outputs.csv")
    pd.read_csv(trace("pendulum", "test"), nrows=len(outputs)).to_csv(tmp_path / "t.csv", index=False)
    found = result("diff", *files, "--trace", tmp_path / "t.csv", *WHOLE_BOX, "--arithmetic", "real")
    assert found["recorded_gap"] == pytest.approx(abs(outputs.qdq - outputs.original).max(), abs=1e-5)
    assert found["recorded_gap"] <= found["action_gap"]["upper"] <= 1.05 * found["action_gap"]["lower"]


def test_memory_follows_each_episode(tmp_path):
    files = PENDULUM / "gru.policy", PENDULUM / "lstm.policy"
    steps = pd.read_csv(trace("pendulum", "test"), nrows=600).sort_values(["step", "episode"])
    steps.to_csv(tmp_path / "t.csv", index=False)
    actions = []
    for policy in files:
        run("record", policy, "--trace", tmp_path / "t.csv", "-o", tmp_path / "own.csv")
        actions.append(pd.read_csv(tmp_path / "own.csv").a0)
    found = result("diff", *files, "--trace", tmp_path / "t.csv")
    assert found["trace"]["gap"]["mean"] == pytest.approx(abs(actions[0] - actions[1]).mean(), abs=1e-6)
    assert "gru.policy is recurrent" in refusal("diff", *files)


def test_what_cannot_be_compared(pair, tmp_path):
    old, _, *files = pair
    narrow = save_network(tmp_path / "narrow.onnx", [*old[:-1], (old[-1][0][:1], old[-1][1][:1], None)])
    assert "has 2 actions and" in refusal("diff", files[0], narrow, "--box=-1:1")
    assert "with --trace, --box or --env" in refusal("diff", *files)
    assert "y has no range" in refusal("diff", *files, "--state", "x,y", "--box", "x=0:1")
    assert "two of a kind" in refusal("diff", files[0], POLICIES / "pendulum.lp")
    assert "--box does not apply" in refusal("diff", POLICIES / "pendulum.lp", POLICIES / "pendulum.lp", "--box=0:1")
    assert "is for halfcheetah" in refusal("diff", PENDULUM / "fc.policy", ROOT / "examples/halfcheetah/fc.policy")
