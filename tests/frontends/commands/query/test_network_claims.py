import pytest
from support import POLICIES, ROOT, result, run, trace, write
from support.networks import pendulum_responses, save_network

PENDULUM = ["--policy", ROOT / "examples/pendulum/policy.onnx", "--observation", "cos(theta),sin(theta),theta_dot"]
PENDULUM_BOX = [*PENDULUM, "--box", "theta=-3.1416:3.1416,theta_dot=-8:8"]
PROGRAM = POLICIES / "pendulum.lp"


def test_claims_about_actions():
    claim = ["query", PROGRAM, "0.1 <= theta <= 0.3 and theta_dot > 0", *PENDULUM_BOX, "--implies"]
    proved = result(*claim, "a0 < 0", "--trace", trace("pendulum", "test"))
    assert proved["verdict"] == "proved" and proved["matching_steps"] > 0
    refuted = result(*claim, "z0 + z1 < 0 or z0[0]", "--witnesses", 3, code=1)
    assert refuted["verdict"] == "refuted" and len(refuted["witnesses"]) == 3
    at = pendulum_responses(**refuted["witness"])
    assert at[0] + at[1] >= 0 and refuted["witnesses"][0]["outputs"]["z1"] == pytest.approx(at[1])
    assert result("query", PROGRAM, "z0 > 1", *PENDULUM_BOX, "--implies", "a0 > 0", code=1)["verdict"] == "vacuous"
    assert result("query", PROGRAM, "z1 < 0 and z1[1]", *PENDULUM_BOX, code=1)["verdict"] == "unsat"


def test_a_bundled_policy_brings_its_map_its_box_and_its_limits():
    policy = ["--policy", ROOT / "examples/pendulum/fc.policy"]
    assert result("query", PROGRAM, "true", "--implies", "-2 <= a0 <= 2", *policy)["verdict"] == "proved"
    assert result("query", PROGRAM, "a0 == 2", *policy)["network"]["box"]["theta_dot"]["text"] == "[-8, 8]"


def claim_about(tmp_path, layers, box, conclusion):
    program = write(tmp_path / "p.lp", "state x\nneuron z0 {\n0: true\nwhen (-inf, inf) -> 0\n}\n")
    policy = save_network(tmp_path / "n.onnx", layers)
    return ["query", program, "true", "--implies", conclusion, "--policy", policy, "--box", box]


def test_a_tiny_box_with_a_huge_gain(tmp_path):
    found = result(*claim_about(tmp_path, [([[1e6]], [0], "Relu"), ([[1]], [0], None)], "x=0:4e-6", "z0 <= 3"), code=1)
    assert found["verdict"] == "refuted" and 3e-6 < found["witness"]["x"] <= 4e-6


def test_cancelling_relus(tmp_path):
    layers = [([[1], [1]], [0, 0], "Relu"), ([[1, -1]], [0], None)]
    for claim, arithmetic in [("-0.25 <= a0 <= 0.25", "runtime"), ("0 <= a0 <= 0", "real")]:
        found = result(*claim_about(tmp_path, layers, "x=-1:1", claim), "--arithmetic", arithmetic)
        assert found["verdict"] == "proved"


def test_silu_dips_between_its_ends(tmp_path):
    claim = claim_about(tmp_path, [([[1]], [0], "Silu"), ([[1]], [0], None)], "x=-3:0", "z0 > -0.2784")
    assert result(*claim, code=1)["verdict"] == "refuted"
    assert -0.28 < result("certify", claim[1], *claim[5:])["neurons"][0]["rules"][0]["response"]["lower"] <= -0.2784


def test_a_proof_says_which_arithmetic_it_covers(tmp_path):
    layers = [([[1]], [2**24], None), ([[1]], [-(2**24)], None)]
    arguments = claim_about(tmp_path, layers, "x=0.5", "a0 > 0.25")
    assert run(*arguments, code=3).stdout.startswith("unknown: it holds in real arithmetic, but float32")
    said = run(*arguments, "--arithmetic", "real").stdout
    assert said.startswith("proved") and "real arithmetic on the stored weights" in said


def test_an_undefined_response_proves_nothing(tmp_path):
    layers = [([[1]], [0], "Log"), ([[1]], [0], "Tanh")]
    run(*claim_about(tmp_path, layers, "x=0.1:1", "a0 <= 1"))
    assert result(*claim_about(tmp_path, layers, "x=-1:1", "a0 <= 1"), "--timeout", 0.5, code=3)["verdict"] == "unknown"


def test_a_witness_that_replay_cannot_confirm_is_unknown(tmp_path):
    claim = claim_about(tmp_path, [([[3]], [0], "Tanh"), ([[1]], [0], None)], "x=0:1", "z0 != 0.5")
    assert result(*claim, "--timeout", 0.5, code=3)["verdict"] == "unknown"
