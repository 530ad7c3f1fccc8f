"""Nothing passes on what the importer guessed: batches, open axes, default values, noise and thresholds."""

import re
import shlex

import numpy as np
import onnx
import pytest
from support import ROOT, refusal, result, run, write
from support.networks import model
from support.traces import recorded

CASES = ROOT / "tests/data/cases"
W = np.array([[0.3], [0.1]])
HEAD = "y = MatMul(r, w)"
BOUNDED = "state p in [-1, 1]\nstate q in [-1, 1]\nrequire bounded: a0 <= 1\n"


def verified(policy, tmp_path, *options, code, text=BOUNDED):
    """The assumptions that are open."""
    found = result("verify", write(tmp_path / "r.lp", text), "--policy", policy, *options, code=code)
    return [each for each in found["assumptions"] if not each["settled"]]


def assert_settled_by_its_words(policy, tmp_path, kind):
    (assumption,) = verified(policy, tmp_path, code=3)
    assert assumption["kind"] == kind
    words = re.search(assumption["flag"] + r"(?: '[^']*'| \S*[^\s,]|(?=,))", assumption["message"])
    assert verified(policy, tmp_path, *shlex.split(words[0]), code=0) == []


def on_ones(policy, inputs, tmp_path, *options, steps=1):
    lines = [",".join(f"s{i}" for i in range(inputs)), *[",".join("1" * inputs)] * steps]
    acted = recorded(tmp_path, policy, "--trace", write(tmp_path / "ones.csv", "\n".join(lines) + "\n"), *options)
    return list(acted.filter(regex=r"^a\d").to_numpy().ravel())


@pytest.mark.parametrize("name, last", [("gru", 0.595), ("integral", 3.2)])
def test_time_is_no_batch(name, last, tmp_path):
    policy = CASES / "time-axis-as-batch" / f"{name}.onnx"
    said = refusal("verify", policy.with_name("r.lp" if name == "gru" else "integral.lp"), "--policy", policy)
    assert "steps in time" in said and "--no-batch" in said
    assert on_ones(policy, 16, tmp_path, "--no-batch")[-1] == pytest.approx(last, abs=1e-3)


def test_rows_with_gains_of_their_own_are_no_batch(tmp_path):
    old, new = (CASES / "rows-with-own-constants" / name for name in ("old.onnx", "new.onnx"))
    said = refusal("diff", old, new, "--box", "x=-1:1,v=-1:1", "--max-action-gap", 0)
    assert "--inputs obs=4x2" in said.replace("'", "")
    assert on_ones(old, 2, tmp_path) == pytest.approx([0.905], abs=1e-3)
    assert on_ones(new, 8, tmp_path, "--inputs", "obs=4x2") == pytest.approx([0.905, 0.905, 4.526, 4.526], abs=1e-3)
    run("diff", old, new, "--inputs", "obs=4x2", "--box=-1:1", "--max-action-gap", 0, code=1)


def constants(rows):
    gains = np.ones((rows, 1))
    gains[-1] = 5
    numbers = {"zero": [0], "one": [1], "cut": [rows - 1], "end": [1000], "back": [-3], "pads": [3, 0, 0, 0]}
    return {"w": W, "gains": gains, "five": 5.0, "axis": 0, "step": 1, "kernel": np.ones((2, 2, 2)), **numbers}


#: In each, the first row is a function of the first row alone.
UNEVEN = {
    "sum": ["r = CumSum(x, axis)"],
    "halves": [
        "f = Slice(x, zero, cut)",
        "b = Slice(x, cut, end)",
        "g = Mul(b, five)",
        ("r = Concat(f, g)", {"axis": 0}),
    ],
    "lag": ["p = Pad(x, pads)", "d = Slice(p, zero, back)", "r = Add(x, d)"],
    "table": ["s = Shape(x)", "n = Slice(s, zero, one)", "g = Slice(gains, zero, n)", "r = Mul(x, g)"],
    "mask": [
        "s = Shape(x)",
        "n = Gather(s, axis)",
        "i = Range(axis, n, step)",
        "j = Unsqueeze(i, one)",
        "m = Less(j, cut)",
        "g = Mul(x, five)",
        "r = Where(m, x, g)",
    ],
    "gains": ["r = Mul(x, gains)"],
    "window": [
        "t = Transpose(x)",
        "u = Unsqueeze(t, zero)",
        ("c = Conv(u, kernel)", {"dilations": [4], "pads": [4, 0]}),
        "v = Squeeze(c, zero)",
        "r = Transpose(v)",
    ],
}


