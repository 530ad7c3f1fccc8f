"""Requirements about trajectories, against closed forms, the simulators and NumPy."""

import json
import math
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver.common.by import By
from support import LPCHECK, POLICIES, ROOT, refusal, result, run, write
from support.networks import pendulum_responses, save_network, save_recurrent, step_recurrent

PENDULUM = ["--policy", ROOT / "examples/pendulum/policy.onnx", "--env", "pendulum"]
CARTPOLE = ["--policy", POLICIES / "cartpole.onnx", "--env", "cartpole"]
NEAR_UPRIGHT = "start -0.2 <= theta <= 0.2 and -0.5 <= theta_dot <= 0.5\n"
LIMITS = "-2.4 <= x <= 2.4 and -0.2094 <= theta <= 0.2094"


def plant(*lines):
    return "plant {\n" + "\n".join(lines) + "\n}\n"


def decided(tmp_path, text, *options):
    found = result("verify", write(tmp_path / "spec.lp", text), *options, code=None)
    return {each["name"]: each for each in found["requirements"]}


def verdicts(tmp_path, text, *options):
    return {name: each["verdict"] for name, each in decided(tmp_path, text, *options).items()}


# A plant, its start, a window and a value, with the greatest that the value becomes.
CLOSED_FORMS = [
    (["period 0.3", "x' = -x"], "1 <= x <= 2", "[0.5, 1]", "x", 2 * math.exp(-0.5)),
    (["period 0.25", "x' = x^2"], "0 <= x <= 0.5", "[0, 1.1]", "x", 1 / 0.9),
    (["period 3", "x' = v", "v' = -x"], "x == 0 and 0.9 <= v <= 1", "[0, 3]", "x", 1),
    (["period 1", "x' = v", "v' = -x"], "0 <= x <= 1 and 0 <= v <= 1", "[0, 20]", "x^2 + v^2", 2),
    (["period 0.5", "x' = sqrt(x)"], "1 <= x <= 4", "[0, 2]", "log(x)", math.log(9)),
    (["period 1", "x' = x*(1 - x)"], "0.1 <= x <= 0.2", "[0, 3]", "x", 1 / (1 + 4 * math.exp(-3))),
    (["period 1", "x' = 1"], "0 <= x <= 0.2", "[0, 1]", "tan(x)", math.tan(1.2)),
    (["period 1", "x' = clip(2 - x, -1, 1)"], "-1 <= x <= 0", "[0, 2]", "x", 2 - math.exp(-1)),
    (["period 0.1", "noise w in [-1, 1]", "x' = w - x"], "x == 0", "[0, 2]", "x", 1 - math.exp(-2)),
    (["period 1", "x' = -200*x + 100"], "0 <= x <= 1", "[1, 2]", "x", 0.5),
    (["next x = 0.5*x + 1"], "0 <= x <= 1", "[0, 3]", "x", 1.875),
    (["noise w in [-1, 1]", "next x = w - 0.5*x"], "x == 0", "[6, 6]", "x", 2 - 2**-5),
    (["next x = y", "next y = x + y"], "x >= 0 and y >= 0 and x + y <= 1", "[5, 5]", "x + y", 13),
    (["next x = x"], "2 <= x <= 3", "[0, 0]", "-x^2 + 2^3^0 + x^-1", -1.5),
]


@pytest.mark.parametrize("lines, start, window, value, greatest", CLOSED_FORMS)
def test_a_bound_is_proved_just_above_the_closed_form_and_refuted_just_below(
    tmp_path, lines, start, window, value, greatest
):
    text = plant(*lines) + f"start {start}\n"
    text += f"require above: always {window} {value} <= {greatest + 0.004}\n"
    text += f"require below: always {window} {value} <= {greatest - 0.0001}\n"
    assert verdicts(tmp_path, text) == {"above": "proved", "below": "refuted"}


def test_a_brief_violation_between_instants_is_found(tmp_path):
    text = plant("period 1", "x' = 1") + "start x == 0\nrequire gap: always [0, 2] x <= 0.7 or x >= 0.71\n"
    last = decided(tmp_path, text)["gap"]["trajectory"][-1]
    assert 0.7 < last["state"]["x"] < 0.71 and not last["control_instant"]


def test_noise_may_change_within_a_period(tmp_path):
    # Noise that is constant for a whole turn brings x back to 0. Noise that follows the swing takes it to 4.
    text = plant("period 6.2832", "noise w in [-1, 1]", "x' = v", "v' = w - x") + "start x == 0 and v == 0\n"
    text += "require r: always [6.2832, 6.2832] x <= "
    assert verdicts(tmp_path, text + "3.9\n", "--timeout", 1) == {"r": "unknown"}
    assert verdicts(tmp_path, text + "5\n") == {"r": "proved"}


