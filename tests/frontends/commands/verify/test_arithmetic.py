"""What --arithmetic runtime proves and what it does not, against NumPy's float32."""

import numpy as np
import pytest
from support import refusal, result, run, write
from support.networks import model, random_relu_layers, save_network

F = np.float32


def verdicts(tmp_path, network, box, *claims, options=()):
    text = "".join(f"state {name} in {side}\n" for name, side in box.items())
    text += "".join(f"require r{i}: {claim}\n" for i, claim in enumerate(claims))
    found = result("verify", write(tmp_path / "r.lp", text), "--policy", network, "--timeout", 5, *options, code=None)
    assert found["arithmetic"] == ("real" if "real" in options else "runtime")
    return ["real only" if r["only_in_real_arithmetic"] else r["verdict"] for r in found["requirements"]]


def after_layer(tmp_path, *lines, **weights):
    lines = ["h = MatMul(x, w)", *lines]
    return model(tmp_path / "n.onnx", lines, {"x": [1, 2]}, {"y": [1, 2]}, w=[[3.1, -2.7], [1.3, 0.9]], **weights)


SQUARE = {"p": "[-9, 9]", "q": "[-9, 9]"}


def test_clamps_and_exact_operations_stay_exact(tmp_path):
    lines = ["c = Clip(h, lo, hi)", "s = Mul(c, three)", "t = Sub(s, hi)", "y = Neg(t)"]
    network = after_layer(tmp_path, *lines, lo=-1.0, hi=1.0, three=3.0)
    for options in ([], ["--proofs", tmp_path / "p.jsonl"], ["--check-proofs", tmp_path / "p.jsonl"]):
        assert verdicts(tmp_path, network, SQUARE, "-2 <= a0 <= 4", options=options) == ["proved"]


def test_a_product_that_rounds_past_its_limit(tmp_path):
    assert float(F(0.7)) * 10 < 7 <= F(0.7) * F(10)
    network = after_layer(tmp_path, "c = Clip(h, lo, hi)", "y = Mul(c, ten)", lo=0.0, hi=0.7, ten=10.0)
    assert verdicts(tmp_path, network, SQUARE, "a0 < 7", "0 <= a0 <= 7.00001") == ["real only", "proved"]


def test_a_limit_that_the_model_computes_is_rounded(tmp_path):
    network = after_layer(tmp_path, "hi = Mul(a, ten)", "y = Min(h, hi)", a=0.7, ten=10.0)
    assert verdicts(tmp_path, network, SQUARE, "a0 < 7", "a0 <= 7") == ["refuted", "proved"]


def test_a_bias_that_is_added_first(tmp_path):
    """Fused, each of 64 ones is lost against 2^24."""
    assert sum([F(1)] * 64, F(2**24)) == 2**24
    lines = ["h = MatMul(x, spread)", "r = Relu(h)", "s = MatMul(r, ones)", "y = Add(s, bias)"]
    weights = dict(spread=np.ones((1, 64)), ones=np.ones((64, 1)), bias=[2.0**24])
    network = model(tmp_path / "n.onnx", lines, {"x": [1, 1]}, {"y": [1, 1]}, **weights)
    claims = f"a0 > {2**24}", f"a0 > {2**24 - 1000}"
    assert verdicts(tmp_path, network, {"p": "[1, 1]"}, *claims) == ["real only", "proved"]


def test_a_cast_to_float16(tmp_path):
    assert np.float16(1.0004) == 1
    lines = ["r = Relu(x)", ("n = Cast(r)", {"to": 10}), ("y = Cast(n)", {"to": 1})]
    network = model(tmp_path / "n.onnx", lines, {"x": [1, 1]}, {"y": [1, 1]})
    assert verdicts(tmp_path, network, {"p": "[1.0004, 2]"}, "a0 > 1", "0.999 <= a0 <= 2") == ["real only", "proved"]
    assert verdicts(tmp_path, network, {"p": "[1, 70000]"}, "a0 <= 80000") == ["real only"]


@pytest.mark.parametrize("last, far", [("Softmax", "proved"), ("Exp", "real only")])
def test_scores_that_tie(tmp_path, last, far):
    """exp(1e-9) is 1, and both exponentials underflow below -104."""
    network = model(tmp_path / "n.onnx", ["r = Neg(x)", f"y = {last}(r)"], {"x": [1, 2]}, {"y": [1, 2]})
    choice = ["--action", "argmax(y)"]
    close = {"p": "[0, 0]", "q": "[-0.000000002, -0.000000001]"}
    assert verdicts(tmp_path, network, close, "a0 == 1", options=choice) == ["real only"]
    assert verdicts(tmp_path, network, {"p": "[120, 121]", "q": "[110, 111]"}, "a0 == 1", options=choice) == [far]


def test_a_mask_of_the_least_float32(tmp_path):
    network = after_layer(tmp_path, "y = Add(h, mask)", mask=[np.finfo(F).min, 0])
    assert verdicts(tmp_path, network, SQUARE, "a0 == 1", options=["--action", "argmax(y)"]) == ["proved"]


