import gzip
import json

import numpy as np
import pytest
from support import ROOT, refusal, result, run, vnnlib, write
from support.networks import forward, model, random_relu_layers, save_network

HEAD = vnnlib.declarations(2, 2)
SQUARE = f"(assert {vnnlib.within([(-1, 1), (-1, 1)])})\n"
#: Y_0 = |X_0| and Y_1 = X_1.
LAYERS = [([[1, 0], [-1, 0], [0, 1], [0, -1]], [0] * 4, "Relu"), ([[1, 1, 0, 0], [0, 0, 1, -1]], [0, 0], None)]
APART = f"(assert (or {vnnlib.within([(-3, -2), (0, 1)])} {vnnlib.within([(1, 2), (0, 1)])}))\n"
NETWORK = "(vnnlib-version <2.0>)\n(declare-network N (declare-input In real [1, 2]) (declare-output Out real [1,2]))\n"
ELEMENTS = "(assert (and (>= In[0,0] -1.0) (<= In[0, 0] 1.0) (== In [0,1] 0.25)))\n"


def answer(folder, text, *options, layers=LAYERS):
    network = save_network(folder / "n.onnx", layers)
    specification = write(folder / "p.vnnlib", text)
    done = run("verify", specification, "--policy", network, "--format", "vnncomp", *options, code=None)
    assert done.returncode != 2, done.stderr
    assert not done.stdout.startswith("sat") or vnnlib.replays(done.stdout, text, network, "f4")
    return done.stdout.split("\n")[0], done.returncode


@pytest.mark.parametrize(
    "assertions, expected",
    [
        (SQUARE + "(assert (>= Y_0 1.1))", "unsat"),
        (SQUARE + "(assert (>= Y_0 0.9))(assert (<= Y_1 (- 0.5)))", "sat"),
        (SQUARE + "(assert (or (and (>= Y_0 1.1)) (and (<= Y_1 -1.1))))", "unsat"),
        (SQUARE + "(assert (or (>= Y_0 1.1) (<= Y_1 -9e-1)))", "sat"),
        (SQUARE + "(assert (not (<= (- Y_0 (* 2 Y_1) (/ X_1 2)) 3.6)))", "unsat"),
        (SQUARE + "(assert (< 3.3 (- Y_0 (* 2 Y_1) (/ X_1 2)) 3.4))", "sat"),
        (APART + "(assert (<= Y_0 0.9))", "unsat"),
        (APART + "(assert (<= Y_0 1.1))", "sat"),
        (APART + "(assert (or (and (<= X_0 0) (<= Y_0 1.5)) (and (>= X_0 0) (>= Y_0 2.5))))", "unsat"),
        (APART + "(assert (or (and (<= X_0 0) (>= Y_0 2.5)) (and (>= X_0 0) (>= Y_0 9))))", "sat"),
        (SQUARE + "(assert (>= Y_0 0.9))(check-sat)(get-model)(exit)", "sat"),
        (SQUARE + "(assert (= X_0 0.5))(assert (>= Y_1 Y_0))", "sat"),
    ],
)
def test_properties(tmp_path, assertions, expected):
    assert answer(tmp_path, HEAD + assertions) == (expected, 0 if expected == "unsat" else 1)


def test_witnesses_of_narrow_violations_survive_float32(tmp_path):
    random = np.random.default_rng(1)
    for _ in range(4):
        layers = random_relu_layers(random, [2, 12, 12, 2])
        outputs = forward(layers, random.uniform(-1, 1, (3000, 2)))[-1]
        limit = np.quantile(outputs[:, 0] - outputs[:, 1], 0.999)
        assert answer(tmp_path, HEAD + SQUARE + f"(assert (>= Y_0 (+ Y_1 {limit})))", layers=layers) == ("sat", 1)


def test_files_as_they_come_and_the_result_file(tmp_path):
    text = "; a comment (\n(set-logic QF_LRA)\n" + HEAD + SQUARE + "(assert\n\t(>= Y_0 1.1) ; why\n)\n(check-sat)\n"
    assert answer(tmp_path, text, "--timeout", 0) == ("timeout", 3)
    assert answer(tmp_path, HEAD + SQUARE + "(assert (>= X_0 2))") == ("unsat", 1)
    (tmp_path / "p.vnnlib.gz").write_bytes(gzip.compress(text.replace("\n", "\r\n").encode("utf-8-sig")))
    command = ["verify", tmp_path / "p.vnnlib.gz", "--policy", tmp_path / "n.onnx"]
    assert [(entry["verdict"], entry["line"]) for entry in result(*command)["requirements"]] == [("proved", 8)]
    run(*command, "--format", "vnncomp", "-o", tmp_path / "result.txt")
    assert (tmp_path / "result.txt").read_text() == "unsat\n"
    assert "--box" in refusal(*command, "--box", "0:1")


