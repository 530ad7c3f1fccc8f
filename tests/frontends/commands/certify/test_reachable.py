"""`certify` and `query` over the states that can be reached, against simulations in NumPy."""

import numpy as np
from support import POLICIES, ROOT, refusal, result, run, write
from support.networks import save_network

START = ROOT / "examples/pendulum/closed_loop.lp"
BOX = ["--box", "theta=-3.1416:3.1416,theta_dot=-8:8"]
PENDULUM = [POLICIES / "pendulum.lp", "--policy", ROOT / "examples/pendulum/policy.onnx", "--env", "pendulum"]

# The responses are x and y. The rules of each pair with equal labels exclude each other.
RULES = """state x in [-4, 4]
state y in [-4, 4]
neuron z0 {
  0: x < -3
  1: x > 3
  when (-inf, 1] -> 0
  when (1, inf) -> 1
}
neuron z1 {
  0: x > -3 and y < 5
  1: x < 3
  when (-inf, 1] -> 0
  when (1, inf) -> 1
}
"""
PLANT = "plant {\n next x = 0.5*x\n next y = 0.5*y + 0.8*x\n}\nstart 1.5 <= x <= 1.6 and y == 0\n"


def arguments(tmp_path, plant=PLANT):
    policy = save_network(tmp_path / "p.onnx", [(np.eye(2), [0, 0], "Relu"), ([[1, 1]], [0], None)])
    return [write(tmp_path / "rules.lp", RULES), "--policy", policy, "--plant", write(tmp_path / "plant.lp", plant)]


def test_certify_tells_which_conflicts_a_trajectory_meets(tmp_path):
    found = result("certify", *arguments(tmp_path), "--gap", 0.05)
    # The state goes from (1.5, 0) to (0.75, 1.2), (0.375, 1.2) and (0.19, 0.9), so both are never above 1 together.
    pairs = {tuple(rule["label"] for rule in pair["rules"]): pair for pair in found["reachable"]["pairs"]}
    assert {labels: pair["verdict"] for labels, pair in pairs.items()} == {("0", "0"): "sat", ("1", "1"): "unsat"}
    assert pairs["0", "0"]["time"] == 3 and found["reachable"]["covered"]
    box = found["network"]["box"]
    assert -0.2 < box["x"]["lower"] <= 0 and 1.6 <= box["x"]["upper"] < 1.8 and 1.28 <= box["y"]["upper"] < 1.5

    early = result("certify", *arguments(tmp_path), "--gap", 0.05, "--horizon", 2)["reachable"]
    assert early["pair_counts"] == {"total": 2, "unknown": 0, "sat": 0, "unsat": 2}


def test_a_limit_does_not_pass_if_the_robot_leaves_the_box(tmp_path):
    leaving = arguments(tmp_path, PLANT.replace("0.8*x", "8*x"))
    found = result("certify", *leaving, "--max-conflict-volume", 1, code=3)
    assert not found["reachable"]["covered"]


def test_query_says_whether_a_region_is_reached(tmp_path):
    program, *options = arguments(tmp_path)
    found = result("query", program, "y > 1.25 and z1[1]", *options)
    assert found["verdict"] == "sat" and 0.8 * found["witness"]["x"] > 1.25 and found["trajectory"][-1]["time"] == 1
    assert result("query", program, "y > 1.29", *options, code=1)["verdict"] == "unsat"
    assert result("query", program, "z0[1]", *options, code=1)["verdict"] == "unsat"
    assert result("query", program, "y > 1", "--implies", "x < 0.81", *options)["verdict"] == "proved"
    assert result("query", program, "y > 1", "--implies", "x < 0.79", *options, code=1)["verdict"] == "refuted"
    assert result("query", program, "y > 2", "--implies", "x < 0", *options, code=1)["verdict"] == "vacuous"
    assert "--horizon needs a plant" in refusal("query", program, "y > 1", "--horizon", 3)


def test_an_upright_pendulum_meets_few_of_its_conflicts():
    whole = result("certify", *PENDULUM[:3], "--observation", "cos(theta),sin(theta),theta_dot", "--gap", 0.1, *BOX)
    upright = result("certify", *PENDULUM, "--plant", START, "--gap", 0.1)["reachable"]
    assert upright["covered"] and upright["pair_counts"]["unknown"] == 0
    assert upright["pair_counts"]["sat"] < whole["pair_counts"]["sat"]
    assert "can be reached at any time" in run("certify", *PENDULUM, "--plant", START, "--gap", 0.1).stdout