def test_a_layer_normalisation_stays_defined(tmp_path):
    lines = ["h = MatMul(x, w)", "n = LayerNormalization(h, one)", "y = Clip(n, lo, hi)"]
    weights = dict(w=np.random.default_rng(0).normal(size=(2, 64)), one=np.ones(64), lo=-1.0, hi=1.0)
    network = model(tmp_path / "n.onnx", lines, {"x": [1, 2]}, {"y": [1, 64]}, **weights)
    assert verdicts(tmp_path, network, SQUARE, "-1 <= a0 <= 1") == ["proved"]


@pytest.mark.parametrize("gain, verdict", [(1.0, "proved"), (2.0, "real only")])
def test_memory_that_overflows(tmp_path, gain, verdict):
    """Doubled at each step it is infinite after 128, and infinity times 0 is no number."""
    lines = ["g = Mul(state, gain)", "next_state = Add(g, x)", "s = Mul(next_state, x)", "y = Clip(s, lo, hi)"]
    ports = {"x": [1, 1], "state": [1, 1]}, {"y": [1, 1], "next_state": [1, 1]}
    network = model(tmp_path / "n.onnx", lines, *ports, gain=gain, lo=-1.0, hi=1.0)
    options = ["--memory", "state=next_state", "--action", "y"]
    assert verdicts(tmp_path, network, {"p": "[0, 1]"}, "a0 <= 1", options=options) == [verdict]


def test_a_closed_loop_whose_action_rounds(tmp_path):
    network = model(tmp_path / "n.onnx", ["h = Tanh(x)", "y = Mul(h, two)"], {"x": [1, 1]}, {"y": [1, 1]}, two=2.0)
    text = "state p\nplant {\n  next p = p\n}\nstart p == 9\nrequire r: always [0, 2] a0 <= 2\n"
    arguments = "verify", write(tmp_path / "r.lp", text), "--policy", network, "--timeout", 5
    found = result(*arguments, code=3)["requirements"][0]
    assert found["only_in_real_arithmetic"] and found["provable"] == "a0 <= 2.000002"
    run(*arguments, "--arithmetic", "real")


def test_neurons_in_another_order_round_differently(tmp_path):
    random = np.random.default_rng(0)
    old = random_relu_layers(random, [2, 32, 1])
    new = [(old[0][0][::-1], old[0][1][::-1], "Relu"), (old[1][0][:, ::-1], *old[1][1:])]
    files = save_network(tmp_path / "old.onnx", old), save_network(tmp_path / "new.onnx", new)
    terms = np.maximum(random.uniform(-1, 1, (200, 2)).astype(F) @ old[0][0].T + old[0][1], 0) * old[1][0]
    seen = abs(terms.cumsum(axis=1)[:, -1] - terms[:, ::-1].cumsum(axis=1)[:, -1]).max()
    found = result("diff", *files, "--box=-1:1")
    assert found["identical"] and 0 < seen <= found["action_gap"]["upper"] < 2e-4
    assert "round" in run("diff", *files, "--box=-1:1", "--max-action-gap", 0, code=3).stdout
    run("diff", *files, "--box=-1:1", "--max-action-gap", 0, "--arithmetic", "real")
    run("diff", files[0], files[0], "--box=-1:1", "--max-action-gap", 0)


@pytest.mark.parametrize(
    "column, kind, saturates",
    [([100, 29, 0], "i1", True), ([64, 64, -64], "i1", False), ([99, -99, 99], "i1", False), ([200] * 3, "u1", False)],
)
def test_int8_products_that_saturate(tmp_path, column, kind, saturates):
    lines = ["q = QuantizeLinear(x, scale)", "d = DequantizeLinear(q, scale)", "w = DequantizeLinear(stored, scale)"]
    weights = dict(scale=0.01, stored=np.array([column, [1, 1, 1]], kind).T)
    network = model(tmp_path / "n.onnx", [*lines, "y = MatMul(d, w)"], {"x": [1, 3]}, {"y": [1, 2]}, **weights)
    box = {name: "[0, 1]" for name in "pqr"}
    assert verdicts(tmp_path, network, box, "a0 <= 9") == ["unknown" if saturates else "proved"]
    assert verdicts(tmp_path, network, box, "a0 <= 9", options=["--arithmetic", "real"]) == ["proved"]


def test_a_cast_of_an_integer_rounds(tmp_path):
    assert np.float16(4099) == 4100
    lines = ["r = Relu(x)", ("i = Cast(r)", {"to": 6}), ("n = Cast(i)", {"to": 10}), ("y = Cast(n)", {"to": 1})]
    network = model(tmp_path / "n.onnx", lines, {"x": [1, 1]}, {"y": [1, 1]})
    first, second = verdicts(tmp_path, network, {"p": "[4000, 4099]"}, "a0 <= 4099", "a0 <= 4110")
    assert first != "proved" == second


def test_rules_have_no_runtime(tmp_path):
    rules = write(tmp_path / "rules.lp", "state x\npolicy {\naction a0\nif x <= 0\na0 = 0\nelse\na0 = 0.1 * x\n}\n")
    ask = ["verify", write(tmp_path / "r.lp", "state x in [0, 1]\nrequire r: a0 <= 0.1\n"), "--policy", rules]
    run(*ask)
    assert "lpcheck export" in refusal(*ask, "--arithmetic", "runtime")
