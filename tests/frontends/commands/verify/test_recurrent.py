"""Claims about recurrent policies, against closed forms and NumPy."""

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import ROOT, refusal, result, run, write
from support.networks import save_recurrent, step_recurrent

UNIT = "state x in [-1, 1]\n"
ARCHITECTURES = ["gru", "lstm", "cfc", "ncp", "odernn"]


def linear_cell(path, again, into=None, out=None, head="Identity", reads="h_out"):
    """h_out is `x @ into + h_in @ again`, and the action is `head(reads @ out)`."""
    size = len(again)
    weights = {"again": again, "into": into or [[1] + [0] * (size - 1)], "out": out or [[1]] + [[0]] * (size - 1)}
    steps = [
        ("MatMul", ["x", "into"], "seen"),
        ("MatMul", ["h_in", "again"], "kept"),
        ("Add", ["seen", "kept"], "h_out"),
        ("MatMul", [reads, "out"], "read"),
        (head, ["read"], "action"),
    ]
    inputs, outputs = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width]) for name, width in ports.items()]
        for ports in ({"x": 1, "h_in": size}, {"action": 1, "h_out": size})
    )
    nodes = [helper.make_node(operator, operands, [name]) for operator, operands, name in steps]
    stored = [numpy_helper.from_array(np.array(value, "f4"), name) for name, value in weights.items()]
    onnx.save(helper.make_model(helper.make_graph(nodes, "cell", inputs, outputs, stored)), path)
    return ["--policy", path, "--layer", "h_out"]


@pytest.fixture
def leaky(tmp_path):
    """a0 is x, and half of the last a0."""
    return linear_cell(tmp_path / "leaky.onnx", [[0.5]])


def decided(tmp_path, head, claims, *options):
    text = head + "".join(f"require r{i}: {claim}\n" for i, claim in enumerate(claims))
    return result("verify", write(tmp_path / "spec.lp", text), *options, code=None)


def verdicts(*arguments):
    return [each["verdict"] for each in decided(*arguments)["requirements"]]


def states_of(found, name="x"):
    return [step["state"][name] for step in found["trajectory"]]


def test_a_claim_holds_after_any_history_or_is_refuted_by_one(tmp_path, leaky):
    found = decided(tmp_path, UNIT, ["a0 <= 2.001", "a0 <= 1.999"], *leaky)
    (side,) = found["network"]["memory"]["range"]
    assert -2.001 < side["lower"] <= -2 and 2 <= side["upper"] < 2.001
    proved, refuted = found["requirements"]
    assert (proved["verdict"], refuted["verdict"]) == ("proved", "refuted")
    states = states_of(refuted)
    assert max(map(abs, states)) <= 1 and 1.999 < np.polyval(states, 0.5) == pytest.approx(refuted["outputs"]["a0"])


def test_a_premise_does_not_limit_the_earlier_states(tmp_path, leaky):
    claims = ["x <= -0.5 => a0 < 0", "x <= -0.5 => a0 < 0.51", "a0 > 2.1 => x > 0", "x > 2 => a0 > 0"]
    assert verdicts(tmp_path, UNIT, claims, *leaky) == ["refuted", "proved", "vacuous", "vacuous"]
    spec = write(tmp_path / "a.lp", "state x\nrequire r: 0 <= x <= 1 => a0 >= 0\n")
    assert "x has no range" in refusal("verify", spec, *leaky)


def test_assumptions_hold_at_every_step(tmp_path, leaky):
    head = UNIT + "assume x <= 0.25 or x >= 5\n"
    found = decided(tmp_path, head, ["a0 <= 0.45", "a0 <= 0.6"], *leaky)["requirements"]
    assert [each["verdict"] for each in found] == ["refuted", "proved"] and max(states_of(found[0])) <= 0.25


@pytest.mark.parametrize("steps, greatest", [(1, 1), (2, 1.5), (5, 1.9375)])
def test_history_limits_the_steps(tmp_path, leaky, steps, greatest):
    claims = [f"a0 <= {greatest + 0.001}", f"a0 <= {greatest - 0.001}"]
    found = decided(tmp_path, UNIT, claims, *leaky, "--history", steps)
    proved, refuted = found["requirements"]
    assert proved["verdict"] == "proved" and f"within {steps} step" in proved["reason"]
    assert len(states_of(refuted)) == steps


