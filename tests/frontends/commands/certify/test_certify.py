import math
import re

import numpy as np
import pandas as pd
import pytest
import z3
from support import POLICIES, ROOT, refusal, result, run, trace, write
from support.networks import (
    encode_relu,
    exact,
    exact_pair_verdicts,
    forward,
    pendulum_responses,
    random_relu_layers,
    save_network,
    threshold_program,
)

PENDULUM = ["--policy", ROOT / "examples/pendulum/policy.onnx", "--observation", "cos(theta),sin(theta),theta_dot"]
PENDULUM_BOX = [*PENDULUM, "--box", "theta=-3.1416:3.1416,theta_dot=-8:8"]
PROGRAM = POLICIES / "pendulum.lp"
SIGNS = "0: x <= 0\n1: x > 0\nwhen (-inf, {0}] -> 0\nwhen ({0}, inf) -> 1"


def bracket(found):
    return found["conflict_volume"]["lower"], found["conflict_volume"]["upper"]


def within(interval, values):
    return interval["lower"] <= np.min(values) and np.max(values) <= interval["upper"]


def test_pendulum_agrees_with_plain_intervals_and_with_numpy(tmp_path):
    found = result("certify", PROGRAM, *PENDULUM_BOX, "--gap", 0.0005, "--timeout", 600, "-o", tmp_path / "proved.lp")
    lower, upper = bracket(found)
    assert upper - lower <= 0.0005 and lower <= 0.57477 and upper >= 0.57426
    assert found["conflict_free"] is False and abs(found["sampled"]["estimate"] - 0.5745) < 0.01

    theta, theta_dot = np.random.default_rng(0).uniform(-1, 1, (2, 200_000)) * [[3.1416], [8]]
    responses = pendulum_responses(theta, theta_dot)
    slow = theta_dot <= -0.49554556608200073
    assert all(
        within(rule["response"], responses[s, 1]) for rule, s in zip(found["neurons"][1]["rules"], (slow, ~slow))
    )
    inferred = {}
    for n, neuron in enumerate(found["neurons"]):
        for when in neuron["whens"]:
            ends = when["response"]["lower"] or -9, when["response"]["upper"] or 9
            inferred[neuron["name"], when["label"]] = n, *ends
            chosen = (responses[:, n] > ends[0]) & (responses[:, n] <= ends[1])
            assert within(when["box"]["theta"], theta[chosen]) and within(when["box"]["theta_dot"], theta_dot[chosen])
            assert when["box"]["theta_dot"]["upper"] < theta_dot[chosen].max() + 1
    assert len(found["pairs"]) == 15
    for pair in found["pairs"]:
        at = pendulum_responses(pair["witness"]["theta"], pair["witness"]["theta_dot"])
        assert all(low < at[n] <= high for n, low, high in (inferred[r["neuron"], r["label"]] for r in pair["rules"]))

    proved = result("check", tmp_path / "proved.lp", "--trace", trace("pendulum", "test"), "--allow", "overlap")
    assert proved["trace"]["conflict_rate"] == 0 and proved["metrics"]["path_accuracy"] == 1


def test_cartpole_reaches_its_gap():
    box = "x=-2.4:2.4,x_dot=-2:2,theta=-0.21:0.21,theta_dot=-2:2"
    policy = ["--policy", POLICIES / "cartpole.onnx", "--trace", trace("cartpole", "test")]
    found = result("certify", POLICIES / "cartpole.lp", *policy, "--box", box, "--gap", 0.05, "--timeout", 600)
    lower, upper = bracket(found)
    assert upper - lower <= 0.05 and lower <= 0.29 <= upper and found["network"]["reproduced_steps"] == 10000


def test_a_timeout_gives_a_wide_bracket_and_no_pass():
    policy = ["--policy", POLICIES / "halfcheetah.onnx", "--trace", trace("halfcheetah", "test")]
    found = result("certify", POLICIES / "halfcheetah.lp", *policy, "--timeout", 2, code=3)
    assert 0 <= bracket(found)[0] < bracket(found)[1] <= 1 and found["status"] == "undecided"
    found = result("certify", PROGRAM, *PENDULUM_BOX, "--timeout", 0, "--max-conflict-volume", 0.9, code=3)
    assert found["conflict_free"] is None


