"""ONNX's operators, through the command. operators_test.cpp has the conformance cases."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, refusal, result, run, write
from support.networks import model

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


QUANTISED = ["q = QuantizeLinear(h, step, zero)", "d = DequantizeLinear(q, step, zero)"]
PAIRS = {"kernel_shape": [2], "strides": [2]}


@pytest.mark.parametrize(
    "lines",
    [
        [*QUANTISED, ("y = AveragePool(d)", PAIRS | {"ceil_mode": 1, "count_include_pad": 1})],
        [("y = MaxPool(h)", PAIRS | {"dilations": [2], "auto_pad": "SAME_UPPER"})],
        [("y = ConvTranspose(h, kernel)", {"strides": [3], "auto_pad": "SAME_UPPER"})],
        [("y = Resize(h, , scales)", {"mode": "linear"})],
    ],
    ids=["average", "dilated", "transposed", "resized"],
)
def test_what_runtimes_compute_differently_is_refused(lines, tmp_path):
    weights = dict(step=0.01, zero=np.uint8(0), kernel=np.ones((1, 1, 2)), scales=[1, 1, 1.1])
    network = model(tmp_path / "n.onnx", ["h = Relu(x)", *lines], {"x": [1, 1, 5]}, {"y": None}, **weights)
    states = write(tmp_path / "s.csv", "s0,s1,s2,s3,s4\n1,2,3,4,5\n")
    assert "differ" in refusal("record", network, "--trace", states, "-o", tmp_path / "out.csv")


def test_a_cast_to_float16_rounds_in_measures(tmp_path):
    lines = [("n = Cast(x)", {"to": 10}), ("w = Cast(n)", {"to": 1}), "y = Relu(w)"]
    network = model(tmp_path / "n.onnx", lines, {"x": [1, 1]}, {"y": [1, 1]})
    run("record", network, "--trace", write(tmp_path / "s.csv", "s0\n1000.2\n"), "-o", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").a0[0] == np.float16(1000.2) == 1000


def test_products_can_saturate_behind_a_slice(tmp_path):
    lines = ["h = Relu(x)", *QUANTISED, "e = Slice(d, start, end, axis)", "w = DequantizeLinear(raw, step, naught)"]
    weights = dict(step=0.01, zero=np.uint8(0), naught=np.int8(0), raw=np.full((4, 1), 127, "i1"))
    weights |= dict(start=[0], end=[4], axis=[1])
    network = model(tmp_path / "n.onnx", [*lines, "y = MatMul(e, w)"], {"x": [1, 5]}, {"y": [1, 1]}, **weights)
    text = "".join(f"state s{i} in [0, 2]\n" for i in range(5)) + "require r: a0 <= 20\n"
    assert "saturat" in run("verify", write(tmp_path / "r.lp", text), "--policy", network, code=3).stdout