def test_an_integrator_has_no_range(tmp_path):
    integrator = linear_cell(tmp_path / "p.onnx", [[1]])
    found = decided(tmp_path, UNIT, ["a0 <= 300"], *integrator)
    assert found["network"]["memory"]["range"] == [None] and sum(states_of(found["requirements"][0])) > 300
    assert verdicts(tmp_path, UNIT, ["a0 <= 1e9"], *integrator, "--timeout", 0.5) == ["unknown"]
    claims = ["a0 <= 300.1", "a0 <= 299.9"]
    assert verdicts(tmp_path, UNIT, claims, *integrator, "--history", 300) == ["proved", "refuted"]
    squashed = linear_cell(tmp_path / "q.onnx", [[1]], out=[[0.01]], head="Tanh")
    assert verdicts(tmp_path, UNIT, ["a0 <= 1.001", "a0 <= 0.99"], *squashed) == ["proved", "refuted"]


def test_memory_that_no_history_gives_refutes_nothing(tmp_path):
    # Both values of the memory are the same, so their difference is zero. In the box around them it is not.
    twins = linear_cell(tmp_path / "p.onnx", [[0.5, 0], [0, 0.5]], [[1, 1]], [[1], [-1]])
    assert verdicts(tmp_path, UNIT, ["a0 <= 0.1"], *twins) == ["proved"]


def test_the_steps_after_a_reset_count_too(tmp_path):
    # a0 is the last x, which is at least 1; but at first it is 0.
    delay = linear_cell(tmp_path / "p.onnx", [[0]], reads="h_in")
    found = decided(tmp_path, "state x in [1, 2]\n", ["a0 >= 0.5", "a0 <= 2.001"], *delay)["requirements"]
    assert len(states_of(found[0])) == 1 and found[1]["verdict"] == "proved"


def test_memory_that_turns_as_it_fades_has_a_range(tmp_path):
    turn = [[0.625, 0.625], [-0.625, 0.625]]
    greatest = sum(abs(np.linalg.matrix_power(turn, k)[0, 0]) for k in range(400))
    cell = linear_cell(tmp_path / "p.onnx", turn)
    claims = [f"a0 <= {greatest + 0.3}", f"a0 <= {greatest - 0.01}"]
    assert verdicts(tmp_path, UNIT, claims, *cell) == ["proved", "refuted"]


@pytest.mark.parametrize("seed", range(3))
def test_simulations_of_a_random_cell_keep_to_what_is_proved(tmp_path, seed):
    random = np.random.default_rng(seed)
    weights = save_recurrent(tmp_path / "p.onnx", random)
    memory, memories, highest = np.zeros((500, 4)), [], -np.inf
    for _ in range(20):
        memory, actions = step_recurrent(weights, random.uniform(-0.6, 0.6, (500, 2)).clip(-0.3, 0.3), memory)
        memories, highest = [*memories, memory], max(highest, actions[:, 0].max())
    head = "state x in [-0.3, 0.3]\nstate y in [-0.3, 0.3]\n"
    limit = abs(weights["out"][:, 0]).sum() + 0.3 * abs(weights["past"][:, 0]).sum() + 1e-3
    found = decided(tmp_path, head, [f"a0 <= {highest - 1e-3}", f"a0 <= {limit}"], "--policy", tmp_path / "p.onnx")
    for side, seen in zip(found["network"]["memory"]["range"], np.concatenate(memories).T):
        assert -1 <= side["lower"] <= seen.min() and seen.max() <= side["upper"] <= 1
    refuted, proved = found["requirements"]
    memory = np.zeros(4)
    for state in zip(states_of(refuted), states_of(refuted, "y")):
        memory, actions = step_recurrent(weights, np.array(state), memory)
    assert actions[0] > highest - 1e-3 and proved["verdict"] == "proved"


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_each_architecture_balances_for_ever_and_is_refuted_by_a_trace_that_it_reproduces(tmp_path, name):
    policy = ["--policy", ROOT / f"examples/pendulum/{name}.policy"]
    start = "start -0.02 <= theta <= 0.02 and -0.02 <= theta_dot <= 0.02\n"
    window = "" if name in ("gru", "lstm") else "[0, 20]"
    assert verdicts(tmp_path, start, [f"always {window} abs(theta) <= 0.4"], *policy, "--env", "pendulum") == ["proved"]
    steps = tmp_path / "steps.csv"
    assert verdicts(tmp_path, "", ["a0 <= 2", "a0 <= 1"], *policy, "--trajectory", steps) == ["proved", "refuted"]
    run("record", policy[1], "--trace", steps, "--state", "theta,theta_dot", "-o", tmp_path / "again.csv")
    assert pd.read_csv(tmp_path / "again.csv").a0.iloc[-1] == pytest.approx(pd.read_csv(steps).a0.iloc[-1], abs=1e-5)