@pytest.mark.parametrize("limit, code", [(0.58, 0), (0.57, 1), (1, 0), (0, 1)])
def test_gate(limit, code):
    run("certify", PROGRAM, *PENDULUM_BOX, "--max-conflict-volume", limit, code=code)


def test_threads_do_not_matter():
    first, second = (run("certify", PROGRAM, *PENDULUM_BOX, "--threads", n, "--timeout", 600).stdout for n in (1, 2))
    assert first == second


@pytest.mark.parametrize("seed", range(6))
def test_verdicts_equal_those_of_an_exact_encoding(seed, tmp_path):
    random = np.random.default_rng(seed)
    layers = random_relu_layers(random, [2 + seed % 2, 6, 4, 1])
    text, cuts = threshold_program(layers, random)
    program, policy = write(tmp_path / "p.lp", text), ["--policy", save_network(tmp_path / "n.onnx", layers)]
    pairs = result("certify", program, *policy, "--gap", 0.05)["pairs"]
    assert len(pairs) == 12 and [pair["verdict"] for pair in pairs] == exact_pair_verdicts(layers, cuts, pairs)

    solver, states, responses, actions = encode_relu(layers)
    values = forward(layers, random.uniform(0, 1, (4000, len(states))) * [1, -1, 1][: len(states)])
    highest = (values[-1][:, 0] - values[-2][:, 0] / 2).max()
    for margin in (-0.01, 0.001, 0.03, 1):
        level = f"{highest + margin:.4f}"
        found = result("query", program, "s0 > 0 and s1 <= 0", "--implies", f"a0 - z0/2 < {level}", *policy, code=None)
        broken = solver.check(states[0] > 0, states[1] <= 0, actions[0] - responses[0] / 2 >= exact(level))
        assert found["verdict"] == ("refuted" if broken == z3.sat else "proved")


def test_a_missing_normaliser_is_reported_before_any_proof(tmp_path):
    scaled = [*PENDULUM_BOX[:3], "cos(theta),sin(theta),theta_dot/8", "--trace", trace("pendulum", "test")]
    for command in (["certify", PROGRAM], ["query", PROGRAM, "z0 > 0"], ["report", PROGRAM, "-o", tmp_path / "r.html"]):
        assert re.search(r"test.csv:\d+: the network does not reproduce the trace", refusal(*command, *scaled))
    rounded = tmp_path / "rounded.csv"
    pd.read_csv(trace("pendulum", "test")).round(4).to_csv(rounded)
    found = result("certify", PROGRAM, *PENDULUM, "--trace", rounded, "--box", "trace", "--gap", 1)
    assert found["network"]["reproduced_steps"] == 10000


def test_refusals(tmp_path):
    assert "sees images" in refusal("certify", PROGRAM, "--policy", ROOT / "examples/driving/fc.policy")
    assert "empty.onnx" in refusal("certify", PROGRAM, "--policy", write(tmp_path / "empty.onnx", ""))
    alone = tmp_path / "pendulum_dynamo_default.onnx"
    alone.write_bytes((POLICIES / alone.name).read_bytes())
    assert ".onnx.data" in refusal("certify", PROGRAM, "--policy", alone)
    assert "theta has no range" in refusal("certify", PROGRAM, *PENDULUM)
    assert "did you mean" in refusal("certify", PROGRAM, *PENDULUM, "--box", "thta=0:1")
    assert "takes 3 inputs" in refusal("certify", PROGRAM, *PENDULUM[:2], "--box", "0:1")
    assert "from 0 to 1" in refusal("certify", PROGRAM, *PENDULUM_BOX, "--max-conflict-volume", 5)
    assert "0 or more" in refusal("query", PROGRAM, "z0 > 0", *PENDULUM_BOX, "--timeout", -1)
    assert "need --policy" in refusal("query", PROGRAM, "theta > 0", "--box", "0:1")
    implicit = write(tmp_path / "implicit.lp", "neuron z0 {\n0: y > x\nwhen (-inf, inf) -> 0\n}\n")
    two = save_network(tmp_path / "two.onnx", [([[1, 2]], [0], None), ([[1]], [0], None)])
    assert "order of the network's inputs" in refusal("certify", implicit, "--policy", two, "--box", "0:1")


