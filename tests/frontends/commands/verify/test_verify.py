"""Verdicts, witnesses and regions, against NumPy and an exact encoding in z3py."""

import numpy as np
import pandas as pd
import pytest
import z3
from support import POLICIES, ROOT, refusal, result, run, trace, write
from support.networks import encode_relu, exact, forward, random_relu_layers, save_network

PENDULUM = ROOT / "examples/pendulum"
SQUARE = "state s0 in [-1, 1]\nstate s1 in [-1, 1]\n"
#: a0 = |s0| + |s1|, so that every region is known exactly.
DIAMOND = [([[1, 0], [-1, 0], [0, 1], [0, -1]], [0] * 4, "Relu"), ([[1] * 4], [0], None)]


@pytest.fixture
def verify(tmp_path):
    """The requirements of the JSON by name, for the diamond unless other layers are given."""

    def decide(text, *options, layers=DIAMOND, code=None):
        policy = ["--policy", save_network(tmp_path / "n.onnx", layers)] if layers else []
        found = result("verify", write(tmp_path / "spec.lp", text), *policy, *options, code=code)
        return {"summary": found["summary"]} | {entry["name"]: entry for entry in found["requirements"]}

    return decide


def ends(box):
    return [(side["lower"], side["upper"]) for side in box.values()]


@pytest.mark.parametrize("seed", range(3))
def test_verdicts_and_proved_boxes_agree_with_an_exact_encoding(verify, seed):
    random = np.random.default_rng(seed)
    layers = random_relu_layers(random, [2, 5, 3, 1])
    states = random.uniform([0, -1], 1, (2000, 2))
    actions = forward(layers, states)[-1][:, 0]
    limits = [f"{limit:.5f}" for limit in [*np.quantile(actions, [0.5, 0.98]), actions.max() + 0.2 * np.ptp(actions)]]
    lines = [f"require r{i}: s0 >= 0 => a0 <= {limit}\n" for i, limit in enumerate(limits)]
    found = verify(SQUARE + "".join(lines), layers=layers)

    solver, inputs, _, (action,) = encode_relu(layers)
    for i, limit in enumerate(limits):
        entry, fails = found[f"r{i}"], z3.And(inputs[0] >= 0, action > exact(limit))
        assert entry["verdict"] == {"sat": "refuted", "unsat": "proved"}[str(solver.check(fails))]
        if entry["verdict"] == "proved":
            continue
        witness = [entry["witness"]["s0"], entry["witness"]["s1"]]
        assert witness[0] >= 0 and entry["outputs"]["a0"] == pytest.approx(forward(layers, witness)[-1][0])
        assert entry["outputs"]["a0"] > float(limit)
        for box in [part["box"] for part in entry["region"]["boxes"] if part["proved"]]:
            inside = [z3.And(x >= exact(str(low)), x <= exact(str(high))) for x, (low, high) in zip(inputs, ends(box))]
            assert solver.check(*inside, z3.Not(fails)) == z3.unsat


def test_each_verdict_and_its_exit_code(verify):
    assert verify(SQUARE + "require r: a0 <= 2.1 and z0 - z1 <= s0 + 0.1", code=0)["r"]["verdict"] == "proved"
    for premise in ["s0 > 1", "s0 < 0 and s0 > 0.5", "a0 > 3"]:
        assert verify(SQUARE + f"require r: {premise} => a0 < 0", code=1)["r"]["verdict"] == "vacuous"
    assumed = SQUARE + "assume s0 + s1 <= 1\nrequire r: s0 >= 0 and s1 >= 0 => a0 <= 1.1"
    assert verify(assumed, code=0)["r"]["verdict"] == "proved"
    open_ = verify(SQUARE + "require r: s0 >= 0 => a0 <= 2.1", "--timeout", 0, code=3)["r"]
    assert open_["verdict"] == "unknown" and open_["witness"] is None and open_["proved_share"] < 1
    assert [ends(box) for box in open_["open_boxes"]] == [[(0, 1), (-1, 1)]]