@pytest.mark.parametrize("rows", [6, 100])
@pytest.mark.parametrize("kind", UNEVEN)
def test_fixed_rows_that_differ_are_refused(kind, rows, tmp_path):
    policy = model(tmp_path / "m.onnx", [*UNEVEN[kind], HEAD], {"x": [rows, 2]}, {"y": [rows, 1]}, **constants(rows))
    assert "--no-batch" in refusal("verify", write(tmp_path / "r.lp", BOUNDED), "--policy", policy)


@pytest.mark.parametrize("kind", [*(kind for kind in UNEVEN if kind != "gains"), "size"])
def test_open_rows_that_differ_are_an_assumption_whatever_their_name(kind, tmp_path):
    by_size = ["s = Shape(x)", "n = Slice(s, zero, one)", ("g = Cast(n)", {"to": 1}), "r = Mul(x, g)"]
    lines = [*UNEVEN.get(kind, by_size), HEAD]
    policy = model(tmp_path / "m.onnx", lines, {"x": ["batch", 2]}, {"y": ["batch", 1]}, **constants(6))
    assert_settled_by_its_words(policy, tmp_path, "axis")


def test_an_open_axis_of_time(tmp_path):
    policy = CASES / "open-axis-taken-as-one/policy.onnx"
    assert_settled_by_its_words(policy, tmp_path, "axis")
    message = verified(policy, tmp_path, code=3)[0]["message"]
    assert '"time"' in message and '"batch"' not in message
    assert on_ones(policy, 8, tmp_path, "--inputs", "obs=1x4x2") == pytest.approx([1.6])
    for shape, cause in [("4x2", "3 axes"), ("1x4x3", "fixed at 2"), ("1x0x2", "such as 1x4x2")]:
        assert cause in refusal("record", policy, "--list-layers", "--inputs", f"obs={shape}")


@pytest.mark.parametrize("shape", [["n", 2], [None, 2], ["n", "t", 2], [1, "n", 2], [7, 2]])
def test_a_true_batch_is_no_assumption(shape, tmp_path):
    policy = model(tmp_path / "m.onnx", ["r = Softmax(x)", HEAD], {"x": shape}, {"y": [*shape[:-1], 1]}, w=W)
    assert verified(policy, tmp_path, code=0) == []


@pytest.mark.parametrize("steps, kinds", [(1, []), ("time", ["axis"])])
def test_the_batch_of_a_recurrent_layer(steps, kinds, tmp_path):
    lines = [("all, h_out = GRU(x, u, v, , , h_in)", {"hidden_size": 2}), "r = Tanh(h_out)", HEAD]
    ports = {"x": [steps, "n", 2], "h_in": [1, "m", 2]}, {"y": [1, "n", 1], "h_out": [1, "n", 2]}
    policy = model(tmp_path / "m.onnx", lines, *ports, w=W, u=np.ones((1, 6, 2)), v=np.eye(6, 2)[None])
    assert [each["kind"] for each in verified(policy, tmp_path, code=3 if kinds else 0)] == kinds


def test_memory_with_a_default_value(tmp_path):
    policy = CASES / "input-with-default/policy.onnx"
    run("verify", policy.with_name("r.lp"), "--policy", policy, code=1)
    assert on_ones(policy, 2, tmp_path, steps=4) == pytest.approx([0.4, 0.8, 1.2, 1.6])
    assert verified(policy, tmp_path, "--memory", "none", code=3)[0]["flag"] == "--inputs"


@pytest.mark.parametrize("weights", [{}, {"w": [2, 1]}], ids=["alone", "among listed weights"])
def test_memory_whose_default_is_not_zero(weights, tmp_path):
    lines = ["s = Add(x, h_in)", "h_out = Tanh(s)", "y = MatMul(h_out, w)"]
    ports = {"x": [1, 2], "h_in": [1, 2], **weights}, {"y": [1, 1], "h_out": [1, 2]}
    policy = model(tmp_path / "m.onnx", lines, *ports, w=W, h_in=np.ones((1, 2)))
    assert_settled_by_its_words(policy, tmp_path, "memory")