def certify_identity(tmp_path, neurons, *options, heading="", box="x=-1:1,y=-1:1", columns="xx", code=0):
    """Each neuron's response is one of the states x and y."""
    text = "".join(f"neuron z{n} {{\n{body}\n}}\n" for n, body in enumerate(neurons))
    program = write(tmp_path / "p.lp", f"state x\nstate y\n{heading}\n{text}")
    layers = [([[c == "x", c == "y"] for c in columns], [0] * len(columns), None), ([[1] * len(columns)], [0], None)]
    policy = save_network(tmp_path / "n.onnx", layers)
    return result("certify", program, "--policy", policy, "--box", box, *options, code=code)


@pytest.mark.parametrize(
    "box, heading, share",
    [
        ("x=-1:1,y=-1:1", "", 0.25),
        ("x=-1:1,y=0.1", "", 0.25),
        ("x=0.1:0.1,y=0.1", "", 1),
        ("x=-1:1,y=-1:1", "assume x >= 0", 0.5),
        ("x=-1:1,y=-1:1", "assume y <= x", 0.625 / 2),
    ],
)
def test_shares_that_are_known(tmp_path, box, heading, share):
    lower, upper = bracket(certify_identity(tmp_path, [SIGNS.format(0), SIGNS.format(0.5)], box=box, heading=heading))
    assert lower <= share <= upper <= lower + 0.001


def test_sets_that_touch_are_proved_apart(tmp_path):
    found = certify_identity(tmp_path, [SIGNS.format(0.1)] * 2, "--max-conflict-volume", 0)
    assert found["conflict_free"] is True and bracket(found) == (0, 0)


def test_a_share_of_zero_is_not_freedom_from_conflict(tmp_path):
    closed = "0: x <= 0\n1: x > 0\nwhen (-inf, 0) -> 0\nwhen [0, inf) -> 1"
    found = certify_identity(tmp_path, [SIGNS.format(0), closed], "--gap", 1e-9)
    assert found["conflict_free"] is False and found["witness"]["x"] == 0 and bracket(found)[1] < 1e-9


def test_a_domain_without_volume_has_no_share(tmp_path):
    neurons = [SIGNS.format(0), SIGNS.format(0.5)]
    found = certify_identity(tmp_path, neurons, "--max-conflict-volume", 0.9, heading="assume x == y", code=3)
    assert bracket(found) == (None, None) and found["conflict_free"] is False


def test_three_rules_can_conflict_where_no_two_do(tmp_path):
    rules = [f"0: true\n1: {rule}\nwhen (-inf, 0] -> 0\nwhen (0, inf) -> 1" for rule in ("x > 0", "y > 0", "x + y < 0")]
    found = certify_identity(tmp_path, rules, columns="xyy")
    assert found["pairs"] == [] and found["conflict_free"] is False and min(found["witness"].values()) > 0
    assert math.isclose(bracket(found)[0], 0.25, abs_tol=0.001) and bracket(found)[1] >= 0.25


def test_a_gate_does_not_pass_on_silence(tmp_path):
    gate = ["--max-conflict-volume", 0.3]
    found = certify_identity(tmp_path, [SIGNS.format(0), SIGNS.format(2)], "--max-conflict-volume", 0.6, code=1)
    assert [finding["kind"] for finding in found["findings"]] == ["vacuous"] and found["gate"]["status"] == "pass"
    holed = [SIGNS.format(0), "0: x <= 0\n1: x > 0\nwhen (-inf, -0.5] -> 0\nwhen (0.5, inf) -> 1"]
    (finding,) = certify_identity(tmp_path, holed, *gate, code=1)["findings"]
    assert finding["kind"] == "uncovered" and -0.5 < finding["witness"]["x"] <= 0.5
    assert certify_identity(tmp_path, holed, *gate, "--allow", "uncovered")["conflict_free"] is True
