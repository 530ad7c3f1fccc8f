"""Trees fitted elsewhere must send each state to the leaf that their source does."""

import io

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text
from support import refusal, result, run, write


def ensemble(modes, thresholds, kind=TensorProto.FLOAT, before=()):
    """One stump for each mode, on the second of two features. Node 1 is the true branch."""
    count = len(modes)
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["scaled" if before else "x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=np.repeat(range(count), 3),
        nodes_nodeids=[0, 1, 2] * count,
        nodes_featureids=[1, 0, 0] * count,
        nodes_modes=[m for mode in modes for m in (mode, "LEAF", "LEAF")],
        nodes_truenodeids=[1, 0, 0] * count,
        nodes_falsenodeids=[2, 0, 0] * count,
        nodes_values=np.repeat(thresholds, 3).astype(float),
        target_treeids=np.repeat(range(count), 2),
        target_nodeids=[1, 2] * count,
        target_ids=[0, 0] * count,
        target_weights=[1.0, 2.0] * count,
    )
    inputs, outputs = ([helper.make_tensor_value_info(name, kind, [None, size])] for name, size in (("x", 2), ("y", 1)))
    return helper.make_model(helper.make_graph([*before, node], "trees", inputs, outputs))


def imported(tmp_path, text):
    done = run("convert", write(tmp_path / "tree.txt", text), "-o", tmp_path / "a.lp")
    return result("check", tmp_path / "a.lp")["neurons"], done.stderr


def holding(program, state):
    return [neuron["holding"] for neuron in result("explain", program, "--at", state)["neurons"]]


@pytest.mark.parametrize("model", [DecisionTreeRegressor, DecisionTreeClassifier])
def test_printed_trees_match_scikit_learn_at_their_thresholds(model, tmp_path):
    random = np.random.default_rng(0)
    states, names = random.normal(size=(300, 2)).round(1), ["joint angle", "b"]
    tree = model(max_depth=4, random_state=0).fit(states, (states.sum(1) + random.normal(size=300)).round())
    neurons, warnings = imported(
        tmp_path, "My tree\n\n" + export_text(tree, feature_names=names, decimals=17, show_weights=True)
    )
    cuts = tree.tree_.threshold[tree.tree_.feature >= 0]
    probes = random.choice(cuts, (4000, 2)) * (1 + random.integers(-9, 9, (4000, 2)) * 1e-8)
    pd.DataFrame(probes, columns=names).assign(row=range(4000)).to_csv(tmp_path / "t.csv")
    leaves = np.flatnonzero(tree.tree_.feature < 0)
    assert neurons[0]["rules"] == len(leaves) and not warnings
    for label, leaf in enumerate(leaves):
        rows = run("query", tmp_path / "a.lp", f"tree0[{label}]", "--trace", tmp_path / "t.csv", "--rows", "-").stdout
        assert list(pd.read_csv(io.StringIO(rows)).row) == list(np.flatnonzero(tree.apply(probes) == leaf))


def stump(threshold, left="|   |--- value: [1.00]\n", right="|   |--- value: [2.00]\n"):
    return f"|--- feature_12 <= {threshold}\n{left}|--- feature_12 >  {threshold}\n{right}"


def test_printed_trees(tmp_path):
    neurons, warnings = imported(tmp_path, stump("-2.00") + "|--- class: up\n" + stump("inf") + stump("2.50"))
    assert [neuron["reduced"] for neuron in neurons[:3]] == [
        {"0": "feature_12 <= -2", "1": "feature_12 > -2"},
        {"0": "true"},
        {"0": "true"},
    ]
    assert "float32" in warnings and holding(tmp_path / "a.lp", "feature_12=2.5")[3] == ["0"]
    nested = "".join("|   " + line for line in stump("0.41").splitlines(True))
    for text, message in [
        (stump("0.41", right=nested), ":4: no state reaches this branch: printing to 2 decimals"),
        (stump("1.00", left="|   |--- truncated branch of depth 2\n"), ":2: this branch was not printed"),
        (stump("nan"), ':1: the threshold "nan"'),
        (stump("1.00", right=""), "cut short"),
    ]:
        assert message in refusal("convert", write(tmp_path / "tree.txt", text), "-o", tmp_path / "b.lp")


@pytest.mark.parametrize("kind, cast", [(TensorProto.FLOAT, np.float32), (TensorProto.DOUBLE, np.float64)])
def test_onnx_trees(kind, cast, tmp_path):
    modes = {
        "LEQ": np.less_equal,
        "LT": np.less,
        "GTE": np.greater_equal,
        "GT": np.greater,
        "EQ": np.equal,
        "NEQ": np.not_equal,
    }
    stumps = [(mode, threshold) for mode in modes for threshold in (2.5, 0.5, np.float32(0.1))]
    onnx.save(ensemble([f"BRANCH_{mode}" for mode, _ in stumps], [t for _, t in stumps], kind), tmp_path / "t.onnx")
    run("convert", tmp_path / "t.onnx", "-o", tmp_path / "a.lp", "--state", "w,x")
    run("check", tmp_path / "a.lp")
    for x in [2.5, 2.4999999, 2.5000002, 0.5, 0.50000001, 0.5 + 2**-25, 0.49999999, 0.1, 0.10000001]:
        expected = [["1" if modes[mode](float(cast(x)), float(threshold)) else "2"] for mode, threshold in stumps]
        assert holding(tmp_path / "a.lp", f"x={x!r}") == expected


def test_bad_onnx_trees(tmp_path):
    whole = ensemble(["BRANCH_LT"], [1]).SerializeToString()
    scaled = ensemble(["BRANCH_LT"], [1], before=[helper.make_node("Scaler", ["x"], ["scaled"])])
    cases = [(scaled.SerializeToString(), '"Scaler"'), (ensemble(["BRANCH_LT"], [np.nan]).SerializeToString(), "NaN")]
    for content, message in cases + [(whole[:size], "t.onnx") for size in (0, 2, 50, len(whole) - 4)]:
        (tmp_path / "t.onnx").write_bytes(content)
        assert message in refusal("convert", tmp_path / "t.onnx", "-o", tmp_path / "a.lp")
