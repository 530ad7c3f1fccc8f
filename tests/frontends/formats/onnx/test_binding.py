"""Which state feeds which input, which output is the action, and what is memory."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from support import ROOT, refusal, result, run, write
from support.networks import model

CASES = ROOT / "tests/data/cases"
RANDOM = np.random.default_rng(0)
W, U, V = (RANDOM.normal(size=shape).astype("f4") for shape in [(4, 2), (2, 2), (2, 1)])


def two_inputs(path, first, second, outputs=None, extra=()):
    """y = tanh([first, second] W) V, beside any further outputs."""
    lines = [(f"x = Concat({first}, {second})", {"axis": 1}), "p = MatMul(x, w)", "h = Tanh(p)", "y = MatMul(h, v)"]
    shapes = {"y": [1, 1], **(outputs or {})}
    return model(path, [*lines, *extra], {first: [1, 2], second: [1, 2]}, shapes, w=W, u=U, v=V)


def recorded(policy, steps, *options):
    done = run("record", policy, "--trace", "-", "-o", "-", *options, input=steps.to_csv(index=False))
    return pd.read_csv(io.StringIO(done.stdout)), done.stderr


def binding(policy, *options):
    return result("record", policy, "--list-layers", *options)["binding"]


def flags(bound):
    return [guess["flag"] for guess in bound["guesses"]]


def states(*names):
    return pd.DataFrame(np.random.default_rng(1).uniform(-1, 1, (5, len(names))).round(3), columns=names)


@pytest.mark.parametrize(
    "case",
    [
        "action-critic-first",
        "action-q-values",
        "action-std-chosen",
        "fixed-batch",
        "input-order-command-first",
        "input-taken-for-memory",
        "input-taken-for-memory-critic",
    ],
)
def test_actions_are_those_of_onnx_runtime(case, tmp_path):
    told = (CASES / case / "case.txt").read_text()
    expected = np.loadtxt(io.StringIO(told.split("input order):\n")[1]), ndmin=2)
    arguments = ["record", CASES / case / "policy.onnx", "--trace", CASES / case / "states.csv"]
    found = result(*arguments, "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").filter(regex=r"^a\d").to_numpy() == pytest.approx(expected, abs=1e-5)
    assert found["binding"]["action"] == re.search(r"output '(\w+)'", told)[1] and found["binding"]["memory"] == []
    assert flags(found["binding"]) == (["--action"] if "critic" in case else [])
    assert case != "input-taken-for-memory-critic" or found["layer"] == "actor"


def test_proofs_are_about_the_users_network():
    def verdict(case, premise, conclusion, *options, policy="policy.onnx"):
        question = [CASES / case / "p.lp", premise, "--implies", conclusion, "--policy", CASES / case / policy]
        return result("query", *question, *options, code=None)["verdict"]

    assert verdict("proof-input-order", "1 <= command <= 2 and -2 <= obs <= -1", "a0 <= 0") == "refuted"
    assert verdict("dummy-state-called-recurrent", "1 <= u <= 2 and 0 <= v <= 1", "a0 >= 1") == "proved"
    case = "action-contradicts-trace"
    assert verdict(case, "true", "a0 > 0", "--trace", CASES / case / "t.csv", policy="n.onnx") == "refuted"


@pytest.mark.parametrize(
    "columns, options, order, warns",
    [
        (["p", "q", "r", "s"], [], "p q r s", True),
        (["obs_0", "obs_1", "goal_0", "goal_1"], [], "goal_0 goal_1 obs_0 obs_1", False),
        (["obs[1]", "Goal[1]", "obs[0]", "Goal[0]", "obs_time"], [], "Goal[0] Goal[1] obs[0] obs[1]", False),
        (["p", "q", "goal_x", "goal_y"], [], "goal_x goal_y p q", False),
        (["p", "q", "r", "s"], ["--inputs", "obs,goal"], "r s p q", False),
        (["obs_0", "obs_1", "goal_0", "goal_1"], ["--inputs", "goal,obs"], "obs_0 obs_1 goal_0 goal_1", False),
        (["obs_0", "obs_1", "goal_0", "goal_1"], ["--state", "obs_1,obs_0,goal*"], "goal_0 goal_1 obs_1 obs_0", False),
        (["feature_1", "feature_0", "feature_3", "feature_2"], [], "feature_0 feature_1 feature_2 feature_3", True),
    ],
)
def test_inputs_join_by_name_or_in_the_models_order(columns, options, order, warns, tmp_path):
    steps = states(*columns)
    ours, said = recorded(two_inputs(tmp_path / "m.onnx", "goal", "obs"), steps, *options)
    assert ours.a0.to_numpy() == pytest.approx((np.tanh(steps[order.split()].to_numpy() @ W) @ V)[:, 0], abs=1e-6)
    assert ("confirm or change that with --inputs" in said) == warns
    assert '"goal" = ' + ", ".join(order.split()[:2]) in said


def test_numbered_states_out_of_order_are_a_guess(tmp_path):
    policy = two_inputs(tmp_path / "m.onnx", "goal", "obs")
    assert "--state" in recorded(policy, states("s1", "s0", "s2", "s3"), "--inputs", "goal,obs")[1]


@pytest.mark.parametrize(
    "name, line",
    [("h", None), ("out", "out = MatMul(h, u)"), ("next_obs", "next_obs = MatMul(h, u)"), ("echo", "echo = Neg(goal)")],
)
def test_an_output_of_the_same_shape_is_no_evidence_of_memory(name, line, tmp_path):
    policy = two_inputs(tmp_path / "m.onnx", "obs", "goal", {name: [1, 2]}, [line] if line else [])
    bound = binding(policy, "--action", "y")
    assert bound["memory"] == [] and [port["name"] for port in bound["inputs"]] == ["obs", "goal"]
    assert flags(bound) == ["--memory"] and flags(binding(policy, "--action", "y", "--memory", "none")) == []


def test_memory_follows_its_flag_and_its_evidence(tmp_path):
    steps, memory, expected = states("p", "q"), np.zeros(2), []
    for row in steps.to_numpy():
        memory = np.tanh(np.r_[row, memory] @ W)
        expected.append((memory @ V)[0])
    hidden, cell = {"h": [1, 2]}, ["a = MatMul(x, w)", "b = MatMul(k, u)", "p = Add(a, b)", "h = Tanh(p)"]
    ports = {"x": [1, 2], "k": [1, 2]}, {"y": [1, 1], **hidden}
    for policy, options, guessed in [
        (two_inputs(tmp_path / "flag.onnx", "obs", "goal", hidden), ["--memory", "goal=h"], False),
        (two_inputs(tmp_path / "names.onnx", "obs", "h_in", {"h_out": [1, 2]}, ["h_out = Identity(h)"]), [], False),
        (two_inputs(tmp_path / "word.onnx", "obs", "hidden", hidden), [], True),
        (model(tmp_path / "cell.onnx", [*cell, "y = MatMul(h, v)"], *ports, w=W[:2], u=W[2:], v=V), [], True),
    ]:
        ours, said = recorded(policy, steps, *options)
        assert list(ours.a0) == pytest.approx(expected, abs=1e-6) and ("--memory none" in said) == guessed
        assert binding(policy, "--memory", "none")["memory"] == []


def test_the_previous_action_is_observed_unless_it_is_fed_back():
    policy = CASES / "previous-action-input/m.onnx"
    bound = binding(policy)
    assert (bound["action"], bound["memory"]) == ("action", []) and "prev_action=action" in bound["warnings"][0]
    assert "prev_action=action" in refusal("record", policy, "--env", "pendulum", "-o", "-")
    steps = states("p", "q", "r")
    fed, _ = recorded(policy, steps, "--memory", "prev_action=action")
    observed, _ = recorded(policy, steps.assign(prev_action=fed.a0.shift(fill_value=0)))
    assert list(fed.a0) == pytest.approx(list(observed.a0), abs=1e-6)


@pytest.mark.parametrize(
    "name, lines, shape",
    [
        ("value", ["value = MatMul(h, v)"], [1, 1]),
        ("logStd", ["logStd = MatMul(h, u)"], [1, 2]),
        ("t", ["g = MatMul(h, u)", "t = Softplus(g)"], [1, 2]),
        ("t", ["t = Exp(u)"], [2, 2]),
        ("t", ["t = Identity(h)"], [1, 2]),
        ("t", ["t = Identity(x)"], [1, 2]),
        ("t", ["g = Mul(y, y)", "t = ReduceSum(g)"], [1, 1]),
    ],
)
def test_a_by_product_is_never_the_action(name, lines, shape, tmp_path):
    body = ["p = MatMul(x, u)", "h = Tanh(p)", "y = MatMul(h, v)", *lines]
    bound = binding(model(tmp_path / "m.onnx", body, {"x": [1, 2]}, {name: shape, "y": [1, 1]}, u=U, v=V))
    assert (bound["action"], flags(bound)) == ("y", [])


def test_a_slice_of_an_output_and_its_own_layer(tmp_path):
    lines = ["p = MatMul(x, u)", "h = Tanh(p)", "mean = MatMul(h, v)", "k = Relu(p)", "spread = MatMul(k, u)"]
    lines.append(("y = Concat(mean, spread)", {"axis": 1}))
    policy, steps = model(tmp_path / "m.onnx", lines, {"x": [1, 2]}, {"y": [1, 3]}, u=U, v=V), states("p", "q")
    whole = np.c_[np.tanh(steps @ U) @ V, np.maximum(steps @ U, 0) @ U]
    for choice, expected in [("y[0]", whole[:, :1]), ("[1:]", whole[:, 1:]), ("argmax(y)", whole.argmax(1)[:, None])]:
        assert recorded(policy, steps, "--action", choice)[0].filter(regex=r"^a\d").to_numpy() == pytest.approx(
            expected, abs=1e-6
        )
    assert [binding(policy, "--action", choice)["layer"] for choice in ("[:1]", "[1:3]")] == ["h", "k"]
    assert "out of range" in refusal("record", policy, "--list-layers", "--action", "y[2:4]")


def test_a_squashed_action_is_scaled_on_request(tmp_path):
    command = ["run", CASES / "squashed-action/td3.onnx", "--env", "pendulum", "--min-return", -300, "-o", tmp_path]
    assert "--action-scale 2" in run(*command, code=1).stderr
    assert "--action-scale" not in run(*command, "--action-scale", "-2:2").stderr
    scaled = result(*command, "--action-scale", 2)
    assert scaled["binding"]["action_scale"] == [[-2, 2]] and scaled["metrics"]["return"] > -200
    steps = states("p", "q", "r")
    plain, shifted = (recorded(command[1], steps, *options)[0].a0 for options in ([], ["--action-scale", "1:5"]))
    assert list(shifted) == pytest.approx(list(3 + 2 * plain), abs=1e-6)


@pytest.mark.parametrize("rows", [3, 100])
@pytest.mark.parametrize("first", ["r = Identity(x)", "r = Reshape(x, shape)", "r = Add(x, zeros)"])
def test_a_fixed_batch_is_a_batch(rows, first, tmp_path):
    lines, steps = [first, "p = MatMul(r, u)", "h = Tanh(p)", "y = MatMul(h, v)"], states("p", "q")
    weights = {"u": U, "v": V, "shape": [rows, 2], "zeros": np.zeros((rows, 2))}
    policy = model(tmp_path / "m.onnx", lines, {"x": [rows, 2]}, {"y": [rows, 1]}, **weights)
    ours, _ = recorded(policy, steps)
    hidden = np.tanh(steps.to_numpy() @ U)
    assert ours.filter(regex=r"^[za]\d").to_numpy() == pytest.approx(np.c_[hidden, hidden @ V], abs=1e-6)
    assert binding(policy)["batch"] == rows and binding(policy, "--no-batch")["inputs"][0]["width"] == 2 * rows


def test_rows_that_mix_are_one_observation(tmp_path):
    lines = [("m = ReduceMean(x)", {"axes": [0]}), "r = Sub(x, m)", "p = MatMul(r, u)", "h = Tanh(p)"]
    bound = binding(model(tmp_path / "m.onnx", [*lines, "y = MatMul(h, v)"], {"x": [3, 2]}, {"y": [3, 1]}, u=U, v=V))
    assert (bound["batch"], bound["inputs"][0]["width"], bound["action_width"]) == (1, 6, 3)


def test_an_unsupported_layer_is_named(tmp_path):
    lines = ["h = FusedGemm(x, u)", "y = FusedGemm(h, v)", "z = FusedGemm(h, u)"]
    policy = model(tmp_path / "m.onnx", lines, {"x": [1, 2]}, {"y": [1, 1], "z": [1, 2]}, u=U, v=V)
    assert "operator FusedGemm is not supported" in refusal("record", policy, "--list-layers")


@pytest.mark.parametrize(
    "options, message",
    [
        (["--inputs", "obs"], 'leaves out "goal"'),
        (["--inputs", "obs,gaol"], "the inputs are obs, goal"),
        (["--memory", "goal=y"], "cannot feed"),
        (["--memory", "goal"], "INPUT=OUTPUT"),
        (["--action-scale", "2:-2"], "empty"),
        (["--action-scale", "1,2"], "2 ranges"),
        (["--action", "y[a]"], "expected a slice"),
    ],
)
def test_bad_overrides(options, message, tmp_path):
    assert message in refusal("record", two_inputs(tmp_path / "m.onnx", "obs", "goal"), "--list-layers", *options)


def test_every_result_shows_the_binding(tmp_path):
    policy, angle = ROOT / "examples/pendulum/policy.onnx", ["--observation", "cos(theta),sin(theta),theta_dot"]
    driven = [policy, "--env", "pendulum", "--episodes", 3]
    proved = [tmp_path / "program.lp", "--policy", policy, *angle, "--trace", tmp_path / "test.csv"]
    proved += ["--box", "trace"]
    for command in [
        ["run", *driven, "-o", tmp_path],
        ["record", *driven, "-o", write(tmp_path / "t.csv", "")],
        ["ablate", *driven],
        ["certify", *proved, "--gap", 0.5],
        ["query", proved[0], "true", *proved[1:]],
        ["report", *proved, "-o", tmp_path / "r.html"],
    ]:
        bound, text = result(*command)["binding"], run(*command).stdout
        assert bound["inputs"] == [{"name": "input", "width": 3, "fed_by": ["cos(theta)", "sin(theta)", "theta_dot"]}]
        assert (bound["action"], bound["memory"], bound["neurons"], bound["guesses"]) == ("53", [], 4, [])
        assert '"input" = cos(theta), sin(theta), theta_dot' in text and '"53"' in text and bound["layer"] in text
