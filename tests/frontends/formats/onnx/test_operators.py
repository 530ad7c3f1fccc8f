"""ONNX's operators, through the command. operators_test.cpp has the conformance cases."""

import pandas as pd
import pytest
from support import ROOT, result, run, write

CASES = ROOT / "tests/data/cases"


def outcome(case, claim, *options, code):
    arguments = ["query", "p.lp", "true", "--implies", claim, "--policy", *options]
    return result(*arguments, cwd=CASES / case, code=code)["verdict"]


def actions(case, tmp_path):
    run("record", "m.onnx", "--trace", "s.csv", "-o", tmp_path / "out.csv", cwd=CASES / case)
    return pd.read_csv(tmp_path / "out.csv").filter(regex=r"^a\d").to_numpy().tolist()


def test_a_constant_lies_beside_its_model():
    assert outcome("external-constant", "z0 < 0", "new/m.onnx", code=1) == "refuted"


def test_the_mean_of_integers_is_an_integer():
    options = ["n.onnx", "--layer", "h", "--box", "x=1:2"]
    assert outcome("integer-mean", "z0 >= 3.2*x", *options, code=1) == "refuted"
    assert outcome("integer-mean", "z0 == 3*x", *options, "--arithmetic", "real", code=0) == "proved"


def test_division_by_a_constant_is_exact():
    assert outcome("proof-clip-then-divide", "a0 <= 0.25", "policy.onnx", code=0) == "proved"
    assert outcome("proof-clip-then-divide", "a0 < 0.25", "policy.onnx", code=1) == "refuted"


def test_a_backward_slice_starts_at_an_element(tmp_path):
    assert actions("slice-negative-step", tmp_path) == [[1, 1, 5, 3]]


def test_where_selects(tmp_path):
    assert actions("where-inf", tmp_path) == [[2], [2], [1]]
    assert outcome("where-inf", "a0 == 2", "m.onnx", code=0) == "proved"
    assert outcome("where-inf", "a0 == 0", "m.onnx", code=1) == "refuted"


def test_a_tiny_coefficient_is_not_taken_for_zero():
    options = ["n.onnx", "--layer", "h", "--box", "x=0:1", "--timeout", 1]
    assert outcome("timeout-tiny-coefficient", "z0+1e-400*x<=x", *options, code=None) in ("refuted", "unknown")


@pytest.mark.parametrize(
    "premise, claim, verdict",
    [
        ("s0 <= 0 and s1 > 0 and s2 > s1 + 0.001", "a0 == 2", "proved"),
        ("s1 <= 0 and s2 <= 0", "a0 == 0", "proved"),
        ("s0 > 0 and s2 <= 0", "a0 <= 1", "proved"),
        ("s0 <= 0", "a0 >= 1", "refuted"),
    ],
)
def test_claims_about_masked_actions(premise, claim, verdict, tmp_path):
    ranges = "".join(f"state s{i} in [-1, 1]\n" for i in range(3))
    program = write(tmp_path / "p.lp", ranges + "neuron z0 {\n0: true\n}\n")
    found = result("query", program, premise, "--implies", claim, "--policy", CASES / "where-inf/m.onnx", code=None)
    assert found["verdict"] == verdict
