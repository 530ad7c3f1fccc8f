"""Rules calibrated for conflicts, and a wide layer's modes. SciPy's linear programs and pandas are the oracles."""

import re

import numpy as np
import pandas as pd
import pytest
import z3
from scipy.optimize import linprog
from support import refusal, result, run, write

STATES, NEURONS = [f"s{i}" for i in range(20)], [f"z{n}" for n in range(24)]
FIT = ["--state", "s*", "--neurons", "z*"]


def steps_of(seed, weights=0, episodes=120):
    """Four gaits, each about its own centre, seen by a random layer."""
    random, fixed = np.random.default_rng(seed), np.random.default_rng(100)
    rows = np.arange(episodes * 40)
    units = np.logspace(-1, 1, 20)
    states = (fixed.normal(size=(4, 20))[rows // 5 % 4] + 0.5 * random.normal(size=(len(rows), 20))) * units
    layer = np.random.default_rng(200 + weights).normal(0, 0.25, (20, 24)) / units[:, None]
    frame = pd.DataFrame(np.c_[states, np.tanh(states @ layer)].round(5), columns=STATES + NEURONS)
    return frame.assign(episode=rows // 40, a0=frame.z0 - frame.z1)


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    return folder / "p.lp", result("extract", saved(steps_of(0), folder / "train.csv"), *FIT, "-o", folder / "p.lp")


def checked(fitted, frame, *options, code=0):
    return result("check", fitted[0], "--trace", saved(frame, fitted[0].parent / "t.csv"), *options, code=code)


def slabs_of(program):
    """By neuron: the sum's weights, each band's ends, and the edges between the bands."""
    for block in program.read_text().split("\nneuron ")[1:]:
        rules = re.findall(r"^ *\d+: (\S+) <= (.*) <= (\S+)$", block, re.M)
        terms = re.findall(r"([-+]?[\d.e-]+)\*(s\d+)", rules[0][1].replace("- ", "-").replace("+ ", "+"))
        weights = np.array([float(dict(term[::-1] for term in terms).get(name, 0)) for name in STATES])
        edges = [float(edge) for edge in re.findall(r"when \S+, (\S+)\]", block)]
        yield weights, np.array([(float(low), float(high)) for low, _, high in rules]), edges


def test_it_is_the_default_on_a_wide_layer(fitted, tmp_path):
    train = fitted[0].parent / "train.csv"
    assert fitted[1]["calibration"]["conflict_rate"] == 0.05
    for trees in (["--shape", "trees"], ["--max-depth", 2]):
        assert result("extract", train, *FIT, *trees, "-o", tmp_path / "t.lp")["calibration"] is None
    both = ["--coverage", 0.9, "--conflict-rate", 0.1]
    assert "give one" in refusal("extract", train, *FIT, *both, "-o", tmp_path / "t.lp")


def test_a_healthy_policy_keeps_the_promise_and_other_weights_break_it(fitted):
    assert 0.01 < checked(fitted, steps_of(1)[NEURONS], "--max-conflict-rate", 0.07)["trace"]["conflict_rate"]
    assert checked(fitted, steps_of(1, weights=1, episodes=10))["trace"]["conflict_rate"] > 0.3


def test_each_conflict_is_a_linear_program_without_a_solution(fitted):
    steps = steps_of(2, episodes=4)
    steps[NEURONS] += np.random.default_rng(0).normal(0, 0.08, (len(steps), 24))
    slabs = list(slabs_of(fitted[0]))
    sums = np.array([weights for weights, _, _ in slabs])
    expected = 0
    for responses in steps[NEURONS].to_numpy():
        ends = np.array([ends[np.searchsorted(edges, z)] for (_, ends, edges), z in zip(slabs, responses)])
        solved = linprog(np.zeros(20), np.r_[sums, -sums], np.r_[ends[:, 1], -ends[:, 0]], bounds=(None, None))
        expected += solved.status == 2
    found = checked(fitted, steps)
    assert 10 < expected < 150 and found["trace"]["conflicting_steps"] == expected
    assert all(conflict["core"] for conflict in found["conflicts"])


def test_saved_conflicts_are_confirmed_by_another_solver(fitted, tmp_path):
    found = checked(fitted, steps_of(1, weights=1, episodes=1)[::13], "--proofs", tmp_path)
    conflicts = list(tmp_path.glob("*-conflict.smt2"))
    assert len(conflicts) == found["trace"]["conflicting_steps"] > 0 and not list(tmp_path.glob("*-pair.smt2"))
    for script in conflicts:
        solver = z3.Solver()
        solver.from_file(str(script))
        assert solver.check() == z3.unsat


def test_false_axes_prove_nothing(fitted, tmp_path):
    """With one weight changed, the sums have one more direction, and fewer steps conflict."""
    steps = saved(steps_of(1, weights=1, episodes=1)[:12], tmp_path / "t.csv")
    head, first, rest = fitted[0].read_text().split("\nneuron ", 2)
    text = "\nneuron ".join([head, re.sub(r"[\d.]+\*s7", "0.77*s7", first), rest])
    counts = [
        result("check", write(tmp_path / "p.lp", each), "--trace", steps)["trace"]["conflicting_steps"]
        for each in (text, re.sub(r"meta axis.*\n", "", text))
    ]
    assert counts[0] == counts[1]


def test_few_episodes_are_cut_into_blocks(tmp_path):
    steps = steps_of(0).assign(episode=lambda frame: frame.episode // 15)
    found = result("extract", saved(steps, tmp_path / "t.csv"), *FIT, "-o", tmp_path / "p.lp")
    assert found["calibration"]["block_length"] > 1
    assert checked((tmp_path / "p.lp",), steps_of(1))["trace"]["conflict_rate"] <= 0.07


def test_collapsed_neurons_are_a_finding(fitted):
    steps = steps_of(1, episodes=10)
    steps[NEURONS] = steps[NEURONS].mean() + 0.02 * steps[NEURONS]
    assert [finding["kind"] for finding in checked(fitted, steps, code=1)["findings"]] == ["collapsed"]


def test_a_faulty_neuron_is_named_and_other_weights_name_none(fitted):
    steps = steps_of(1, episodes=20)
    assert checked(fitted, steps.assign(z7=-steps.z7)[NEURONS])["suspect"]["neuron"] == "z7"
    assert checked(fitted, steps_of(1, weights=1, episodes=10))["suspect"] is None


def test_modes_divide_the_steps_and_can_be_named(fitted):
    steps, modes = steps_of(0), fitted[1]["modes"]
    members = [steps.eval(mode["rule"]) for mode in modes]
    assert 4 <= len(modes) <= 8 and (sum(members) == 1).all() and fitted[1]["mode_accuracy"] > 0.85
    standard = (steps - steps.mean()) / steps.std()
    for mode, member in zip(modes, members):
        assert mode["share"] == pytest.approx(member.mean()) and len(re.findall("[<>]", mode["rule"])) <= 4
        neuron = mode["neurons"][0]
        assert mode["shifts"][neuron] == pytest.approx(standard[member][neuron].mean(), abs=0.01)
        assert mode["shifts"]["a0"] == pytest.approx(standard.a0[member].mean(), abs=0.01)
    train = fitted[0].parent / "train.csv"
    assert result("query", fitted[0], "mode[1]", "--trace", train)["matching_steps"] == members[1].sum()
    run("report", fitted[0], "--trace", train, "-o", fitted[0].parent / "r.html")
    assert "<td>mode[1]</td>" in (fitted[0].parent / "r.html").read_text(encoding="utf-8")


def test_a_query_answers_with_the_recorded_steps(fitted):
    steps, (weights, ends, _) = steps_of(0), next(slabs_of(fitted[0]))
    found = result("query", fitted[0], "z0[1]", "--trace", fitted[0].parent / "train.csv")
    matching, summary = (steps[STATES] @ weights).between(*ends[1]), found["summary"]
    inside = steps.eval(summary["rule"])
    assert len(re.findall("[<>]", summary["rule"])) <= 4
    assert summary["precision"] == pytest.approx(matching[inside].mean())
    assert summary["recall"] == pytest.approx(inside[matching].mean())
    assert summary["ranges"]["s3"] == [steps.s3[matching].min(), steps.s3[matching].max()]
    assert found["witness"] == steps[STATES].iloc[int(summary["example_at"].split(":")[-1]) - 2].to_dict()
