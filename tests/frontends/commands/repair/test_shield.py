"""repair --shield, judged by running the saved model's nodes in NumPy, in the model's own types."""

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import POLICIES, ROOT, refusal, result, run, write
from support.networks import forward, model, random_relu_layers, save_network

NAMES = ["x", "v", "last_0", "last_1"]
STATES = "".join(f"state {name} in [-1, 1]\n" for name in NAMES) + "let last = [last_*]\n"
LIMITS = "require limits: abs(a0) <= 0.7\nrequire smooth: abs(a - last) <= 0.31\n"
LAYERS = [(3 * w, b, kind) for w, b, kind in random_relu_layers(np.random.default_rng(2), [4, 16, 8, 2])]
SAMPLES = np.random.default_rng(0).uniform(-1.1, 1.1, (4000, 4)).clip(-1, 1).astype("f4")
PENDULUM = ROOT / "examples/pendulum"
SWING = "state theta in [-3.1416, 3.1416]\nstate theta_dot in [-8, 8]\nobserve cos(theta), sin(theta), theta_dot\n"
TYPES = {TensorProto.FLOAT: "f4", TensorProto.FLOAT16: "f2"}


def execute(path, output=0, **values):
    graph = onnx.load(path).graph
    values |= {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    operators = {
        "Constant": lambda value: numpy_helper.to_array(value),
        "Gemm": lambda x, w, b, transB: x @ w.T + b,
        "Relu": lambda x: np.maximum(x, 0),
        "Identity": lambda x: x,
        "Cast": lambda x, to: x.astype(TYPES[to]),
        "Concat": lambda *parts, axis: np.concatenate(parts, axis),
        "Shape": np.shape,
    }
    operators |= dict(Gather=np.take, Reshape=np.reshape, Add=np.add, Mul=np.multiply, Min=np.minimum, Max=np.maximum)
    operators |= dict(Greater=np.greater, Where=np.where, Tanh=np.tanh)
    for node in graph.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        values[node.output[0]] = operators[node.op_type](*(values[name] for name in node.input), **attributes)
    return values[graph.output[output].name].astype("f8")


@pytest.fixture
def policy(tmp_path):
    return save_network(tmp_path / "policy.onnx", LAYERS)


def shield(policy, text, *options, code=0, name="out.onnx"):
    spec, output = write(policy.parent / "spec.lp", text), policy.parent / name
    return result("repair", policy, "--require", spec, "--shield", "-o", output, *options, code=code), spec, output


def test_limits_and_rates_hold_in_float32_and_other_actions_are_untouched(policy):
    found, spec, output = shield(policy, STATES + LIMITS)
    assert [(r["verdict_before"], r["verdict"]) for r in found["requirements"]] == [("refuted", "proved")] * 2
    assert found["shield"] == {"requirements": ["limits", "smooth"], "steps": 0, "acting_share": None, "by_action": []}
    run("verify", spec, "--policy", output)
    onnx.checker.check_model(onnx.load(output), full_check=True)
    raw, actions, last = execute(policy, x=SAMPLES), execute(output, x=SAMPLES), SAMPLES[:, 2:].astype("f8")
    assert abs(actions[:, 0]).max() <= 0.7 and abs(actions - last).max() <= 0.31
    wanted = raw.clip(last - 0.31, last + 0.31).clip([-0.7, -9], [0.7, 9])
    assert actions == pytest.approx(wanted, abs=1e-5)
    inside = (abs(raw - last) < 0.3) & (abs(raw) < 0.7)
    assert inside.sum() > 100 and (actions[inside] == raw[inside]).all()

    for claim in ("abs(a - last) <= 0.3099", "a0 - last_1 <= 1", "abs(a1) <= 1.2", "a0 + last_0 <= 1.6"):
        run("verify", write(policy.parent / "false.lp", f"{STATES}require r: {claim}"), "--policy", output, code=1)
    again, _, _ = shield(output, STATES + LIMITS + "require tight: a1 < 0.8\n", name="again.onnx")
    assert again["status"] == "pass"


def test_a_premise_and_scaled_inputs_and_actions(policy):
    text = STATES + "observe x, 4 * v - 1, last_0, last_1\n"
    text += "require brake: abs(v) >= 0.5 => a0 <= 0.1 - 0.3 * v + x\nrequire push: x > 0 and v < 0 => a1 > 0\n"
    _, _, output = shield(policy, text, "--action-scale", "-1:3")
    inputs = (SAMPLES * [1, 4, 1, 1] - [0, 1, 0, 0]).astype("f4")
    raw, actions = (2 * execute(path, x=inputs) + 1 for path in (policy, output))
    x, v = SAMPLES[:, 0].astype("f8"), SAMPLES[:, 1].astype("f8")
    wanted = raw.copy()
    wanted[:, 0] = np.where(abs(v) >= 0.5, np.minimum(raw[:, 0], 0.1 - 0.3 * v + x), raw[:, 0])
    wanted[:, 1] = np.where((x > 0) & (v < 0), np.maximum(raw[:, 1], 0), raw[:, 1])
    assert (wanted != raw).any(axis=0).all() and actions == pytest.approx(wanted, abs=1e-4)


def test_several_inputs_other_shapes_and_float16(tmp_path):
    lines = [("both = Concat(state, last)", {"axis": 0}), "row = Reshape(both, one_row)"]
    lines += [("sum = Gemm(row, w, b)", {"transB": 1}), "flat = Reshape(sum, two)"]
    lines += [("action = Cast(flat)", {"to": TensorProto.FLOAT16})]
    weights = dict(w=LAYERS[0][0][:2], b=[0.1, 0.2], one_row=[1, 4], two=[2])
    policy = model(tmp_path / "policy.onnx", lines, {"state": [2], "last": [2]}, {"action": [2]}, **weights)
    half = onnx.load(policy)
    half.graph.output[0].type.tensor_type.elem_type = TensorProto.FLOAT16
    onnx.save(half, policy)
    _, _, output = shield(policy, STATES + LIMITS.replace("0.31", "0.4"), "--inputs", "state,last", "--memory", "none")
    onnx.checker.check_model(onnx.load(output), full_check=True)
    for state in SAMPLES[:20]:
        action = execute(output, state=state[:2], last=state[2:])
        assert action.shape == (2,) and abs(action[0]) <= 0.7 and abs(action - state[2:]).max() <= 0.4


def test_a_log_tells_how_often_it_acts(policy):
    states = SAMPLES[:500].astype("f8").round(3) / 4
    pd.DataFrame(states, columns=NAMES).to_csv(log := policy.parent / "log.csv", index=False)
    text = "let last = [last_*]\nrequire smooth: near(0.1) abs(a - last) <= 1\n"
    found, _, _ = shield(policy, text, "--trace", log, "--state", ",".join(NAMES))
    excess = abs(forward(LAYERS, states)[-1] - states[:, 2:]) - 1
    assert 0 < found["shield"]["acting_share"] == (excess > 0).any(axis=1).mean() < 1
    assert found["shield"]["by_action"] == list((excess > 0).mean(axis=0))
    assert found["after"]["action_gap"]["largest"] == pytest.approx(excess.max(), abs=1e-4)


@pytest.mark.parametrize("name, limit, code", [("policy.onnx", 2, 0), ("policy.onnx", 0.2, 1), ("fc.policy", 1.9, 0)])
def test_a_simulator_tells_what_it_costs(tmp_path, name, limit, code):
    (policy := tmp_path / name).write_bytes((PENDULUM / name).read_bytes())
    options = ["--env", "pendulum", "--episodes", 10]
    text = f"{SWING}require r: abs(a0) <= {limit}"
    found, spec, output = shield(policy, text, *options, code=code, name="out_" + name)
    assert found["requirements"][0]["verdict"] == "proved" and found["shield"]["acting_share"] > 0
    run("verify", spec, "--policy", output)
    run("record", output, *options, "--seed", 1, "-o", tmp_path / "steps.csv")
    assert found["after"]["return"] == pytest.approx(pd.read_csv(tmp_path / "steps.csv").reward.sum() / 10, abs=0.01)


def test_what_a_shield_cannot_enforce_is_still_verified(policy):
    found, _, _ = shield(policy, STATES + LIMITS + "require both: abs(a0 + a1) <= 1.45\n", code=1)
    assert found["shield"]["requirements"] == ["limits", "smooth"] and found["requirements"][2]["verdict"] == "refuted"
    assert any("cannot enforce both" in note for note in found["notes"])


def test_limits_that_disagree_write_nothing(policy):
    found, _, output = shield(policy, STATES + LIMITS.replace("0.7", "0.5"), code=1)
    assert found["contradiction"]["core"] == ["limits", "smooth"] and not output.exists()


@pytest.mark.parametrize(
    "policy, text, options, message",
    [
        (PENDULUM / "policy.onnx", SWING + "require r: a0 <= theta", [], "no input of the network is theta"),
        (PENDULUM / "policy.onnx", SWING + "require r: abs(a0) >= 1", [], "alternatives"),
        (PENDULUM / "policy.onnx", SWING + "require r: z0 <= 0.5", [], "z0 is no action"),
        (PENDULUM / "policy.onnx", SWING + "require r: a0 <= 1", ["--max-conflict-rate", 0.1], "trains nothing"),
        (PENDULUM / "gru.policy", SWING + "require r: a0 <= 1", [], "recurrent"),
        (POLICIES / "cartpole.onnx", STATES + "require r: a0 == 1", [], "whole output of real numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_refusals(tmp_path, policy, text, options, message):
    spec, output = write(tmp_path / "spec.lp", text), tmp_path / ("out" + policy.suffix)
    assert message in refusal("repair", policy, "--require", spec, "--shield", "-o", output, *options)
    assert not output.exists()


def test_an_output_that_is_computed_from_the_action_is_shielded_too(policy):
    network = onnx.load(policy)
    network.graph.node.append(helper.make_node("Add", ["y", "y"], ["targets"]))
    network.graph.output.append(helper.make_tensor_value_info("targets", TensorProto.FLOAT, [1, 2]))
    onnx.save(network, policy)
    output = shield(policy, STATES + LIMITS, "--action", "y")[2]
    onnx.checker.check_model(onnx.load(output), full_check=True)
    assert (execute(output, 1, x=SAMPLES) == 2 * execute(output, x=SAMPLES)).all()