def test_a_trace_is_followed_episode_by_episode(tmp_path, leaky):
    rows = "episode,x,z0\n0,1,1\n1,0.8,0.8\n0,1,1.5\n2,1,1\n2,0.9,1.4\n2,1,1.7\n3,3,3\n3,0.6,2.1\n"
    trace = ["--trace", write(tmp_path / "t.csv", rows)]
    inside, outside = decided(tmp_path, UNIT, ["a0 <= 1.6", "x <= 1 => a0 <= 2.05"], *leaky, *trace)["requirements"]
    assert states_of(inside) == [1, 0.9, 1] and inside["recorded_at"].endswith("t.csv:7")
    assert outside["refuted_by_trace_alone"] and outside["trace"]["violating_steps_outside_box"] == 1
    assert verdicts(tmp_path, UNIT, ["x <= 1 => a0 <= 1.1"], *leaky, *trace, "--history", 1) == ["proved"]
    spec = tmp_path / "spec.lp"
    assert "must see every step" in refusal("verify", spec, *leaky, *trace, "--where", "x < 2")
    wrong = write(tmp_path / "wrong.csv", rows.replace("1.5", "1"))
    assert "does not reproduce" in refusal("verify", spec, *leaky, "--trace", wrong)


@pytest.mark.parametrize(
    "options, message",
    [(["--history", 0], "from 1 to 1,000,000"), (["--gap", 0.1], "is recurrent"), (["--history", -1], "--history")],
)
def test_refusals(tmp_path, leaky, options, message):
    assert message in refusal("verify", write(tmp_path / "a.lp", UNIT + "require r: a0 < 3\n"), *leaky, *options)


# The rules of z0 and z1 exclude each other if their labels are equal.
RULES = """state x in [-1, 1]
neuron z0 {
  0: true
  1: x > 0
  when (-inf, 1.2] -> 0
  when (1.2, inf) -> 1
}
neuron z1 {
  0: true
  1: x < 0
  when (-inf, %s] -> 0
  when (%s, inf) -> 1
}
"""


def test_query_gives_a_history(tmp_path, leaky):
    program = write(tmp_path / "a.lp", UNIT + "neuron z0 {\n 0: true\n when (-inf, inf) -> 0\n}\n")
    found = result("query", program, "a0 > 0.4 and x < -0.5", *leaky)
    assert found["verdict"] == "sat" and np.polyval(states_of(found), 0.5) > 0.4 and found["witness"]["x"] < -0.5
    assert "after a reset, with these states" in run("query", program, "a0 > 1.2", *leaky).stdout
    assert result("query", program, "a0 > 1.2", *leaky, "--history", 1, code=1)["verdict"] == "unsat"
    assert "after any history" in run("query", program, "x < 0", "--implies", "z0 < 1.01", *leaky).stdout


def test_certify_brackets_the_states_that_conflict_after_some_history(tmp_path):
    # Both responses are x plus half of their last value, so both can pass 1.2 where x is above 0.2.
    twins = linear_cell(tmp_path / "p.onnx", [[0.5, 0], [0, 0.5]], [[1, 1]])
    program = write(tmp_path / "a.lp", RULES % (1.2, 1.2))
    found = result("certify", program, *twins, "--gap", 0.05)
    volume = found["conflict_volume"]
    assert volume["lower"] <= 0.4 <= volume["upper"] and volume["gap_reached"]
    (pair,) = found["pairs"]
    assert pair["verdict"] == "sat" and np.polyval(states_of(pair), 0.5) > 1.2 < np.polyval(states_of(found), 0.5)
    assert result("certify", program, *twins, "--history", 1)["conflict_free"]

    # With opposite responses, only a memory that no history gives makes both high.
    opposite = linear_cell(tmp_path / "q.onnx", [[0.5, 0], [0, 0.5]], [[1, -1]])
    found = result("certify", write(program, RULES % (0.1, 0.1)), *opposite)
    assert found["conflict_free"] and found["pairs"][0]["verdict"] == "unsat"
