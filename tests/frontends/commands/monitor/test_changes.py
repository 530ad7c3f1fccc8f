"""The test on a program with a reference: its score against NumPy, and its alarms against planted changes."""

import io
import os
import re
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
from support import LPCHECK, refusal, result, run, write
from support.wanderer import NEURONS, STATES, calibrate, reward_of, shifted, walk


def monitored(program, steps, *options, code=None):
    return result("monitor", program, "--trace", "-", *options, input=steps.to_csv(index=False), code=code)


def scores(program, steps, *options):
    arguments = ["monitor", program, "--trace", "-", "--scores", "-", *options]
    return pd.read_csv(io.StringIO(run(*arguments, input=steps.to_csv(index=False), code=None).stdout))


@pytest.mark.parametrize("columns, ridges", [(NEURONS + STATES, [1] * 6 + [0.01] * 4), (NEURONS, [0.03] * 6)])
def test_the_score_is_the_standardised_log_of_a_mahalanobis_distance(calibrated, columns, ridges):
    train, steps = pd.read_csv(calibrated.parent / "train.csv")[columns], walk(500, 1, shifted("q", 4, 400))[columns]
    precision = np.linalg.inv(train.corr() + np.diag(ridges))

    def squares(table):
        scaled = ((table - train.mean()) / train.std()).to_numpy()
        return ((scaled @ precision) * scaled).sum(axis=1)

    healthy, new = (np.log(squares(table) + squares(train).mean()) for table in (train, steps))
    assert np.allclose(scores(calibrated, steps).score, (new - healthy.mean()) / healthy.std(), rtol=0.03, atol=0.03)


def test_false_alarms_stay_below_the_rate_that_is_asked(calibrated, tmp_path):
    steps = walk(180_000, seed=2)
    np.savez(tmp_path / "hour.npz", **{name: steps[name] for name in steps})
    found = result("monitor", calibrated, "--trace", tmp_path / "hour.npz")
    assert found["changes"] == [] and found["changed"] is False and found["supported_false_alarms_per_hour"] == 1
    often = result("monitor", calibrated, "--trace", tmp_path / "hour.npz", "--false-alarms-per-hour", 600, code=1)
    assert 0 < often["change_count"] <= 600


@pytest.mark.parametrize("by, kind, delay", [(40, "jump", 5), (2.5, "shift", 300), (1.3, "drift", 2000)])
def test_a_change_is_dated_and_no_healthy_stretch_dilutes_it(calibrated, by, kind, delay):
    found = monitored(calibrated, walk(9000, 3, shifted("r", by, 4000, 4000 + delay)), code=1)
    (change,) = found["changes"]
    assert change["kind"] == kind and 4000 < change["step"] < 4000 + delay < change["until_row"]
    assert abs(change["since"] - 4000) < delay / 4 + 10 and found["suspects"][0]["name"] == "r"


def test_a_log_that_ends_in_a_fall_fails_and_one_glitch_does_not(calibrated):
    monitored(calibrated, walk(3000, 4, shifted("q", 60, -4)), code=1)
    assert "the log ends with" in monitored(calibrated, walk(3000, 4, shifted("q", 60, -2)), code=3)["verdict"]
    monitored(calibrated, walk(3000, 4, shifted("q", 1e30, 2000, 2001)), code=0)


def test_short_episodes_add_up_and_interleaved_ones_stay_apart(calibrated):
    steps = walk(2000, 5, shifted("r", 3.5, 1500), episode_steps=10)
    (change,) = monitored(calibrated, steps, code=1)["changes"]
    assert abs(int(change["since_episode"]) - 150) <= 2 < int(change["episode"]) - 150
    rough_starts = pd.concat(walk(400, seed, shifted("r", 3.5, 0, 10)).assign(episode=seed) for seed in range(12))
    monitored(calibrated, rough_starts, code=0)
    monitored(calibrated, rough_starts.sort_index(kind="stable"), code=0)


