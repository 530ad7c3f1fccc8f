"""Trees behind scalers, from data frames and from Graphviz must send each state where their own tool does."""

import io
import re

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import helper
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor, export_graphviz
from support import ROOT, refusal, result, run, write

CASES, TREES = ROOT / "tests/data/cases", ROOT / "tests/data/trees"


def rows_in_rules(program, states):
    """For each rule of the first tree, by its label, the rows of a table that satisfy it."""
    labels = result("check", program)["neurons"][0]["reduced"]
    tables = (run("query", program, f"tree0[{label}]", "--trace", states, "--rows", "-").stdout for label in labels)
    return {label: list(pd.read_csv(io.StringIO(text)).iloc[:, 0]) for label, text in zip(labels, tables)}


@pytest.mark.parametrize("file, rules", [("tree-after-scaler/o_pipe.onnx", 4), ("tree-graphviz/t_dot.dot", 8)])
def test_cases(file, rules, tmp_path):
    assert result("convert", CASES / file, "-o", tmp_path / "t.lp")["rules"] == rules
    run("check", tmp_path / "t.lp")
    first = float(re.search(r"feature_0 <= ([\d.]+)", (tmp_path / "t.lp").read_text())[1])
    assert first == pytest.approx(0.195, abs=5e-4)


@pytest.mark.parametrize("file", ["standard.onnx", "minmax.onnx", "frame.onnx", "xgboost.csv", "lightgbm.csv"])
def test_states_beside_thresholds_reach_the_source_s_leaves(file, tmp_path):
    names = [] if file == "frame.onnx" else ["--state", "angle,drift,height"]
    run("convert", TREES / file, *names, "-o", tmp_path / "t.lp")
    text = (tmp_path / "t.lp").read_text()
    assert re.findall(r"^state (\S+)", text, re.M) == ["angle", "drift", "height"]
    states = (TREES / file).with_suffix(".leaves.csv")
    expected = pd.read_csv(states).leaf
    found = pd.Series(np.nan, expected.index)
    for label, rows in rows_in_rules(tmp_path / "t.lp", states).items():
        found[rows] = float(re.search(rf"meta {label}\.value = (\S+)", text)[1])
    assert len(expected) == 40 and list(found) == pytest.approx(list(expected), rel=1e-6)


def test_a_negative_scale_turns_the_test_round(tmp_path):
    model = onnx.load(CASES / "tree-after-scaler/o_pipe.onnx")
    scaler = model.graph.node[0]
    del scaler.attribute[:]
    scaler.attribute.extend([helper.make_attribute("offset", [1.0]), helper.make_attribute("scale", [-2.0])])
    onnx.save(model, tmp_path / "t.onnx")
    run("convert", tmp_path / "t.onnx", "--state", "x,y,z", "-o", tmp_path / "t.lp")
    # Node 2 has both scaled features at most 0.311 and 0.673, and node 6 has the first and third above 0.311 and 1.04.
    for state, leaf in [("x=0.85,y=0.67,z=0", "2"), ("x=0.85,y=0.66,z=0", "3"), ("x=0.84,y=0,z=0.47", "6")]:
        assert result("explain", tmp_path / "t.lp", "--at", state)["neurons"][0]["holding"] == [leaf]
    scaler.op_type = "Normalizer"
    onnx.save(model, tmp_path / "t.onnx")
    assert '"Normalizer"' in refusal("convert", tmp_path / "t.onnx", "-o", tmp_path / "t.lp")


@pytest.mark.parametrize(
    "model, style",
    [
        (DecisionTreeRegressor, {}),
        (DecisionTreeClassifier, {"filled": True, "special_characters": True, "node_ids": True, "class_names": True}),
        (DecisionTreeClassifier, {"feature_names": ["joint angle", "b"], "label": "none", "leaves_parallel": True}),
    ],
)
def test_graphviz_matches_scikit_learn_at_its_thresholds(model, style, tmp_path):
    random = np.random.default_rng(0)
    states = random.normal(size=(300, 2)) * [1, 1e-5]
    tree = model(max_depth=3, random_state=0).fit(states, (states @ [1, 1e5]).round())
    source = write(tmp_path / "t.dot", export_graphviz(tree, precision=17, **style))
    assert not run("convert", source, "--state", "joint angle,b", "-o", tmp_path / "t.lp").stderr
    cuts = tree.tree_.threshold[tree.tree_.feature >= 0]
    probes = random.choice(cuts, (2000, 2)) * (1 + random.integers(-9, 9, (2000, 2)) * 1e-8)
    pd.DataFrame(probes, columns=["joint angle", "b"]).to_csv(tmp_path / "t.csv")
    expected = [list(np.flatnonzero(tree.apply(probes) == leaf)) for leaf in np.flatnonzero(tree.tree_.feature < 0)]
    assert list(rows_in_rules(tmp_path / "t.lp", tmp_path / "t.csv").values()) == expected


def test_a_part_of_a_tree_is_refused(tmp_path):
    graph = (CASES / "tree-graphviz/t_dot.dot").read_text()
    table = (TREES / "lightgbm.csv").read_text()
    tree = DecisionTreeRegressor().fit(np.arange(8)[:, None], np.arange(8))
    for text, message in [
        (graph[: graph.index("14 [")], ":27: a branch needs NAME <= NUMBER and two children"),
        (graph.replace("12 -> 14", "12 -> 0"), "is reached twice"),
        (export_graphviz(tree, max_depth=1), "this branch was not printed"),
        (table[: table.rindex("\n", 0, -1) + 1], "is missing"),
        ("My trees\n" + table.replace("<=", "==", 1), ":3: this split is on categories"),
    ]:
        assert message in refusal("convert", write(tmp_path / "t.txt", text), "-o", tmp_path / "t.lp")