def test_a_refutation_shows_where_and_how_much(verify, tmp_path):
    text = SQUARE + "require r: s1 >= 0 => a0 <= 1.2"
    entry = verify(text, "--gap", 0.01, "--violations", tmp_path / "v.csv", code=1)["r"]
    assert entry["outputs"]["a0"] > 1.28 and all(abs(value) < 0.99 for value in entry["witness"].values())
    volume = entry["violated_volume"]
    assert volume["lower"] <= 0.32 <= volume["upper"] <= volume["lower"] + 0.01 and volume["gap_reached"]

    boxes = [(ends(part["box"]), part["proved"]) for part in entry["region"]["boxes"]]
    assert {np.sign(box[0][0]) for box, _ in boxes[:2]} == {-1, 1} and any(proved for _, proved in boxes)
    assert all(min(map(abs, box[0])) + box[1][0] > 1.2 for box, proved in boxes if proved)
    assert entry["region"]["failing_samples_in_boxes"] > 0.4 * entry["region"]["failing_samples"]

    rows = pd.read_csv(tmp_path / "v.csv")
    assert list(rows.source[:2]) == ["witness", "sample"] and len(rows) == 1001
    assert np.allclose(rows.a0, rows.s0.abs() + rows.s1) and (rows.a0 > 1.2).all() and (rows.s1 >= 0).all()


def test_a_linear_controller_needs_no_layer(verify):
    text = SQUARE + "require wide: a0 <= 3.01\nrequire narrow: a0 <= 2.99"
    found = verify(text, layers=[([[1, -2]], [0], None)], code=1)
    assert (found["wide"]["verdict"], found["narrow"]["verdict"]) == ("proved", "refuted")


def test_a_tiny_violation_gets_a_box_and_a_witness_inside_it(verify):
    entry = verify(SQUARE + "require r: a0 >= 0.001", code=1)["r"]
    assert entry["outputs"]["a0"] < 0.0009 and entry["region"]["failing_samples"] == 0
    assert all(abs(end) < 0.002 for side in ends(entry["region"]["boxes"][0]["box"]) for end in side)


def test_a_premise_of_several_boxes_gives_the_ranges_and_weighs_them(verify):
    premise = "(0 <= s0 <= 1 or 3 <= s0 <= 6) and 0 <= s1 <= 1"
    found = verify(f"state s0\nstate s1\nrequire gap: {premise} => a0 <= 2.1 or a0 >= 2.9\n"
                   f"require far: {premise} => a0 <= 2.5", "--gap", 0.01)
    assert found["gap"]["verdict"] == "proved" and ends(found["gap"]["box"]) == [(0, 6), (0, 1)]
    assert found["far"]["violated_volume"]["lower"] <= 0.75 <= found["far"]["violated_volume"]["upper"] < 0.77


def test_a_trace_alone_is_counted_exactly(verify):
    steps = pd.read_csv(trace("pendulum", "test"))
    text = "require a: theta > 0.5 => a0 < 0\nrequire b: -2 <= a0 <= 2\nrequire c: theta > 9 => a0 < 0\n"
    found = verify(text, "--trace", trace("pendulum", "test"), layers=None, code=1)
    assert [found[name]["verdict"] for name in "abc"] == ["refuted", "observed", "vacuous"]
    breaking = steps[(steps.theta > 0.5) & (steps.a0 >= 0)]
    assert found["a"]["trace"]["violating_steps"] == len(breaking)
    assert found["a"]["recorded_at"].endswith(f":{breaking.index[0] + 2}") and "proves nothing" in found["summary"]


@pytest.mark.parametrize("steps", ["s0,s1\n0,0\n3,0\n", "s0,s1,a0\n0,0,0\n3,0,3\n", "s0,s1,a0\n0,0,0\n1,1,2.0005\n"])
def test_a_proof_does_not_pass_beside_steps_that_break_it(verify, tmp_path, steps):
    entry = verify(SQUARE + "require r: a0 <= 2.0001", "--trace", write(tmp_path / "t.csv", steps), code=1)["r"]
    assert entry["verdict"] == "refuted" and entry["refuted_by_trace_alone"]
    assert entry["recorded_at"].endswith("t.csv:3")
    assert entry["outputs"]["a0"] > 2.0001 and "no state of the box" in entry["reason"]


def test_the_verdict_line_says_when_the_box_is_the_traces(verify, tmp_path):
    steps = write(tmp_path / "t.csv", "s0,s1\n0,0\n0.5,0.25\n")
    claim = "state s0\nstate s1\nrequire r: a0 <= 0.8"
    assert verify(claim, "--trace", steps, code=3)["r"]["verdict"] == "unknown"
    found = verify(claim, "--trace", steps, "--box", "trace", code=0)
    assert found["summary"] == "1 requirement proved; the box is only the trace's extent"
    assert "extent" not in verify(SQUARE + "require r: a0 <= 2.1", "--trace", steps, code=0)["summary"]