def test_the_rate_and_the_period_are_one_setting(calibrated):
    steps = walk(1000, 6, shifted("r", 3.5, 500))
    usual, same, strict = (
        monitored(calibrated, steps, *options, code=1)
        for options in ([], ["--period", 0.04, "--false-alarms-per-hour", 0.5], ["--false-alarms-per-hour", 0.01])
    )
    assert usual["changes"] == same["changes"] and usual["changes"][0]["step"] < strict["changes"][0]["step"]
    assert usual["warnings"] == [] and "too short" in strict["warnings"][0] and "1,800,000" in strict["warnings"][0]


def test_responses_alone_can_pass_and_fail(calibrated):
    assert monitored(calibrated, walk(1000, 7)[NEURONS], code=0)["has_states"] is False
    assert monitored(calibrated, walk(1000, 7).assign(z2=1.5)[NEURONS], code=1)["suspects"][0]["name"] == "z2"


def test_a_log_without_evidence_does_not_pass(calibrated):
    steps = walk(1000, 8)
    assert monitored(calibrated, steps[:30], code=3)["changed"] is None
    monitored(calibrated, steps.iloc[np.arange(300) // 10], code=3)
    hung = steps.iloc[np.minimum(np.arange(1000), 900)]
    (change,) = monitored(calibrated, hung, "--max-return-loss", 0.5, code=1)["changes"]
    assert (change["kind"], change["since"]) == ("frozen", 901)


def test_coming_to_rest_is_not_a_hung_logger(calibrated):
    def settle(states):
        states[500:] *= 0.8 ** np.arange(500)[:, None]
        return states

    steps = walk(1000, 8, settle)
    assert steps.duplicated().sum() > 400
    monitored(calibrated, steps, code=0)


def test_a_command_is_no_suspect(calibrated):
    """The robot does not follow the operator, whose setting is further out than its state."""
    found = monitored(calibrated, walk(1000, 9, shifted("dial", 4, 500)), code=1)
    assert found["commands"] == ["dial"] and "dial" not in str(found["suspects"] + found["broken_bounds"])
    assert found["suspects"][0]["name"] == "p" and found["suspects"][0]["shift"] < -3


def test_the_modes_that_moved_are_shown(tmp_path):
    def widened(steps):
        return steps.assign(**{f"z{6 + n}": np.tanh(steps.q * np.cos(n) + steps.r * np.sin(n)) for n in range(12)})

    program = calibrate(tmp_path, widened(walk(3000, 0)), "--conflict-rate", 0.05)
    steps = widened(walk(800, 1, shifted("q", 5)))
    found = monitored(program, steps, code=1)
    assert found["estimated_return"] is None and found["harmed"] is None and found["outside_steps"] is None
    assert abs(found["modes"][0]["share"] - found["modes"][0]["calibration_share"]) > 0.2
    for mode in found["modes"]:
        assert mode["share"] == pytest.approx(steps.eval(mode["rule"]).mean(), abs=0.01)
    gated = ["--trace", tmp_path / "train.csv", "--max-return-loss", 0.1]
    assert "calibrated with rewards" in refusal("monitor", program, *gated)


@pytest.mark.parametrize("state, by, changed, harmed", [("r", 0, 0, 0), ("r", 4, 1, 0), ("p", 0.7, 1, 1)])
def test_harm_is_told_from_change(calibrated, state, by, changed, harmed):
    steps = walk(4000, 10, shifted(state, by), episode_steps=200)
    found = monitored(calibrated, steps, code=changed)
    assert (found["changed"], found["harmed"]) == (changed, harmed)
    assert found["estimated_return"] == pytest.approx(reward_of(steps).sum() / 20, rel=0.03)
    monitored(calibrated, steps, "--max-return-loss", 0.05, code=harmed)


def test_harm_is_not_diluted_and_not_found_in_noise(calibrated):
    found = monitored(calibrated, walk(9000, 11, shifted("p", 1.5, -200)), "--max-return-loss", 0.1, code=1)
    assert found["estimated_return"] > 0.95 * found["expected_return"] and found["return_loss"] > 0.5
    unlucky = min((walk(200, seed) for seed in range(4)), key=lambda steps: reward_of(steps).sum())
    assert monitored(calibrated, unlucky, "--max-return-loss", 0, code=3)["harmed"] is None


def test_episodes_that_end_early_lose_return_unless_a_clock_ended_them(calibrated):
    steps = walk(3000, 12)
    monitored(calibrated, steps.assign(episode=steps.index // 100), "--max-return-loss", 0.1, code=0)
    found = monitored(calibrated, steps.assign(episode=(steps.index**0.9 // 45)), "--max-return-loss", 0.1, code=1)
    assert found["return_loss"] == pytest.approx(0.5, abs=0.05) and found["changed"] is False


def test_a_reward_that_the_states_do_not_explain_rules_out_no_harm(tmp_path):
    reward = np.random.default_rng(0).normal(1, 1, 4000)
    reward[::100] = np.nan
    program = calibrate(tmp_path, walk(4000, 0, episode_steps=100).assign(reward=reward))
    found = monitored(program, walk(1000, 1), "--max-return-loss", 0.5, code=3)
    assert found["reward_r2"] < 0.1 and found["estimated_return"] == pytest.approx(1000, rel=0.1)


def test_a_stored_program_keeps_its_reference(calibrated, tmp_path):
    run("convert", calibrated, "-o", tmp_path / "a.lpb")
    steps = walk(300, 1)
    assert scores(tmp_path / "a.lpb", steps).equals(scores(calibrated, steps))


@pytest.mark.parametrize(
    "old, new, message",
    [
        (r"neuron z5 \{[^}]*\}", "", "calibrated with 6 neurons and 4 states, but has 5 and 4"),
        ("monitor = 1", "monitor = 2", "upgrade lpcheck"),
        ("meta monitor_scales.*", "", "lacks the line meta monitor_scales"),
        ('monitor_scales = "', 'monitor_scales = "-', "monitor_scales is damaged"),
        ('monitor_centres = "', 'monitor_centres = "1 ', "monitor_centres is damaged"),
        (r'monitor_correlations = "1 \S+', 'monitor_correlations = "1 7', "monitor_correlations is damaged"),
        ('held_states = "3', 'held_states = "4', "monitor_held_states is damaged"),
        ('joint_peaks = "[^ ]*', 'joint_peaks = "inf', "monitor_joint_peaks is damaged"),
        (r'(joint_reward = "(\S+ ){6})\S+', r"\g<1>9", "monitor_joint_reward is damaged"),
    ],
    ids=lambda value: value[:20],
)
def test_a_damaged_reference_is_refused(calibrated, old, new, message, tmp_path):
    program = write(tmp_path / "a.lp", re.sub(old, new, calibrated.read_text()))
    assert message in refusal("monitor", program, "--trace", "-", input=walk(9, 0).to_csv(index=False))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_live_stream_with_its_verdict_and_files(calibrated, stop, tmp_path):
    command = [LPCHECK, "monitor", calibrated, "--trace", "-", "--scores", "scores.csv", "-o", "run.html"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=tmp_path) as process:
        process.stdin.write(walk(300, 1, shifted("q", 60, 280)).to_csv(index=False) + "0.1,0.")
        process.stdin.flush()
        assert re.match("Alarm at step 28[1-5]: a sudden jump since step 280", process.stdout.readline())
        # `timeout` sends its signal twice.
        os.kill(process.pid, stop)
        os.kill(process.pid, stop)
        said = process.stdout.read()
        assert process.wait() == 1 and said.startswith("FAIL") and "interrupted" in said
    assert len(pd.read_csv(tmp_path / "scores.csv")) == 300 and "FAIL" in (tmp_path / "run.html").read_text()


def test_a_recorded_reward_shows_a_loss_that_the_states_do_not(calibrated):
    steps = walk(4000, 10, episode_steps=200)
    monitored(calibrated, steps.assign(reward=reward_of(steps)), "--max-return-loss", 0.1, code=0)
    found = monitored(calibrated, steps.assign(reward=reward_of(steps) / 2), "--max-return-loss", 0.1, code=1)
    assert found["return_loss"] == pytest.approx(0.5, abs=0.02)


def test_a_fall_is_not_hidden_by_a_calibration_that_never_did_badly(tmp_path):
    steps = walk(4000, 0, episode_steps=100)
    program = calibrate(tmp_path, steps.assign(reward=1 - 0.005 * steps.q**2))
    fallen = walk(1000, 1, shifted("q", 20), episode_steps=100)
    assert monitored(program, fallen, "--max-return-loss", 0.1, code=3)["harmed"] is None