def test_eventually_needs_every_start_but_not_the_same_time(tmp_path):
    text = plant("period 1", "x' = 1") + "start 0 <= x <= 1\n"
    text += "require passes: eventually [0, 2] 1.5 <= x <= 1.7\nrequire late: eventually [0, 1.4] x >= 1.5\n"
    text += "require early: eventually [1, 2] x <= 1.5\nrequire some_day: eventually x >= 30\n"
    found = decided(tmp_path, text)
    assert [each["verdict"] for each in found.values()] == ["proved", "refuted", "refuted", "proved"]
    assert found["late"]["witness"]["x"] < 0.1 and found["early"]["witness"]["x"] > 0.5


def test_for_ever_needs_an_invariant(tmp_path):
    def for_ever(*lines, timeout=60):
        text = plant(*lines) + "start -1 <= x <= 1\nrequire r: always -1 <= x <= 1\nrequire s: always x <= 3.5\n"
        return list(verdicts(tmp_path, text, "--timeout", timeout).values())

    assert for_ever("period 0.1", "x' = -x") == ["proved", "proved"]
    assert for_ever("noise w in [0, 0.3]", "next x = 0.9*x + w") == ["refuted", "proved"]
    assert for_ever("next x = x + 0.001") == ["refuted", "refuted"]
    assert "proved" not in for_ever("next x = x + 0.000000001", timeout=1)


def test_ranges_and_assumptions_do_not_cut_a_trajectory_short(tmp_path):
    text = "state x in [0, 1]\nassume x <= 0.5\n" + plant("next x = x + 1") + "start x == 0\n"
    assert decided(tmp_path, text + "require r: always [0, 9] x <= 5\n")["r"]["trajectory"][-1]["time"] == 6


def test_what_never_applies_is_vacuous(tmp_path):
    claims = "require r: always [0, 5] x > 2 => x < 0\nrequire s: always [0, 5] x > 0.7 => x < 2\n"
    halving = plant("next x = x/2")
    assert verdicts(tmp_path, halving + "start 0 <= x <= 1\n" + claims) == {"r": "vacuous", "s": "proved"}
    assert verdicts(tmp_path, halving + "start 1 < x < 1\n" + claims) == {"r": "vacuous", "s": "vacuous"}


@pytest.mark.parametrize(
    "lines, obstacle",
    [
        (["next x = x", "next y = 1/x"], "undefined"),
        (["period 1", "x' = 0", "y' = 0*sqrt(x)"], "undefined"),
        (["period 1", "let unused = log(2 - y)", "x' = 0", "y' = 1"], "undefined"),
        (["period 1", "x' = 0", "y' = 1 + y^2"], "blown_up"),
    ],
)
def test_a_plant_that_may_have_no_value_is_never_proved(tmp_path, lines, obstacle):
    text = plant(*lines) + "start -1 <= x <= 2 and y == 0\nrequire r: always [0, 3] x <= 5\n"
    found = decided(tmp_path, text, "--timeout", 0.5)["r"]
    # On a busy machine, time may run out before the first set meets anything.
    assert found["verdict"] == "unknown" and found["closed_loop"]["obstacle"] in (obstacle, "stopped")
    assert found["proved_share"] < 1 and found["closed_loop"]["time_reached"] <= 2


