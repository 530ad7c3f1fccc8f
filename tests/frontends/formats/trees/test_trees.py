"""Trees fitted elsewhere must send each state to the leaf that their source does."""

import io
import re

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import TensorProto, helper
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_text
from support import ROOT, refusal, result, run, write

CASES = ROOT / "tests/data/cases"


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
    scaled = ensemble(["BRANCH_LT"], [1], before=[helper.make_node("Binarizer", ["x"], ["scaled"])])
    cases = [(scaled.SerializeToString(), "Binarizer"), (ensemble(["BRANCH_LT"], [np.nan]).SerializeToString(), "NaN")]
    for content, message in cases + [(whole[:size], "t.onnx") for size in (0, 2, 50, len(whole) - 4)]:
        (tmp_path / "t.onnx").write_bytes(content)
        assert message in refusal("convert", tmp_path / "t.onnx", "-o", tmp_path / "a.lp")


def converted(source, tmp_path):
    run("convert", source, "-o", tmp_path / "a.lp")
    return (tmp_path / "a.lp").read_text()


def test_numbered_features_keep_their_places(tmp_path):
    folder = CASES / "proof-printed-tree-feature-order"
    converted(folder / "tree.txt", tmp_path)
    claim = ["1 <= feature_0 <= 2 and -2 <= feature_1 <= -1", "--implies", "a0 <= 0"]
    found = result("query", tmp_path / "a.lp", *claim, "--policy", folder / "policy.onnx", code=1)
    assert found["verdict"] == "refuted"

    def states(*features):
        text = "".join(stump("1.00").replace("feature_12", feature) for feature in features)
        return re.findall(r"^state (\S+)", converted(write(tmp_path / "tree.txt", text), tmp_path), re.M)

    assert states("feature_10", "feature_2") == [f"feature_{n}" for n in range(11)]
    assert states("s10", "s2", "s9") == ["s2", "s9", "s10"]
    assert states("b", "a") == ["b", "a"] and "order of first use" in (tmp_path / "a.lp").read_text()
    huge = write(tmp_path / "tree.txt", stump("1.00").replace("12", "9" * 12))
    assert ":1: more than 65536 features" in refusal("convert", huge, "-o", tmp_path / "a.lp")


def meta_of(source, tmp_path):
    return dict(re.findall(r"meta (\S+) = (.*)", converted(source, tmp_path)))


def test_onnx_trees_keep_their_base_value(tmp_path):
    meta = meta_of(CASES / "tree-base-value-lost/tree.onnx", tmp_path)
    assert [float(meta["base_value"]) + float(meta[f"{leaf}.value"]) for leaf in (1, 2)] == [10, 11]


def test_onnx_trees_of_two_classes(tmp_path):
    source = CASES / "tree-binary-class-swapped/tree.onnx"
    meta = meta_of(source, tmp_path)
    assert [[float(meta[f"{leaf}.class_{c}"]) for c in (0, 1)] for leaf in (1, 2)] == [[1, 0], [0, 1]]
    assert (meta["label_0"], meta["label_1"]) == ('"left"', '"right"')

    boosted = onnx.load(source)
    attributes = boosted.graph.node[0].attribute
    next(item for item in attributes if item.name == "post_transform").s = b"LOGISTIC"
    attributes.append(helper.make_attribute("base_values", [0.25]))
    onnx.save(boosted, tmp_path / "t.onnx")
    meta = meta_of(tmp_path / "t.onnx", tmp_path)
    keys = ["2.class_0", "2.class_1", "base_class_1", "post_transform"]
    assert [meta[key] for key in keys] == ["-1", "1", "0.25", '"LOGISTIC"']