def test_another_input_with_a_default_value(tmp_path):
    inputs = {"x": [1, 2], "gain": [1, 1]}
    policy = model(tmp_path / "m.onnx", ["r = Mul(x, gain)", HEAD], inputs, {"y": [1, 1]}, w=W, gain=[[2.0]])
    assert_settled_by_its_words(policy, tmp_path, "input-order")
    assert on_ones(policy, 2, tmp_path, "--inputs", "x") == pytest.approx([0.8])
    assert on_ones(policy, 3, tmp_path, "--inputs", "x,gain") == pytest.approx([0.4])


def test_weights_that_are_listed_as_inputs_stay_constants(tmp_path):
    inputs = {"x": [1, 2], "mean": [1, 2], "w": [2, 1]}
    policy = model(tmp_path / "m.onnx", ["r = Sub(x, mean)", HEAD], inputs, {"y": [1, 1]}, w=W, mean=[[0.5, 0.5]])
    assert verified(policy, tmp_path, code=0) == []


def test_noise_is_left_out_only_on_the_users_word(tmp_path):
    lines = ["n = RandomNormalLike(x)", "r = Add(x, n)", HEAD]
    policy = model(tmp_path / "m.onnx", lines, {"x": ["n", 2]}, {"y": ["n", 1]}, w=W)
    assert_settled_by_its_words(policy, tmp_path, "noise")
    assert len(verified(policy, tmp_path, "--action", "y", code=3)) == 1
    verified(policy, tmp_path, code=1, text=BOUNDED.replace("<= 1", "<= 0"))


def test_a_threshold_makes_a_choice(tmp_path):
    policy = model(tmp_path / "m.onnx", ["y = Identity(x)"], {"x": [1, 2]}, {"y": [1, 2]})
    steps = write(tmp_path / "t.csv", "p,q\n-1,1\n0,0.5\n0.04,-2\n0.6,-3\n")
    for action, expected in [
        ("y[0]>0", [0, 0, 1, 1]),
        ("[0] > 0.5", [0, 0, 0, 1]),
        ("y[1]>-2.5", [1, 1, 1, 0]),
        ("deterministic(y[0])>0", [0, 0, 1, 1]),
    ]:
        assert list(recorded(tmp_path, policy, "--trace", steps, "--action", action).a0) == expected
    for action, cause in [("y>0", "needs one number"), ("y[0]>=0", "with >"), ("y[0]>half", "--action")]:
        assert cause in refusal("record", policy, "--list-layers", "--action", action)


def test_a_lone_logit_in_a_closed_loop():
    case = CASES / "lone-logit-at-half"
    command = ["verify", case / "loop.lp", "--policy", case / "policy.onnx", "--env", "cartpole"]
    for options, code in [([], 3), (["--action", "action>0"], 1), (["--action", "action>0.5"], 0)]:
        run(*command, *options, code=code)


@pytest.mark.parametrize(
    "key, value, fed",
    [("state_names", '["q", "p"]', "qp"), ("observation_names", "q, p", "qp"), ("observation_names", "q", "pq")],
)
def test_metadata_names_the_states(key, value, fed, tmp_path):
    named = onnx.load(model(tmp_path / "m.onnx", ["y = MatMul(x, w)"], {"x": [1, 2]}, {"y": [1, 1]}, w=W))
    named.metadata_props.add(key=key, value=value)
    onnx.save(named, tmp_path / "m.onnx")
    found = result("verify", write(tmp_path / "r.lp", BOUNDED), "--policy", tmp_path / "m.onnx")
    assert found["binding"]["inputs"][0]["fed_by"] == list(fed)


def test_a_layer_whose_batch_is_not_its_first_axis(tmp_path):
    lines = ["p = MatMul(x, u)", "s = Reshape(p, shape)", "t = Transpose(s)", "h = Tanh(t)", "c = MatMul(v, h)"]
    weights = {"u": np.diag([1.0, 2.0]), "shape": [3, 2], "v": W.T}
    policy = model(tmp_path / "m.onnx", [*lines, "y = Transpose(c)"], {"x": [3, 2]}, {"y": [3, 1]}, **weights)
    acted = recorded(tmp_path, policy, "--trace", write(tmp_path / "t.csv", "p,q\n1,1\n"), "--layer", "h")
    assert list(acted.filter(regex=r"^[za]\d").iloc[0]) == pytest.approx([*np.tanh([1, 2]), *np.tanh([1, 2]) @ W])