@pytest.mark.parametrize(
    "text, message",
    [
        ("state x\nstate y\n" + plant("next x = x"), ":3:1: this plant has no equation for the state y"),
        (plant("next x = y"), ':2:10: unknown name "y"'),
        (plant("next x = a0"), "give --policy"),
        (plant("let a = b", "let b = 1", "next x = a"), ':2:9: b is used before its "let"'),
        (plant("next x = 1/(2 - 2)"), "divides by zero"),
        (plant("next x = x", "next x = 1"), "already defined on line 2"),
        (plant("x' = x"), "needs a period"),
        (plant("period 0", "x' = x"), "positive number"),
        (plant("period 1", "next x = x"), "has no period"),
        (plant("period 1", "x' = x", "next y = 1"), "not both"),
        (plant("noise w in [0, inf)", "next x = w"), "must be bounded"),
        (plant("next x = clip(x, 1)"), "clip takes 3 arguments"),
        (plant("next x = " + "(" * 300 + "x" + ")" * 300), "nested more than"),
        (plant("next x = x", "next y = y"), "leaves y unbounded"),
        (plant("next x = x") + "require q: always [0, 0.5] x < 1\n", "whole numbers"),
        (plant("next x = x") + "require q: always [0, 1e9] x < 1\n", "1,000,000 steps at most"),
        (plant("next x = x") + "require q: always [-1, 1] x < 1\n", "starts at 0 or later"),
        (plant("next x = x") + "require q: eventually x > 1 => x < 0\n", "whenever the premise is false"),
        (plant("next x = x") + "require q: always (x < 1)^2 < 1\n", "not formulas"),
        ("", "has no plant"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, text, message):
    assert message in refusal("verify", write(tmp_path / "a.lp", text + "start x == 0\nrequire r: always x < 1\n"))


def test_a_camera_policy_is_refused(tmp_path):
    spec = write(tmp_path / "a.lp", plant("next v = v") + "start v == 0\nrequire r: always v < 1\n")
    assert "sees images" in refusal("verify", spec, "--policy", ROOT / "examples/driving/fc.policy")


@pytest.mark.parametrize("example", sorted((ROOT / "examples/arch").glob("*.lp")), ids=lambda path: path.stem)
def test_an_example_survives_conversion(tmp_path, example):
    run("convert", example, "-o", tmp_path / "stored.lpb")
    assert run("convert", tmp_path / "stored.lpb", "-o", "-").stdout == example.read_text()


@pytest.mark.parametrize("options, steps", [(PENDULUM, 60), (CARTPOLE, 30)], ids=["pendulum", "cartpole"])
def test_a_bundled_plant_moves_as_its_simulator_does(tmp_path, options, steps):
    run("record", *options[1:], "--episodes", 4, "-o", tmp_path / "recorded.csv")
    for _, episode in pd.read_csv(tmp_path / "recorded.csv").groupby("episode"):
        states = [name for name in ("x", "x_dot", "theta", "theta_dot") if name in episode]
        start = " and ".join(f"{name} == {episode[name].iloc[0]:.12f}" for name in states)
        spec = write(tmp_path / "a.lp", f"start {start}\nrequire r: eventually [0, {steps}] false\n")
        run("verify", spec, *options, "--trajectory", tmp_path / "followed.csv", code=1)
        followed = pd.read_csv(tmp_path / "followed.csv")
        assert len(followed) == steps + 1 and {"z0", "a0", *states} <= set(followed)
        columns = followed.columns[1:]
        followed["a0"] = followed.a0.clip(-2, 2)  # the plant clips it, and record writes what the plant took
        np.testing.assert_allclose(followed[columns], episode[columns][: steps + 1], atol=2e-3)


def test_the_pendulum_stays_upright_for_ever_and_swings_up(tmp_path):
    claims = "require r: always -0.24 <= theta <= 0.24\nrequire s: always theta <= 0.22\nrequire t: always a0 <= 2\n"
    assert verdicts(tmp_path, NEAR_UPRIGHT + claims, *PENDULUM) == {"r": "proved", "s": "refuted", "t": "refuted"}
    swing = "start 1 <= theta <= 2 and -1 <= theta_dot <= 1\nrequire r: always [100, inf) abs(theta) <= 0.4\n"
    assert verdicts(tmp_path, swing, *PENDULUM) == {"r": "proved"}
    assert verdicts(tmp_path, "require r: always -8 <= theta_dot <= 8\n", *PENDULUM) == {"r": "proved"}


def test_the_pendulums_rare_failure_is_found_and_other_commands_read_it(tmp_path):
    trace = tmp_path / "failure.csv"
    found = decided(tmp_path, "require up: always [100, 200] -0.4 <= theta <= 0.4\n", *PENDULUM, "--trajectory", trace)
    steps = pd.read_csv(trace)
    assert steps.theta[0] == found["up"]["witness"]["theta"] and len(steps) > 100 and abs(steps.theta.iloc[-1]) > 0.4
    speed = np.clip(steps.theta_dot + 0.05 * (15 * np.sin(steps.theta) + 3 * steps.a0.clip(-2, 2)), -8, 8)
    np.testing.assert_allclose(speed[:-1], steps.theta_dot[1:], atol=1e-9)
    np.testing.assert_allclose(np.sin(steps.theta + 0.05 * speed)[:-1], np.sin(steps.theta[1:]), atol=1e-9)
    np.testing.assert_allclose(pendulum_responses(steps.theta, steps.theta_dot), steps.filter(regex="^z"), atol=1e-6)
    assert result("metrics", POLICIES / "pendulum.lp", "--trace", trace)["trace"]["steps"] == len(steps)


def test_discrete_actions_are_followed_apart(tmp_path):
    found = decided(tmp_path, f"require short: always [0, 12] {LIMITS}\nrequire long: always {LIMITS}\n", *CARTPOLE)
    assert found["short"]["verdict"] == "proved"
    last = found["long"]["trajectory"][-1]
    assert abs(last["state"]["x"]) > 2.4 and last["time"] > 500


def test_the_policy_sees_lets_and_noise_and_holds_its_action(tmp_path):
    policy = save_network(tmp_path / "p.onnx", [([[1], [-1]], [0, 0], "Relu"), ([[-1, 1]], [0], None)])
    text = "observe seen\n" + plant("period 0.5", "noise w in [-0.1, 0.1]", "let seen = x + w", "x' = a0")
    # Each period halves x, and adds up to 0.05.
    text += "start 0 <= x <= 1\nrequire r: always [1, 1] x <= 0.326\nrequire s: always [1, 1] x <= 0.324\n"
    text += "require t: always [0, 1] z0 <= 1.11\nrequire u: always [0, 1] z0 <= 1.09\n"
    assert list(verdicts(tmp_path, text, "--policy", policy).values()) == ["proved", "refuted"] * 2


def test_an_action_that_is_fed_back_stays_within_its_own_limits(tmp_path):
    policy = save_network(tmp_path / "p.onnx", [([[9], [-7]], [1, 2], "Tanh"), ([[-3, 2]], [0], "Tanh")])
    text = plant("next last = a0") + "start last == 0\nrequire r: always abs(last) <= 1.001\n"
    assert verdicts(tmp_path, text, "--policy", policy) == {"r": "proved"}


def test_memory_is_part_of_the_state(tmp_path):
    weights = save_recurrent(tmp_path / "p.onnx", np.random.default_rng(3))
    states = np.stack(np.meshgrid(*[np.linspace(0, 0.2, 41)] * 2), -1).reshape(-1, 2)
    memory = np.zeros((len(states), 4))
    for _ in range(8):
        memory, actions = step_recurrent(weights, states, memory)
        states = 0.5 * states + 0.2 * actions
    text = plant("next x = 0.5*x + 0.2*a0", "next y = 0.5*y + 0.2*a1") + "start 0 <= x <= 0.2 and 0 <= y <= 0.2\n"
    for name, slack in (("above", 1e-3), ("below", -1e-5)):
        text += f"require {name}: always [8, 8] x <= {states[:, 0].max() + slack:.9f}\n"
    assert verdicts(tmp_path, text, "--policy", tmp_path / "p.onnx") == {"above": "proved", "below": "refuted"}


def test_one_file_may_hold_both_kinds_in_every_format(tmp_path):
    text = "state theta in [-3.2, 3.2]\nstate theta_dot in [-8, 8]\n" + NEAR_UPRIGHT
    spec = write(tmp_path / "a.lp", text + "require narrow: always theta <= 0.22\nrequire limited: a0 <= 9\n")
    found = result("verify", spec, *PENDULUM, code=1)
    assert [each["verdict"] for each in found["requirements"]] == ["refuted", "proved"]
    assert found == result("verify", spec, *PENDULUM, "--threads", 1, code=1)
    for form in ("text", "junit", "sarif", "markdown"):
        assert "a trajectory breaks it at step" in run("verify", spec, *PENDULUM, "--format", form, code=1).stdout


def test_a_long_run_shows_progress_and_ctrl_c_gives_what_is_known(tmp_path):
    # The circle touches the bound, so the last starts are never proved.
    text = plant("next x = x", "next y = y") + "start 0 <= x <= 1 and 0 <= y <= 1\n"
    spec = write(tmp_path / "a.lp", text + "require r: always [0, 1000] x^2 + y^2 <= 0.7 or x^2 + y^2 >= 0.7\n")
    command = [LPCHECK, "verify", spec, "--format", "json", "--threads", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        assert "of the start is proved" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        (found,) = json.loads(process.communicate()[0])["requirements"]
    assert process.returncode == 3 and found["closed_loop"]["interrupted"] and 0 < found["proved_share"] < 1


def test_the_page_draws_tubes_and_counterexamples(browser, tmp_path):
    name = '"</script><img src=x>"'
    text = plant("period 0.5", f"{name}' = v", f"v' = -{name}") + f"start 0 <= {name} <= 0.1 and v == 1\n"
    text += f"require wide: always [0, 7] {name} <= 1.1\nrequire narrow: always [0, 7] v >= -0.9\n"
    run("verify", write(tmp_path / "a.lp", text), "-o", tmp_path / "page.html", code=1)
    browser.get((tmp_path / "page.html").as_uri())
    drawn = browser.execute_script("return [...document.querySelectorAll('canvas')].map((c) => ({ ...c.dataset }))")
    assert len(drawn) == 6 and all(int(each["slices"]) > 0 and int(each["samples"]) > 0 for each in drawn)
    assert [int(each["counterexample"]) > 0 for each in drawn] == [False] * 3 + [True] * 3
    assert [int(each["shaded"]) > 0 for each in drawn] == [True, False, True] * 2
    assert browser.find_elements(By.TAG_NAME, "img") == [] and browser.get_log("browser") == []