@pytest.mark.parametrize(
    "text, message",
    [
        (HEAD + "(assert (<= 0 X_0 1))\n(assert (>= X_1 0))\n(assert (>= Y_0 0))", ":2: X_1 is unbounded"),
        (HEAD + "(assert (or (and (<= 0 X_0 1) (<= 0 X_1 1)) (>= Y_0 0)))", ":1: X_0 is unbounded"),
        (vnnlib.declarations(3, 2) + SQUARE, ":3: the file declares 3 inputs"),
        (vnnlib.declarations(2, 1) + SQUARE, ":3: the file declares 1 output"),
        (HEAD + SQUARE + "(assert (>= Y_2 0))", ':6:13: expected a number or a declared variable, found "Y_2"'),
        (HEAD + SQUARE + "(assert (>= Y_0 0)", ":6:19: expected \")\", found the end of the file"),
        (HEAD + SQUARE + "(assert (>= (* Y_0 Y_1) 0))", ":6:14: a product"),
        (HEAD + SQUARE + "(assert (and))", ":6:13: expected a formula"),
        (HEAD + "(declare-const X_3 Real)" + SQUARE, ":5:16: X_3 is declared, but X_2 is not"),
        (HEAD + "(declare-const X_01 Real)", ":5:16: expected an input such as X_0"),
        (HEAD + "(assert" + " (not" * 300, "nested"),
        (HEAD + SQUARE + "(check-sat)\n(exit)\n(assert (<= Y_0 0))", ":8:2: the query ended with (check-sat)"),
        (HEAD + SQUARE + "(exit)\n(assert (<= Y_0 -1))", ":7:2: the query ended with (exit) on line 6"),
        (HEAD + SQUARE + "(check-sat)(get-model)(check-sat)", ":6:24: the query ended"),
        (HEAD + SQUARE + "(check-sat)(declare-const X_2 Real)", ":6:13: the query ended"),
        (HEAD + SQUARE + "(push 1)(assert (<= Y_0 -1))(pop 1)", ":6:2: (push) is for several queries"),
        (HEAD + SQUARE + "(assert (<= Y_0 -1))(reset-assertions)", "(reset-assertions) is for several queries"),
        (HEAD + SQUARE + "(check-sat-assuming ((>= Y_0 1)))", "is for several queries"),
        (HEAD, "asserts nothing"),
        ("", ":1:1: the file must declare"),
        ("(vnnlib-version <3.0>)", ":1:17: expected version <2.0>"),
        (NETWORK + NETWORK.split("\n")[1], ":3:2: lpcheck reads a query about one network"),
        (NETWORK + "(assert (<= In[0, 2] 1))", ':3:13: "In" has the shape [1, 2], so it has no element [0, 2]'),
        (NETWORK + "(assert (<= In[1] 1))", "no element [1]"),
        (NETWORK + "(assert (<= X_0 1))", "expected a number or a declared variable"),
        (NETWORK.replace("declare-output", "declare-hidden"), "expected declare-input or declare-output"),
        (NETWORK.replace("[1, 2]", "[99999999999, 99999999999]"), "variables"),
        (NETWORK.replace("[1,2]", '[1,2] "other"') + ELEMENTS, 'no tensor "other"'),
    ],
)
def test_errors_name_the_line(tmp_path, text, message):
    network = save_network(tmp_path / "n.onnx", LAYERS)
    assert message in refusal("verify", write(tmp_path / "p.vnnlib", text), "--policy", network)


def test_y_is_every_output_in_order(tmp_path):
    case = ROOT / "tests/data/cases/vnnlib-y-is-not-first-output"
    assert "declares 1 output, but" in refusal("verify", case / "prop.vnnlib", "--policy", case / "net.onnx")
    # The outputs are 5 (X_0 + X_1) and tanh(X_0 + X_1).
    for unsafe, code in [("(>= Y_0 9)", 1), ("(>= Y_0 10.1)", 0), ("(>= Y_1 0.9)", 1), ("(>= Y_1 0.97)", 0)]:
        specification = write(tmp_path / "p.vnnlib", f"{HEAD}{SQUARE}(assert {unsafe})")
        run("verify", specification, "--policy", case / "net.onnx", code=code)


