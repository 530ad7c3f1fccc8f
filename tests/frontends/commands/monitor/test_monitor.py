"""Scores against NumPy, the limit against SciPy, the AUC against scikit-learn, and suspects against planted faults."""

import io
import select
import subprocess

import numpy as np
import pandas as pd
import pytest
from scipy.stats import betabinom, mannwhitneyu
from sklearn.metrics import roc_auc_score
from support import LPCHECK, POLICIES, ROOT, networks, refusal, result, run, trace, write

STATES = ["p", "q", "r"]
RANDOM = np.random.default_rng(0)
LAYERS = [
    (RANDOM.normal(0, 0.7, (m, n)).astype("f4"), RANDOM.normal(0, 0.2, m).astype("f4"), activation)
    for m, n, activation in [(8, 3, "Tanh"), (6, 8, "Tanh"), (1, 6, None)]
]
# A step alarms if x is above 1.
SIMPLE = """state x
meta coverage = 0.95
meta calibration_episodes = 40
neuron z {
0: x <= 1
when (-inf, inf) -> 0
}
"""


def steps_of(episodes, seed, read=lambda states: states):
    """The network sees the states as `read` gives them."""
    states = np.random.default_rng(seed).normal(size=(episodes * 40, 3))
    responses = networks.forward(LAYERS, read(states.copy()))[-2]
    steps = pd.DataFrame(np.c_[states, responses], columns=STATES + [f"z{n}" for n in range(6)])
    return steps.assign(episode=np.arange(len(steps)) // 40)


def monitored(program, steps, *options, code=None):
    path = program.parent / "steps.csv"
    pd.DataFrame(steps).to_csv(path, index=False)
    return result("monitor", program, "--trace", path, *options, code=code)


def scores(program, steps):
    text = run("monitor", program, "--trace", "-", "--scores", "-", input=steps.to_csv(index=False), code=None).stdout
    return pd.read_csv(io.StringIO(text))


def episodes_alarming(shares, length=100):
    x = np.concatenate([2 * (np.arange(length) >= length - round(share * length)) for share in shares])
    return pd.DataFrame({"episode": np.arange(len(x)) // length, "x": x, "z": 0})


@pytest.fixture
def simple(tmp_path):
    return write(tmp_path / "simple.lp", SIMPLE)


@pytest.fixture(scope="module", params=["boxes", "slabs"])
def calibrated(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    steps_of(90, seed=0).to_csv(folder / "train.csv", index=False)
    networks.save_network(folder / "policy.onnx", LAYERS)
    options = ["--state", "p,q,r", "--neurons", "z*", "--coverage", 0.95, "--shape", request.param]
    run("extract", folder / "train.csv", *options, "-o", folder / "rules.lp")
    return folder / "rules.lp"


def test_a_score_is_the_furthest_bound_in_its_own_unit(tmp_path):
    program = """state x
state y
neuron a {
low: -1 <= x <= 2 and -4*y >= -2
high: 2*x - y <= 1 and 2*x - y >= -3
when (0, inf) -> high
when (-inf, 0] -> low
meta low.scale0 = 2
meta low.scale1 = 0.5
meta high.scale1 = 4
}
neuron b {
0: not (x > 0 and y > 0)
1: true
when (-inf, 0] -> 0
when (0, 1] -> 1
}
"""
    x, y, a, b = np.random.default_rng(1).normal(0, 2, (4, 500))
    low = np.max([(-1 - x) / 2, (x - 2) / 0.5, 4 * y - 2], axis=0)
    high = np.maximum(2 * x - y - 1, (-3 - 2 * x + y) / 4)
    expected = np.maximum(np.where(a <= 0, low, high), np.where(b <= 0, np.minimum(x, y), -np.inf))
    found = scores(write(tmp_path / "a.lp", program), pd.DataFrame({"x": x, "y": y, "a": a, "b": b}))
    assert np.allclose(found.score, expected) and (found.alarm == (expected > 0)).all()


@pytest.mark.parametrize(
    "rule, alarms",
    [("3*x <= 0.3", [0, 0, 1]), ("x < 0.1", [0, 1, 1]), ("x == 0.1", [1, 0, 1]), ("x != 0.1", [0, 1, 0])],
)
def test_a_state_on_a_bound_is_judged_exactly(rule, alarms, tmp_path):
    steps = pd.DataFrame({"x": [np.nextafter(0.1, 0), 0.1, np.nextafter(0.1, 1)], "z": 0})
    assert list(scores(write(tmp_path / "a.lp", SIMPLE.replace("x <= 1", rule)), steps).alarm) == alarms


def test_alarms_are_the_steps_that_the_rules_do_not_hold(calibrated):
    found = monitored(calibrated, steps_of(20, seed=1), "--policy", calibrated.parent / "policy.onnx", code=0)
    measures = result("metrics", calibrated, "--trace", calibrated.parent / "steps.csv")["metrics"]
    assert found["alarms"] > 0 and found["alarm_rate"] == pytest.approx(1 - measures["containment"])
    assert found["expected_alarm_rate"] == 0.05 and found["suspects"] == [] and found["binding"]["neurons"] == 6


@pytest.mark.parametrize("episodes", [2, 15, 60, 400])
def test_the_limit_is_the_beta_binomial_quantile(episodes, simple):
    limit = monitored(simple, episodes_alarming([0] * episodes, 2), code=0)["alarm_limit"] * episodes
    at_least = betabinom(episodes, 0.05 * 41, 0.95 * 41).sf([int(limit) - 1, int(limit)])
    assert np.exp(np.interp(limit % 1, [0, 1], np.log(at_least))) == pytest.approx(0.05)


@pytest.mark.parametrize(
    "shares, options, code",
    [
        ([1, 1] + [0] * 13, [], 0),
        ([0.3] * 15, [], 1),
        ([0.04], [], 0),
        ([0.6], [], 3),
        ([0.6], ["--blocks", 10], 1),
        ([0.4] * 3, [], 3),
    ],
)
def test_a_run_is_judged_by_its_episodes(shares, options, code, simple):
    found = monitored(simple, episodes_alarming(shares), *options, code=code)
    first_alarms = [100 - round(100 * share) if share else None for share in shares]
    assert [episode["first_alarm"] for episode in found["episodes"]] == first_alarms


def with_strays(shares):
    """A step strays if x is above 0.5, and the calibration's episodes had 100 steps."""
    meta = {"margin": 0.5, "shortest_episode": 100, "longest_episode": 100}
    meta["stray_shares"] = '"' + " ".join(map(str, shares)) + '"'
    return SIMPLE.replace("neuron", "".join(f"meta {key} = {value}\n" for key, value in meta.items()) + "neuron")


def episodes_straying(shares, length=100):
    steps = episodes_alarming(shares, length)
    return steps.assign(x=steps.x * 0.4)


@pytest.mark.parametrize("shift, code", [(-10, 0), (0, 0), (4, 0), (20, 1)])
def test_strays_are_ranked_against_the_calibrations(shift, code, tmp_path):
    percents = np.random.default_rng(0).permutation(np.arange(10, 65))
    before, after = percents[:40] / 100, (percents[40:] + shift) / 100
    found = monitored(write(tmp_path / "a.lp", with_strays(before)), episodes_straying(after), code=code)
    assert found["alarms"] == 0 and found["strays"]["median_share"] == np.median(after)
    expected = mannwhitneyu(after, before, alternative="greater").pvalue
    assert found["strays"]["p_value"] == pytest.approx(expected, abs=0.015)


def test_ties_at_zero_are_no_evidence(tmp_path):
    """Both episodes with strays fall among the run's 10 of 50 with a chance of 10/50 * 9/49."""
    program = write(tmp_path / "a.lp", with_strays([0] * 40))
    found = monitored(program, episodes_straying([0] * 8 + [0.5, 0.9]), code=0)
    assert found["strays"]["p_value"] == pytest.approx(10 / 50 * 9 / 49, abs=0.005)


def test_only_steps_like_the_calibrations_are_ranked(tmp_path):
    program, straying = write(tmp_path / "a.lp", with_strays([0] * 40)), episodes_straying([0.5] * 20)
    monitored(program, straying, code=1)
    assert monitored(program, episodes_straying([0.5] * 20, length=200), code=0)["strays"]["median_share"] == 0
    assert "Only alarms" in monitored(program, episodes_straying([0.5] * 20, length=50), code=0)["notes"][0]
    for option in (["--where", "x > 0"], ["--blocks", 50]):
        assert monitored(program, straying, *option, code=0)["strays"] is None


def test_the_calibrations_own_episodes_stray_as_it_recorded(calibrated):
    found = monitored(calibrated, steps_of(90, seed=0).query("episode % 3 == 2"), code=0)["strays"]
    assert found["median_share"] == found["calibration_median_share"] > 0 and 0.45 < found["p_value"] < 0.7


def test_what_could_not_alarm_does_not_pass(simple, tmp_path):
    quiet = episodes_alarming([0] * 20)
    for old, new in [("x <= 1", "true"), ("meta coverage = 0.95", "")]:
        monitored(write(tmp_path / "other.lp", SIMPLE.replace(old, new)), quiet, code=3)
    monitored(simple, quiet.drop(columns="x"), code=3)
    monitored(simple, quiet.assign(x=quiet.x.where(quiet.index % 2 == 0)), "--drop-missing", code=3)


def test_responses_alone_count_conflicting_pairs(tmp_path):
    neuron = "neuron %s {\n0: x <= 0\n1: x > 0\nwhen (-inf, 0] -> 0\nwhen (0, inf) -> 1\n}\n"
    program = write(tmp_path / "a.lp", "meta coverage = 0.95\n" + "".join(neuron % name for name in "abcde"))
    steps = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 5)), columns=list("abcde"))
    positive = (steps > 0).sum(axis=1)
    assert (scores(program, steps).score == positive * (5 - positive)).all()
    assert monitored(program, steps.assign(episode=steps.index // 10), code=1)["score"] == "conflicting_pairs"


def test_an_event_is_ranked_against_the_steps_before_it(simple):
    random = np.random.default_rng(0)
    steps = pd.DataFrame({"episode": np.arange(1200) % 20, "step": np.arange(1200) // 20, "z": 0})
    falls = steps.episode < 12
    near = falls & steps.step.between(45, 49)
    steps = steps.assign(fell=(falls & (steps.step >= 50)).astype(int), x=random.normal(size=1200) + near)
    found = monitored(simple, steps, "--event", "fell", "--horizon", 5)
    before = steps.fell == 0
    assert found["event_auc"] == pytest.approx(roc_auc_score(near[before], steps.x[before]), abs=1e-3)
    leads = [(one.x[::-1] > 1).cumprod().sum() for _, one in steps[falls & before].groupby("episode")]
    leads = [lead for lead in leads if lead > 0]
    assert [found["event"][key] for key in ("events", "warned", "median_lead")] == [12, len(leads), np.median(leads)]


def first_suspect(program, steps, with_policy=True):
    options = ["--policy", program.parent / "policy.onnx"] if with_policy else []
    return monitored(program, steps, *options)["suspects"][0]


@pytest.mark.parametrize("state, offset", [(0, 0.05), (1, -2.5), (2, 9)])
def test_a_biased_sensor_is_named(calibrated, state, offset):
    found = first_suspect(calibrated, steps_of(15, 2, lambda states: states + offset * np.eye(3)[state]))
    assert (found["kind"], found["name"], found["offset"]) == ("sensor", STATES[state], pytest.approx(offset, 0.01))


def test_a_fault_too_small_to_alarm_fails_once_replay_finds_it(calibrated):
    steps = steps_of(15, 2, lambda states: states + [0.01, 0, 0])
    monitored(calibrated, steps, code=0)
    found = monitored(calibrated, steps, "--policy", calibrated.parent / "policy.onnx", code=1)
    assert found["verdict"].startswith("replay finds a fault in p")


def test_a_flipped_sensor_is_named_even_if_it_fails_late(calibrated):
    steps = pd.concat([steps_of(15, 2)[:300], steps_of(15, 2, lambda states: states * [1, -1, 1])[300:]])
    found = first_suspect(calibrated, steps)
    assert (found["kind"], found["name"], found["offset"]) == ("sensor", "q", None)


@pytest.mark.parametrize("with_policy", [False, True])
def test_a_dead_neuron_is_named(calibrated, with_policy):
    found = first_suspect(calibrated, steps_of(15, 2).assign(z4=1.0), with_policy)
    assert (found["kind"], found["name"]) == ("neuron", "z4")


def test_other_weights_blame_no_sensor(calibrated):
    steps = steps_of(15, 2)
    found = monitored(calibrated, steps.assign(z1=-steps.z1), "--policy", calibrated.parent / "policy.onnx", code=1)
    assert {suspect["kind"] for suspect in found["suspects"]} == {"state"}
    assert "Check the weights" in found["assumptions"][-1]["message"]


def test_a_state_that_left_the_rules_is_named(calibrated):
    steps = steps_of(15, 2)
    assert first_suspect(calibrated, steps.assign(q=steps.q + 20), with_policy=False)["name"] == "q"


def test_a_recurrent_policy_is_not_replayed():
    options = ["--trace", trace("pendulum", "test"), "--policy", ROOT / "examples/pendulum/gru.policy"]
    assert "is recurrent" in result("monitor", POLICIES / "pendulum.lp", *options, code=3)["notes"][0]


def test_a_pipe_reports_an_alarm_before_it_ends(simple):
    command = [LPCHECK, "monitor", simple, "--trace", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("episode,x,z\nfirst,0,0\nfirst,3,0\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.readline() == "Alarm in episode first at step 1: score 2, outside z[0]: x <= 1\n"
        process.stdin.close()
        assert process.stdout.read().startswith("UNDECIDED")


def test_the_text_leads_with_the_verdict_and_fits_a_screen(calibrated):
    steps_of(60, 2, lambda states: -states).to_csv(path := calibrated.parent / "bad.csv", index=False)
    lines = run("monitor", calibrated, "--trace", path, code=1).stdout.splitlines()
    assert lines[0].startswith("FAIL") and len(lines) <= 24
    assert run("monitor", calibrated, "--trace", path, "--verbose", code=1).stdout.count("first at step") == 60


@pytest.mark.parametrize(
    "old, new, options, message",
    [
        ("", "", ["--event", "fel"], 'no column "fel"'),
        ("", "", ["--horizon", 3], "--horizon needs --event"),
        ("", "", ["--blocks", 0], "--blocks must be at least 1"),
        ("0.95", "95", [], "coverage must be between 0 and 1"),
        ("neuron", 'meta stray_shares = "0.1 2"\nneuron', [], "a.lp:4: stray_shares must be"),
        ("neuron", 'meta stray_shares = "0.1"\nneuron', [], "need a margin"),
        ("when", "meta 0.scale0 = 0\nwhen", [], "a.lp:5: this rule's scale0 must be above 0"),
        ("x <= 1\nwhen (-inf, inf) -> 0", "x <= 1", [], 'no "when" lines'),
    ],
)
def test_bad_input_is_refused(old, new, options, message, tmp_path):
    program, steps = write(tmp_path / "a.lp", SIMPLE.replace(old, new)), write(tmp_path / "a.csv", "x,z\n0,0\n")
    assert message in refusal("monitor", program, "--trace", steps, *options)


def test_a_missing_state_is_not_taken_for_responses_alone(calibrated):
    text = steps_of(1, 0).drop(columns="q").to_csv(index=False)
    assert 'no column "q"' in refusal("monitor", calibrated, "--trace", "-", input=text)
