"""Functions, loops and quantised operators against ONNX Runtime; sparse layers; and what is not known."""

import json

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import helper
from support import ROOT, refusal, result, write
from support.networks import forward, save_network
from support.traces import recorded

FOLDER = ROOT / "tests/data/onnx/rewritten"
OUTPUTS = json.loads((FOLDER / "outputs.json").read_text())


def log_of(tmp_path, rows):
    pd.DataFrame(rows).add_prefix("s").to_csv(tmp_path / "rows.csv", index=False)
    return ["--trace", tmp_path / "rows.csv", "--state", "s*"]


@pytest.mark.parametrize("name", ["functions", "loop", "operators", "uint16", "dynamic"])
def test_actions_are_those_of_onnx_runtime(name, tmp_path):
    steps = recorded(tmp_path, FOLDER / f"{name}.onnx", *log_of(tmp_path, OUTPUTS["inputs"]))
    # A value that lies halfway between two steps of a quantiser may round either way.
    assert np.mean(abs(steps[["a0", "a1"]].to_numpy() - OUTPUTS[name]) > 1e-3) <= 0.03


def changed(tmp_path, name, change):
    model = onnx.load(str(FOLDER / f"{name}.onnx"))
    change(model)
    onnx.save(model, str(tmp_path / "m.onnx"))
    return refusal("inspect", tmp_path / "m.onnx")


def stop_on_input(model):
    body = model.graph.node[1].attribute[0].g
    body.node.insert(4, helper.make_node("ReduceMin", ["n"], ["least"], keepdims=0))
    body.node[5].input[:] = ["least", "least"]


def never_stop(model):
    model.graph.node[1].input[0] = ""
    model.graph.node[1].attribute[0].g.node[4].CopyFrom(helper.make_node("Identity", ["go"], ["more"]))


def call_itself(model):
    model.functions[1].node[0].op_type = "Twice"


def attribute(name, value, node):
    return lambda model: model.graph.node[node].attribute.append(helper.make_attribute(name, value))


@pytest.mark.parametrize(
    "name, change, message",
    [
        ("loop", stop_on_input, "the number of its rounds depends on the input"),
        ("loop", never_stop, "more than 10,000 rounds"),
        ("loop", attribute("scale", 2.0, 0), 'operator MatMul: its attribute "scale" is not supported'),
        ("loop", lambda model: setattr(model.opset_import[0], "version", 99), "opset 99 is newer"),
        ("functions", call_itself, "call each other"),
        ("functions", attribute("gain", 2.0, 0), 'function "Block" has no attribute "gain"'),
    ],
)
def test_what_is_not_known_is_refused(name, change, message, tmp_path):
    assert message in changed(tmp_path, name, change)


def test_sparse_layers_compute_and_overflow_as_dense_ones_do(tmp_path):
    random = np.random.default_rng(0)
    sparse = np.eye(200)[random.permutation(200)] * random.normal(size=200)
    wide = random.normal(size=(200, 2))
    wide[0] = [1e30, 0]
    sparse[:, 0] = 0
    last = random.normal(size=(1, 200))
    layers = [(wide, np.zeros(200), "Relu"), (sparse, random.normal(size=200), "Relu"), (last, [0], None)]
    network = save_network(tmp_path / "n.onnx", layers)
    rows = random.normal(size=(20, 2))
    found = recorded(tmp_path, network, *log_of(tmp_path, rows)).a0
    assert np.allclose(found, forward(layers, rows)[-1].ravel(), atol=1e-3)

    def verdict(reach):
        text = f"format 2\nstate u in [0, {reach}]\nstate v in [0, 1]\nrequire it: a0 <= 1e20\n"
        found = result("verify", write(tmp_path / "r.lp", text), "--policy", network, "--timeout", 2, code=None)
        return found["requirements"][0]["verdict"]

    # No weight reads the first neuron, but an infinity times zero is no number.
    assert verdict(1) == "proved" and verdict(1e10) != "proved"