def test_x_is_every_input_in_order(tmp_path):
    inputs = {"unused": [1, 1], "h_in": [1, 1], "obs": [1, 1]}
    lines = ["h_out = Sub(obs, h_in)", "action = Neg(h_out)"]
    network = model(tmp_path / "n.onnx", lines, inputs, {"h_out": [1, 1], "action": [1, 1]})
    start = f"{vnnlib.declarations(3, 2)}(assert {vnnlib.within([(100, 101), (10, 11), (0, 1)])})"
    for unsafe, code in [("(>= Y_0 -8.9)", 0), ("(>= Y_0 -9.1)", 1), ("(>= Y_1 11.1)", 0), ("(>= Y_1 10.9)", 1)]:
        run("verify", write(tmp_path / "p.vnnlib", f"{start}(assert {unsafe})"), "--policy", network, code=code)


def test_a_fixed_batch_is_one_row_or_all_of_them(tmp_path):
    network = model(tmp_path / "n.onnx", ["y = Neg(x)"], {"x": [2, 1]}, {"y": [2, 1]})
    for rows, code in [(1, 0), (2, 1)]:
        text = f"{vnnlib.declarations(rows, rows)}(assert {vnnlib.within([(1, 2), (-2, -1)][:rows])})"
        specification = write(tmp_path / "p.vnnlib", f"{text}(assert (>= Y_{rows - 1} 0))")
        run("verify", specification, "--policy", network, code=code)


def test_version_2_names_tensors(tmp_path):
    network = save_network(tmp_path / "n.onnx", LAYERS)
    packed = tmp_path / "n.onnx.gz"
    packed.write_bytes(gzip.compress(network.read_bytes()))

    def verify(text, *options):
        return run("verify", write(tmp_path / "p.vnnlib", text), "--policy", packed, *options, code=None)

    assert verify(NETWORK + ELEMENTS + "(assert (!= Out[0,1] 0.25))", "--format", "vnncomp").stdout == "unsat\n"
    lines = verify(NETWORK + ELEMENTS + "(assert (> Out[0,0] 0.9))", "--format", "vnncomp").stdout.splitlines()
    assert [lines[i] for i in (0, 1, 3, 4, 6)] == ["sat", "In real [1,2]", "0.25", "Out real [1,2]", "0.25"]
    assert abs(float(lines[2])) == float(lines[5]) > 0.9
    for declared, arithmetic in [("real", "real"), ("float32", "runtime")]:
        text = NETWORK.replace("real", declared) + ELEMENTS + "(assert (> Out[0,0] 1.5))"
        assert json.loads(verify(text, "--format", "json").stdout)["network"]["arithmetic"] == arithmetic


@pytest.mark.parametrize("planted", [None, 0, 57, 99])
def test_many_boxes_each_with_its_own_limits(tmp_path, planted):
    def alternatives(i):
        box, slack = f"(>= X_0 {i}) (<= X_0 {i + 1}) (>= X_1 0.5) (<= X_1 0.5)", -0.25 if i == planted else 0.25
        return f"(and {box} (>= Y_0 {i + 1 + slack}))(and {box} (<= Y_0 {i - 0.25}))"

    text = HEAD + f"(assert (or {' '.join(map(alternatives, range(100)))}))"
    assert answer(tmp_path, text) == (("unsat", 0) if planted is None else ("sat", 1))
    # A second list of boxes leaves the planted state out, or keeps a part of it.
    for end, found in [(0.5, "unsat"), (0.8, "unsat" if planted is None else "sat")]:
        kept = " ".join(f"(and (> X_0 {i}) (<= X_0 {i + end}))" for i in range(100))
        assert answer(tmp_path, text + f"(assert (or {kept}))")[0] == found


@pytest.mark.parametrize(
    "shape, outputs, cause",
    [("1,3,2", ["low", "high"], "as [1,3,2]"), ("1,2,3", ["high", "low"], "in the model's order")],
)
def test_tensors_in_another_layout_or_order_are_refused(tmp_path, shape, outputs, cause):
    lines = ["low = ReduceMin(x)", "high = ReduceMax(x)"]
    network = model(tmp_path / "n.onnx", lines, {"x": [1, 2, 3]}, {"low": [1, 1, 1], "high": [1, 1, 1]})
    declared = " ".join(f"(declare-output {name} real [1,1,1])" for name in outputs)
    text = f"(vnnlib-version <2.0>)\n(declare-network N (declare-input x real [{shape}]) {declared})\n"
    for index in np.ndindex(*map(int, shape.split(","))):
        text += f"(assert (>= x{list(index)} 0.0)) (assert (<= x{list(index)} 1.0))\n"
    specification = write(tmp_path / "p.vnnlib", text + "(assert (>= high[0,0,0] 2.0))")
    assert cause in refusal("verify", specification, "--policy", network)
