"""Calibrated rules, against a NumPy oracle that reads the program's text for itself."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog
from support import ROOT, STATES, extract, refusal, result, run, trace, write

SHAPES = ["boxes", "slabs"]


class Rules:
    """For each neuron, its band edges and each band's inequalities, as (weights, bound, scale) with w·s <= bound."""

    def __init__(self, path):
        head, *blocks = re.split(r"^neuron ", path.read_text(), flags=re.M)
        self.states = re.findall(r"^state (\w+)", head, re.M)
        self.meta = dict(re.findall(r"^meta (\w+) = (.*)", head, re.M))
        self.neurons = {block.split()[0]: self.neuron(block) for block in blocks}

    def neuron(self, block):
        edges = [float(edge) for edge in re.findall(r"when .*, (\S+)\] ->", block)]
        bands = []
        for label, formula in re.findall(r"^  (\d+): (.*)", block, re.M):
            scales = map(float, re.findall(rf"meta {label}\.scale\d = (.*)", block))
            bands.append([(*atom, scale) for atom, scale in zip(self.atoms(formula), scales, strict=True)])
        return edges, bands

    def atoms(self, formula):
        for part in [] if formula == "true" else formula.split(" and "):
            sides = re.split(" [<>]= ", part)[:: -1 if ">=" in part else 1]
            for low, high in zip(sides, sides[1:]):
                difference = self.linear(low) - self.linear(high)
                yield difference[:-1], -difference[-1]

    def linear(self, text):
        sums = np.zeros(len(self.states) + 1)
        for term in text.replace(" - ", " + -").split(" + "):
            factor, name = re.fullmatch(r"(-?(?:\d[\d.e-]*)?)\*?(\w*)", term).groups()
            sums[self.states.index(name) if name else -1] += float(factor + "1" if factor in ("", "-") else factor)
        return sums

    def scores(self, responses, states):
        """Of each row of responses against the same row of states."""
        states, worst = states[self.states].to_numpy(), np.full(len(states), -np.inf)
        for name, (edges, bands) in self.neurons.items():
            band = np.searchsorted(edges, responses[name])
            for k, atoms in enumerate(bands):
                for weights, bound, scale in atoms:
                    worst[band == k] = np.maximum(worst[band == k], (states[band == k] @ weights - bound) / scale)
        return worst


def steps_of(path):
    return pd.read_csv(path, float_precision="round_trip")


def saved(steps, path):
    steps.to_csv(path, index=False)
    return path


