"""Scores of rules against NumPy, the AUC against scikit-learn, and suspects against planted faults."""

import io
import select
import subprocess

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from support import LPCHECK, POLICIES, ROOT, refusal, result, run, trace, write
from support.wanderer import STATES, walk

# A step is outside its rule if x is above 1.
SIMPLE = """state x
meta coverage = 0.95
meta calibration_episodes = 40
neuron z {
0: x <= 1
when (-inf, inf) -> 0
}
"""


def steps_of(episodes, seed, read=lambda states: states):
    return walk(episodes * 40, seed, read=read, episode_steps=40)


def monitored(program, steps, *options, code=None):
    path = program.parent / "steps.csv"
    pd.DataFrame(steps).to_csv(path, index=False)
    return result("monitor", program, "--trace", path, *options, code=code)


def scores(program, steps):
    text = run("monitor", program, "--trace", "-", "--scores", "-", input=steps.to_csv(index=False), code=None).stdout
    return pd.read_csv(io.StringIO(text))


def episodes_alarming(shares, length=100):
    x = np.concatenate([2 * (np.arange(length) >= length - round(share * length)) for share in shares])
    return pd.DataFrame({"episode": np.arange(len(x)) // length, "x": x, "z": np.arange(len(x))})


@pytest.fixture
def simple(tmp_path):
    return write(tmp_path / "simple.lp", SIMPLE)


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
    assert list(scores(write(tmp_path / "a.lp", SIMPLE.replace("x <= 1", rule)), steps).score > 0) == alarms


def test_it_counts_the_steps_that_the_rules_do_not_hold(calibrated):
    found = monitored(calibrated, steps_of(20, seed=1), "--policy", calibrated.parent / "policy.onnx", code=0)
    measures = result("metrics", calibrated, "--trace", calibrated.parent / "steps.csv")["metrics"]
    assert found["outside_steps"] > 0 and found["outside_steps"] / 800 == pytest.approx(1 - measures["containment"])
    assert found["expected_alarm_rate"] == 0.05 and found["suspects"] == [] and found["binding"]["neurons"] == 6


@pytest.mark.parametrize(
    "shares, options, code",
    [
        ([1, 1] + [0] * 13, [], 0),
        ([0.5] * 15, [], 1),
        ([0] * 100 + [1] * 5, [], 1),
        ([0.6], [], 3),
        ([0.2] * 10, [], 3),
        ([0.9], ["--blocks", 10], 1),
    ],
)
def test_rules_without_a_reference_allow_for_bursts(shares, options, code, simple):
    found = monitored(simple, episodes_alarming(shares), *options, code=code)
    assert (found["episode_alarm_rate"] >= found["alarm_limit"]) == (code == 1)
    assert "extract it again" in found["warnings"][0]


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
    assert monitored(program, steps, "--blocks", 10, code=1)["score"] == "conflicting_pairs"


def test_an_event_is_ranked_against_the_steps_before_it(simple):
    random = np.random.default_rng(0)
    steps = pd.DataFrame({"episode": np.arange(1200) % 20, "step": np.arange(1200) // 20, "z": 0})
    falls = steps.episode < 12
    near = falls & steps.step.between(45, 49)
    steps = steps.assign(fell=(falls & (steps.step >= 50)).astype(int), x=random.normal(size=1200) + near)
    write(simple, SIMPLE.replace("meta coverage = 0.95", ""))
    found = monitored(simple, steps, "--event", "fell", "--horizon", 5)
    before = steps.fell == 0
    assert found["event_auc"] == pytest.approx(roc_auc_score(near[before], steps.x[before]), abs=1e-3)
    leads = [(one.x[::-1] > 1).cumprod().sum() for _, one in steps[falls & before].groupby("episode")]
    leads = [lead for lead in leads if lead > 0]
    assert [found["event"][key] for key in ("events", "warned", "median_lead")] == [12, len(leads), np.median(leads)]


def first_suspect(program, steps, with_policy=True):
    options = ["--policy", program.parent / "policy.onnx"] if with_policy else []
    return monitored(program, steps, *options)["suspects"][0]


@pytest.mark.parametrize("state, offset", [(0, 0.05), (1, -2.5), (2, 4)])
def test_a_biased_sensor_is_named(calibrated, state, offset):
    found = first_suspect(calibrated, steps_of(15, 2, lambda states: states + offset * np.eye(4)[state]))
    assert (found["kind"], found["name"], found["offset"]) == ("sensor", STATES[state], pytest.approx(offset, 0.01))


def test_a_fault_too_small_to_alarm_fails_once_replay_finds_it(calibrated):
    steps = steps_of(15, 2, lambda states: states + [0.01, 0, 0, 0])
    monitored(calibrated, steps, code=0)
    found = monitored(calibrated, steps, "--policy", calibrated.parent / "policy.onnx", code=1)
    assert found["verdict"].endswith("replay finds a fault in p")


def test_a_flipped_sensor_is_named_even_if_it_fails_late(calibrated):
    steps = pd.concat([steps_of(15, 2)[:300], steps_of(15, 2, lambda states: states * [1, -1, 1, 1])[300:]])
    found = first_suspect(calibrated, steps)
    assert (found["kind"], found["name"], found["offset"]) == ("sensor", "q", None)


@pytest.mark.parametrize("with_policy", [False, True])
def test_a_dead_neuron_is_named(calibrated, with_policy):
    found = first_suspect(calibrated, steps_of(15, 2).assign(z4=1.5), with_policy)
    assert (found["kind"], found["name"]) == ("neuron", "z4")


def test_other_weights_blame_no_sensor(calibrated):
    steps = steps_of(15, 2)
    found = monitored(calibrated, steps.assign(z1=-steps.z1), "--policy", calibrated.parent / "policy.onnx", code=3)
    assert {suspect["kind"] for suspect in found["suspects"]} <= {"state"}
    assert "Check the weights" in found["assumptions"][-1]["message"]


def test_a_state_that_left_the_rules_is_named(calibrated):
    steps = steps_of(15, 2)
    assert first_suspect(calibrated, steps.assign(q=steps.q + 20), with_policy=False)["name"] == "q"


def test_a_recurrent_policy_is_not_replayed():
    options = ["--trace", trace("pendulum", "test"), "--policy", ROOT / "examples/pendulum/gru.policy"]
    assert "is recurrent" in result("monitor", POLICIES / "pendulum.lp", *options, code=3)["notes"][0]


def test_a_pipe_reports_an_alarm_before_it_ends(simple):
    write(simple, SIMPLE.replace("meta coverage = 0.95", ""))
    command = [LPCHECK, "monitor", simple, "--trace", "-"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        process.stdin.write("episode,x,z\nfirst,0,0\nfirst,3,0\n")
        process.stdin.flush()
        assert select.select([process.stdout], [], [], 60)[0]
        assert process.stdout.readline() == "Alarm in episode first at step 1: score 2, outside z[0]: x <= 1\n"
        process.stdin.close()
        assert process.stdout.read().startswith("UNDECIDED")


def test_the_text_leads_with_the_verdict_and_fits_a_screen(calibrated):
    steps = steps_of(150, 2)
    steps.assign(q=steps.q + 60 * (steps.index % 600 < 5)).to_csv(path := calibrated.parent / "bad.csv", index=False)
    lines = run("monitor", calibrated, "--trace", path, code=1).stdout.splitlines()
    assert lines[0].startswith("FAIL") and len(lines) <= 24
    assert run("monitor", calibrated, "--trace", path, "--verbose", code=1).stdout.count("a sudden jump") == 10


@pytest.mark.parametrize(
    "old, new, options, message",
    [
        ("", "", ["--event", "fel"], 'no column "fel"'),
        ("", "", ["--horizon", 3], "--horizon needs --event"),
        ("", "", ["--blocks", 0], "--blocks must be at least 1"),
        ("0.95", "95", [], "coverage must be between 0 and 1"),
        ("", "", ["--period", 0], "--period is the seconds"),
        ("", "", ["--false-alarms-per-hour", 0], "must be above 0"),
        ("", "", ["--false-alarms-per-hour", 1e5], "a false alarm in every 10 steps"),
        ("", "", ["--max-return-loss", -1], "a share of the return"),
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
