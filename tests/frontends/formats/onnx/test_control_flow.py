"""Branches, sequences, computed indices and noise, in models that are made by hand."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import refusal, result, write
from support.traces import recorded

node = helper.make_node


def ports(*names, shape=None):
    return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]


def model(tmp_path, nodes, shape=(1, 2), **constants):
    """From `x` to `h`, which is then both the layer and the action."""
    arrays = {name: np.array(value) for name, value in constants.items()}
    stored = [numpy_helper.from_array(a.astype("f4") if a.dtype == float else a, name) for name, a in arrays.items()]
    graph = helper.make_graph(nodes, "g", ports("x", shape=shape), ports("h"), stored)
    onnx.save(helper.make_model(graph), tmp_path / "m.onnx")
    return [tmp_path / "m.onnx", "--layer", "h"]


def actions(tmp_path, policy, rows):
    trace = write(tmp_path / "t.csv", "u,v\n" + "".join(f"{u},{v}\n" for u, v in rows))
    return recorded(tmp_path, *policy, "--trace", trace).filter(regex=r"^a\d").to_numpy().tolist()


def verdict(tmp_path, policy, u, claim):
    spec = write(tmp_path / "r.lp", f"format 2\nstate u in {u}\nstate v in [0, 1]\nrequire it: {claim}\n")
    return result("verify", spec, "--policy", *policy, "--timeout", 2, code=None)["requirements"][0]["verdict"]


def test_a_branch_that_depends_on_the_input(tmp_path):
    def branch(op):
        return helper.make_graph([node(op, ["doubled"], ["out"])], op, [], ports("out"))

    nodes = [
        node("Add", ["x", "x"], ["doubled"]),
        node("ReduceMin", ["x"], ["least"]),
        node("Greater", ["least", "zero"], ["positive"]),
        node("If", ["positive"], ["h"], then_branch=branch("Identity"), else_branch=branch("Neg")),
    ]
    policy = model(tmp_path, nodes, zero=0.0)
    assert actions(tmp_path, policy, [(1, 2), (-1, 2)]) == [[2, 4], [2, -4]]
    assert verdict(tmp_path, policy, [-2, -1], "a0 >= 1.9") == "proved"
    assert verdict(tmp_path, policy, [1, 2], "a0 >= 1.9") == "refuted"


@pytest.mark.parametrize("op, truths", [("Equal", [1, 0]), ("GreaterOrEqual", [1, 1]), ("LessOrEqual", [1, 0])])
def test_a_comparison_with_nan_is_false(op, truths, tmp_path):
    nodes = [node("Sqrt", ["x"], ["root"]), node(op, ["root", "one"], ["holds"]), node("Cast", ["holds"], ["h"], to=1)]
    assert actions(tmp_path, model(tmp_path, nodes, one=1.0), [(1, 4), (-1, -1)]) == [truths, [0, 0]]


def test_parts_of_a_sequence(tmp_path):
    nodes = [node("SplitToSequence", ["x"], ["both"], axis=1, keepdims=0), node("SequenceAt", ["both", "last"], ["h"])]
    assert actions(tmp_path, model(tmp_path, nodes, last=-1), [(1, 2)]) == [[2]]


def test_nothing_is_proved_of_an_index_out_of_range(tmp_path):
    nodes = [node("Cast", ["x"], ["index"], to=TensorProto.INT64), node("Gather", ["table", "index"], ["h"])]
    policy = model(tmp_path, nodes, table=[5.0, 7.0, 6.0])
    assert actions(tmp_path, policy, [(1.9, -1.5), (-3, 2)]) == [[7, 6], [5, 6]]
    assert verdict(tmp_path, policy, [0, 2.4], "a0 >= 5") == "proved"
    assert verdict(tmp_path, policy, [0, 2.4], "a0 <= 6.5") == "refuted"
    assert verdict(tmp_path, policy, [0, 3.5], "a0 >= 5") != "proved"


@pytest.mark.parametrize(
    "noise, mean",
    [
        (node("RandomNormal", [], ["noise"], shape=[2], mean=3.0), 3),
        (node("RandomUniform", [], ["noise"], shape=[2], low=1.0, high=2.0), 1.5),
        (node("RandomUniformLike", ["x"], ["noise"]), 0.5),
    ],
)
def test_noise_becomes_its_mean(noise, mean, tmp_path):
    policy = model(tmp_path, [noise, node("Mul", ["x", "noise"], ["h"])])
    assert actions(tmp_path, policy, [(2, 4)]) == [[2 * mean, 4 * mean]]


def test_rows_that_only_a_constant_has(tmp_path):
    policy = model(tmp_path, [node("Add", ["x", "rows"], ["h"])], ["batch", 2], rows=[[1.0, 2.0]] * 8)
    assert actions(tmp_path, policy, [(2, 4)]) == [[3, 6]]


def test_an_operator_of_another_domain_is_not_taken_for_its_namesake(tmp_path):
    policy = model(tmp_path, [node("Attention", ["x", "x", "x"], ["h"], domain="com.microsoft")])
    assert "operator com.microsoft.Attention is not supported" in refusal("record", *policy, "--list-layers")