@pytest.fixture(scope="module", params=SHAPES)
def calibrated(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("calibrated") / "p.lp"
    return extract(trace("pendulum", "train"), path, "--coverage", 0.9, "--shape", request.param)


def test_the_margin_is_the_least_that_keeps_the_promise(calibrated):
    rules, steps = Rules(calibrated), steps_of(trace("pendulum", "train"))
    held = steps[steps.episode % 3 == 2]
    scores, episodes = rules.scores(held, held), held.episode.nunique()

    def risk(margin):
        return (pd.Series(scores > margin).groupby(held.episode.to_numpy()).mean().sum() + 1) / (episodes + 1)

    assert (rules.meta["coverage"], rules.meta["calibration_episodes"]) == ("0.9", str(episodes))
    assert risk(0) <= 0.1 < risk(-0.002)
    assert float(rules.meta["spread1"]) == pytest.approx(steps.theta_dot.std(ddof=0), rel=1e-5)


def test_measures_match_the_oracle(calibrated):
    rules, steps = Rules(calibrated), steps_of(trace("pendulum", "test"))
    found = result("check", calibrated, "--trace", trace("pendulum", "test"), "--min-containment", 0.9)
    own, other = (steps.sample(100_000, replace=True, random_state=seed) for seed in (0, 1))
    assert found["findings"] == [] and found["coverage"] == 0.9
    assert found["metrics"]["containment"] == (rules.scores(steps, steps) <= 0).mean()
    assert found["metrics"]["joint_share"] == pytest.approx((rules.scores(own, other) <= 0).mean(), abs=0.01)
    measured = result("metrics", calibrated, "--trace", trace("pendulum", "test"), "--threads", 1)["metrics"]
    assert measured["joint_share"] == found["metrics"]["joint_share"] and measured["r2"] is None


def test_joint_share_is_exact_on_a_short_trace(calibrated, tmp_path):
    steps = steps_of(trace("pendulum", "test"))[::97]
    own, other = np.nonzero(~np.eye(len(steps), dtype=bool))
    found = result("metrics", calibrated, "--trace", saved(steps, tmp_path / "t.csv"))
    assert found["metrics"]["joint_share"] == (Rules(calibrated).scores(steps.iloc[own], steps.iloc[other]) <= 0).mean()


@pytest.mark.parametrize("ranges", [[], ["--ranges"]])
@pytest.mark.parametrize("shape", SHAPES)
def test_conflicts_are_those_that_z3_finds(tmp_path, shape, ranges):
    """Responses from other steps make joint programs that conflict in pairs, in threes and not at all."""
    program = extract(trace("pendulum", "train"), tmp_path / "p.lp", "--coverage", 0.8, "--shape", shape, *ranges)
    steps = steps_of(trace("pendulum", "test")).query("step < 40 and episode < 10")
    mixed = saved(steps.assign(z1=np.roll(steps.z1, 50), z2=np.roll(steps.z2, -75)), tmp_path / "t.csv")
    ours, z3 = (result("check", program, "--trace", mixed, "--engine", name, code=None) for name in ("auto", "z3"))
    assert 0 < ours["trace"]["conflicting_steps"] < len(steps)
    assert (ours["pairs"], ours["trace"]) == (z3["pairs"], z3["trace"])


def test_three_slabs_can_conflict_with_no_two_in_conflict(tmp_path):
    bands = "neuron {} {{\n0: {}\n1: true\nwhen (-inf, 0] -> 0\nwhen (0, inf) -> 1\n}}\n"
    steps = write(tmp_path / "t.csv", "a,b,c\n0,0,0\n0,0,1\n")
    for last, conflicts in {"x <= 0.9": 1, "x < 1": 1, "x <= 1": 0, "x <= 1.000000001": 0, "x <= 1.1": 0}.items():
        rules = zip("abc", ["1 <= x + y <= 3", "-4 <= 2*y - 2*x <= -2", last])
        text = 'meta coverage = 0.9\nmeta shape = "slabs"\n' + "".join(bands.format(*rule) for rule in rules)
        found = result("check", write(tmp_path / "p.lp", text), "--trace", steps)
        assert (found["pairs"]["conflicting"], found["trace"]["conflicting_steps"]) == (0, conflicts), last
        assert [len(conflict["core"]) for conflict in found["conflicts"]] == [3] * conflicts


@pytest.mark.parametrize("states", [5, 48])
def test_conflicts_of_many_slabs_are_those_that_linear_programming_finds(tmp_path, states):
    random = np.random.default_rng(states)
    weights = random.integers(1, 1000, (2 * states, states)) * random.choice([-1, 1], (2 * states, states))
    text = 'meta coverage = 0.9\nmeta shape = "slabs"\n'
    for n, row in enumerate(weights):
        total = " + ".join(f"{weight}*s{s}" for s, weight in enumerate(row)).replace("+ -", "- ")
        text += f"neuron z{n} {{\n0: -1900 <= {total} <= -10\n1: 10 <= {total} <= 1900\n"
        text += "when (-inf, 0] -> 0\nwhen (0, inf) -> 1\n}\n"
    bands = random.integers(2, size=(30, len(weights)))
    limits = [np.r_[np.where(row, 1900, -10), np.where(row, -10, 1900)] for row in bands]
    # The least widening of all slabs that lets them meet.
    widened, widening = np.c_[np.r_[weights, -weights], -np.ones(2 * len(weights))], np.eye(states + 1)[-1]
    clashes = [linprog(widening, widened, limit, bounds=(None, None)).fun > 0 for limit in limits]
    steps = pd.DataFrame(bands).add_prefix("z")
    found = result("check", write(tmp_path / "p.lp", text), "--trace", saved(steps, tmp_path / "t.csv"))
    assert 0 < sum(clashes) == found["trace"]["conflicting_steps"] < len(bands)
    assert {len(conflict["core"]) for conflict in found["conflicts"]} == {states + 1}


@pytest.mark.parametrize("shape", SHAPES)
def test_rules_of_noise_do_not_pass(tmp_path, shape):
    steps, random = steps_of(trace("pendulum", "train")), np.random.default_rng(0)
    noise = saved(steps.assign(**{f"z{n}": random.normal(size=len(steps)) for n in range(4)}), tmp_path / "t.csv")
    program = extract(noise, tmp_path / "p.lp", "--coverage", 0.95, "--shape", shape)
    for gate in (["--min-containment", 0.9], ["--max-conflict-rate", 0.1]):
        found = result("check", program, "--trace", noise, *gate, code=1)
        assert [finding["kind"] for finding in found["findings"]] == ["vacuous"]
    text = run("check", program, "--trace", noise, "--max-joint-share", 0.5, code=1).stdout
    assert text.startswith("FAIL") and "What to try next\n  Extract with" in text


@pytest.mark.parametrize("shape", SHAPES)
def test_discrete_and_constant_states_stay_inside_their_bounds(tmp_path, shape):
    gear = np.arange(4000) % 4
    steps = pd.DataFrame({"episode": np.arange(4000) // 100, "theta": 0.1 + 0.7 * gear, "theta_dot": 0.3})
    path = saved(steps.assign(z0=gear, z1=0), tmp_path / "t.csv")
    program = extract(path, tmp_path / "p.lp", "--coverage", 0.95, "--shape", shape)
    measured = result("metrics", program, "--trace", path)["metrics"]
    assert (measured["containment"], measured["joint_share"]) == (1, 999 / 3999)


def test_too_few_episodes_and_blocks(tmp_path):
    command = ["extract", trace("halfcheetah", "train"), "--state", STATES["halfcheetah"], "--neurons", "z0"]
    command += ["-o", tmp_path / "p.lp"]
    message = refusal(*command, "--coverage", 0.95)
    assert "at least 38 episodes (19 to calibrate" in message and "has 10" in message
    length = re.search(r"--blocks (\d+)", message)[1]
    assert "approximate" in run(*command, "--coverage", 0.95, "--blocks", length).stdout
    assert Rules(tmp_path / "p.lp").meta["calibration_blocks"] == length
    assert "needs --coverage" in refusal(*command, "--shape", "slabs")
    assert "below 1" in refusal(*command, "--coverage", 95)
    assert "no trees" in refusal(*command, "--coverage", 0.5, "--max-depth", 2)


def test_a_sample_keeps_its_episodes(calibrated, tmp_path):
    shape = Rules(calibrated).meta["shape"].strip('"')
    options = ["--coverage", 0.9, "--shape", shape, "--episodes", 50]
    sampled = extract(trace("pendulum", "train"), tmp_path / "p.lp", *options)
    assert sampled.read_text().partition("\nstate")[2] == calibrated.read_text().partition("\nstate")[2]


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder, policy = tmp_path_factory.mktemp("wide"), ROOT / "examples/halfcheetah/fc.policy"
    for part, where in {"train": "step < 400", "test": "step < 100"}.items():
        source = ["--trace", trace("halfcheetah", part), "--where", where]
        run("record", policy, "--layer", "features", *source, "-o", folder / f"{part}.csv")
    return folder


@pytest.mark.parametrize("shape", SHAPES)
def test_a_wide_layer(wide, shape):
    options = ["--coverage", 0.9, "--blocks", 40, "--shape", shape]
    program = extract(wide / "train.csv", wide / f"{shape}.lp", *options, task="halfcheetah")
    found, steps = result("check", program, "--trace", wide / "test.csv"), steps_of(wide / "test.csv")
    assert len(found["neurons"]) == 256
    assert found["metrics"]["containment"] == (Rules(program).scores(steps, steps) <= 0).mean() > 0.6
    assert found["metrics"]["joint_share"] < 0.3


def test_the_papers_rules_on_a_wide_layer(wide):
    columns = ["--state", STATES["halfcheetah"], "--neurons", "z?,z1?,z2?", "--shape", "trees"]
    program, test = wide / "trees.lp", ["--trace", wide / "test.csv"]
    texts = [run("extract", wide / "train.csv", *columns, "-o", program).stdout, run("metrics", program, *test).stdout]
    gated = run("check", program, *test, "--max-conflict-rate", 0.2, code=1).stdout
    assert all(len(text.splitlines()) <= 40 and "--conflict-rate" in text for text in [*texts, gated])
    assert gated.startswith("FAIL") and "This rate is saturated" in gated
    assert "z29 " in run("check", program, *test, "--verbose").stdout
    found, steps = result("check", program, *test), steps_of(wide / "test.csv")
    assert found["trace"]["saturated"] and found["conflicts"]
    for conflict in found["conflicts"]:
        (state, _, low), (_, _, high) = (clause["predicate"].split() for clause in conflict["core"])
        assert conflict["depth"] == pytest.approx(abs(float(high) - float(low)) / steps[state].std(ddof=0))