def test_rules_come_from_the_file_or_from_a_program(verify, tmp_path):
    rules = "neuron z0 {\nright: s0 > 0.5\nleft: s0 <= 0.5\n}\n"
    claims = "require a: z0[right] => z0 > 0.4\nrequire b: z0 > 0 => z0[right]\n"
    program = write(tmp_path / "rules.lp", SQUARE + rules)
    layer = ["--layer", "h"]
    for found in (verify(SQUARE + claims + rules, *layer), verify(claims, "--program", program, *layer)):
        assert found["a"]["verdict"] == "proved" and 0 < found["b"]["witness"]["s0"] <= 0.5


def test_a_choice_is_refuted_away_from_its_edge(verify):
    scores = [([[1, 0], [-1, 0]], [0, 0], "Relu"), ([[0, 1], [1, 0]], [0, 0], None)]
    entry = verify(SQUARE + "require r: a0 == 0", "--action", "argmax(y)", layers=scores, code=1)["r"]
    assert entry["outputs"] == {"a0": 1} and 0.2 < entry["witness"]["s0"] < 0.8


@pytest.mark.parametrize(
    "text, message",
    [
        (SQUARE + "\nrequire r: a1 < 0", 'spec.lp:4:12: unknown variable "a1"; did you mean "a0"?'),
        (SQUARE + "require r: a0 * s0 < 0", "spec.lp:3:15: a product"),
        ("state s0\nstate s1 in [0, 1]\nrequire q: 0 < s0 < 1 => a0 > 0\nrequire r: s0 > 0 => a0 > 0", ":4: s0 has no"),
        (SQUARE + "state s2 in [0, 1]\nrequire r: a0 < 0", "spec.lp:3: "),
        (SQUARE + "observe s0, s1, s1\nrequire r: a0 < 0", "spec.lp:3: this observes 3 values"),
        (SQUARE + "state a0 in [-1, 1]\nobserve s0, s1\nrequire r: a0 <= 1", "spec.lp:5: a0 is a state here"),
        ("require r: 0 < x < 1 and 0 < y < 1 => a0 < 0", "order of the network's inputs is not known"),
        (SQUARE, "no requirement"),
    ],
)
def test_errors_name_the_line(tmp_path, text, message):
    policy = save_network(tmp_path / "n.onnx", DIAMOND)
    assert message in refusal("verify", write(tmp_path / "spec.lp", text), "--policy", policy)


def test_what_would_be_a_guess_is_refused(tmp_path):
    policy = save_network(tmp_path / "n.onnx", DIAMOND)
    swapped = write(tmp_path / "a.lp", "state s1 in [0, 1]\nstate s0 in [0, 1]\nrequire r: a0 <= 3")
    assert "set the order with --state" in run("verify", swapped, "--policy", policy, code=3).stdout
    run("verify", swapped, "--policy", policy, "--state", "s1,s0")
    renamed = write(tmp_path / "b.lp", "state angle in [0, 0.1]\nrequire r: a0 <= 2")
    assert "b.lp:1: angle does not feed" in refusal("verify", renamed, "--policy", PENDULUM / "fc.policy")
    noisy = write(tmp_path / "t.csv", "s0,s1,a0\n0,0,0.5\n1,1,0\n")
    assert "a.lp:3: nothing is proved about a0" in refusal(
        "verify", swapped, "--policy", policy, "--state", "s1,s0", "--trace", noisy
    )
    assert "--policy" in refusal("verify", swapped)
    assert "a.lp:3: " in refusal("verify", swapped, "--trace", write(tmp_path / "t.csv", "s0,s1\n0,0\n"))
    assert "neurons of its own" in refusal(
        "verify", ROOT / "tests/data/formats/program-2.lpb", "--policy", policy, "--program", POLICIES / "pendulum.lp"
    )


def test_a_long_log_takes_no_time_from_the_proofs(verify, tmp_path):
    random = np.random.default_rng(0)
    layers = random_relu_layers(random, [2, 128, 128, 1])
    np.savez(tmp_path / "t.npz", s0=random.uniform(-1, 1, 300_000), s1=random.uniform(-1, 1, 300_000))
    claims = "".join(f"require r{n}: a0 <= {10**6 + n}\n" for n in range(10))
    found = verify(SQUARE + claims, "--trace", tmp_path / "t.npz", "--timeout", 0.5, layers=layers, code=0)
    assert found["summary"] == "10 requirements proved"
