import json
import shutil

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper, numpy_helper
from support import POLICIES, ROOT, refusal, trace, write
from support.traces import recorded

EXAMPLES = ROOT / "examples/pendulum"
SAMPLES = ROOT / "tests/data/onnx"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())
ANGLE = ["--observation", "cos(theta),sin(theta),theta_dot"]


@pytest.mark.parametrize(
    "policy, task, options",
    [
        (EXAMPLES / "policy.onnx", "pendulum", ANGLE),
        (POLICIES / "pendulum_dynamo_default.onnx", "pendulum", ANGLE),
        (POLICIES / "cartpole.onnx", "cartpole", []),
        (POLICIES / "cartpole_dynamo.onnx", "cartpole", []),
        (POLICIES / "halfcheetah.onnx", "halfcheetah", []),
    ],
)
def test_stable_baselines_exports_reproduce_their_traces(policy, task, options, tmp_path):
    source = pd.read_csv(trace(task, "test"))
    ours = recorded(tmp_path, policy, "--trace", trace(task, "test"), *options)
    limit = 2 if task == "pendulum" else 1
    ours = ours.assign(**ours.filter(regex=r"^a\d").clip(-limit, limit))
    assert list(ours.columns) == list(source.columns)
    assert (ours - source).abs().max().max() < 1e-5


@pytest.mark.parametrize("name", EXPECTED["actions"])
def test_pytorch_exports_agree_with_onnx_runtime(name, tmp_path):
    steps = pd.DataFrame(EXPECTED["states"], columns=list("uvw")).assign(
        episode=[0] * 4 + [1] * 4, step=[0, 1, 2, 3] * 2
    )
    order = steps.sort_values(["step", "episode"]).index
    steps.loc[order].to_csv(tmp_path / "t.csv", index=False)
    ours = recorded(tmp_path, SAMPLES / name, "--trace", tmp_path / "t.csv")
    assert ours[["a0", "a1"]].to_numpy() == pytest.approx(np.array(EXPECTED["actions"][name])[order], abs=1e-5)
    assert ours.filter(regex="^z").shape[1] == (18 if "branching" in name else 4)


def save_model(path, nodes, inputs, outputs, **weights):
    def ports(shapes):
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in shapes.items()]

    stored = [numpy_helper.from_array(np.array(value, "f4"), name) for name, value in weights.items()]
    onnx.save(helper.make_model(helper.make_graph(nodes, "g", ports(inputs), ports(outputs), stored)), path)
    return path


def test_memory_restarts_with_each_episode(tmp_path):
    nodes = [
        helper.make_node("Mul", ["s", "half"], ["kept"]),
        helper.make_node("Add", ["kept", "x"], ["s_out"]),
        helper.make_node("MatMul", ["s_out", "w"], ["y"]),
        helper.make_node("Unheard", ["x"], ["value"]),
    ]
    model = save_model(
        tmp_path / "m.onnx",
        nodes,
        {"x": [1, 1], "s": [1, 1]},
        {"s_out": [1, 1], "y": [1, 1], "value": [1, 1]},
        half=0.5,
        w=[[1]],
    )
    source = write(tmp_path / "t.csv", "episode,x\n0,2\n0,2\n1,2\n")
    assert list(recorded(tmp_path, model, "--trace", source, "--layer", "s_out").z0) == [2, 3, 2]
    assert "operator Unheard is not supported" in refusal("record", model, "--list-layers", "--layer", "value")


def test_dense_layers_written_as_convolutions(tmp_path):
    kernel, head = np.arange(6).reshape(2, 1, 1, 3) / 10, [[1], [-2]]
    nodes = [
        helper.make_node("Conv", ["x", "k", "b"], ["c"]),
        helper.make_node("Relu", ["c"], ["h"]),
        helper.make_node("Flatten", ["h"], ["f"]),
        helper.make_node("MatMul", ["f", "w"], ["y"]),
    ]
    model = save_model(tmp_path / "m.onnx", nodes, {"x": [1, 1, 1, 3]}, {"y": [1, 1]}, k=kernel, b=[0.1, -0.2], w=head)
    ours = recorded(tmp_path, model, "--sample", 200, "--box", "s1=2:3,-1:1")
    hidden = np.maximum(ours[["s0", "s1", "s2"]].to_numpy() @ kernel.reshape(2, 3).T + [0.1, -0.2], 0)
    assert ours[["z0", "z1", "a0"]].to_numpy() == pytest.approx(np.c_[hidden, hidden @ head], abs=1e-6)
    assert ours.s1.between(2, 3).all() and ours.s0.min() < -0.9 < 0.9 < ours.s0.max()


def test_rearrangements_agree_with_numpy(tmp_path):
    def integers(name, *values):
        return helper.make_node("Constant", [], [name], value_ints=values)

    nodes = [
        integers("shape", 2, -1),
        integers("twice", 1, 2),
        integers("last", -1),
        integers("far", -99),
        integers("back", -2),
        integers("picks", 2, 0),
        helper.make_node("Reshape", ["x", "shape"], ["r"]),
        helper.make_node("Transpose", ["r"], ["t"]),
        helper.make_node("Tile", ["t", "twice"], ["d"]),
        helper.make_node("Gather", ["d", "picks"], ["g"]),
        helper.make_node("Slice", ["g", "last", "far", "last", "back"], ["s"]),
        helper.make_node("MatMul", ["s", "w"], ["y"]),
    ]
    model = save_model(tmp_path / "m.onnx", nodes, {"x": [1, 6]}, {"y": [2, 1]}, w=[[1], [1]])
    ours = recorded(tmp_path, model, "--sample", 1, "--box", "-1:1", "--layer", "s")
    expected = np.tile(ours.filter(regex=r"^s\d").to_numpy().reshape(2, -1).T, (1, 2))[[2, 0], ::-2]
    assert list(ours.filter(regex="^z").iloc[0]) == list(expected.ravel())


def test_external_weights(tmp_path):
    model = onnx.load(EXAMPLES / "policy.onnx")
    onnx.save(model, str(tmp_path / "m.onnx"), save_as_external_data=True, location="m.data", size_threshold=0)
    assert recorded(tmp_path, tmp_path / "m.onnx", "--env", "pendulum").equals(
        recorded(tmp_path, EXAMPLES / "policy.onnx", "--env", "pendulum")
    )
    (tmp_path / "m.data").write_bytes((tmp_path / "m.data").read_bytes()[:-1])
    assert "m.data is truncated" in refusal("record", tmp_path / "m.onnx", "--list-layers")


def test_bad_policies(tmp_path):
    shutil.copy(POLICIES / "pendulum_dynamo_default.onnx", tmp_path)
    assert ".onnx.data, which is missing" in refusal(
        "ablate", tmp_path / "pendulum_dynamo_default.onnx", "--env", "pendulum"
    )
    for name in ["policy.onnx", "ncp.policy"]:
        whole = (EXAMPLES / name).read_bytes()
        for size in [0, 30, len(whole) // 2, len(whole) - 4]:
            (tmp_path / name).write_bytes(whole[:size])
            assert name in refusal("record", tmp_path / name, "--list-layers")
    record = ["record", EXAMPLES / "policy.onnx", "-o", tmp_path / "out.csv"]
    assert "--observation" in refusal(*record, "--trace", trace("pendulum", "test"))
    assert "cartpole gives 4" in refusal(*record, "--env", "cartpole")
    assert "did you mean" in refusal(*record, "--env", "pendulum", "--layer", "Tanh")
    assert not (tmp_path / "out.csv").exists()
