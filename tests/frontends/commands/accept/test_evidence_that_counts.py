"""What `run` does not take as evidence. The robot is x' = 0.95 x + 0.2 a + noise, and earns 1 - x^2 a step."""

import shutil

import numpy as np
import pandas as pd
import pytest
from support import ROOT, has_mujoco, result, run, write
from support.networks import forward, save_network
from support.robots import steered_puck, steering

INIT = ["init", "--ci", "none", "--policy", "old.onnx"]
ON_LOG = [*INIT, "--state", "x,v", "--trace", "old.csv"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def regulator(gain):
    return [(np.eye(2), [0, 0], "Tanh"), ([[-gain, 0.05]], [0], None)]


def drive(name, layers, seed, push=0):
    """Saves the network, and the 60 episodes that it drives."""
    random, rows = np.random.default_rng(seed), []
    episodes, x = np.arange(60), random.uniform(-1, 1, 60)
    for step in range(50):
        x, v = x + push * (step == 45), random.normal(size=60)
        action = forward(layers, np.c_[x, v])[-1][:, 0]
        rows.append(pd.DataFrame(dict(episode=episodes, step=step, x=x, v=v, a0=action, reward=1 - x**2)))
        x = 0.95 * x + 0.2 * action + 0.1 * random.normal(size=60)
    steps = pd.concat(rows).sort_values(["episode", "step"], ignore_index=True)
    steps.to_csv(f"{name}.csv", index=False)
    save_network(f"{name}.onnx", layers)
    return steps


def standing(*options):
    return result("run", *options, code=None)["accepted"]["status"]


def test_a_log_passes_only_with_the_returns_of_ten_episodes():
    drive("old", regulator(1), 0)
    steps = drive("new", regulator(1.3), 1)
    run(*ON_LOG)
    for log, status in [
        (steps, "pass"),
        (steps.query("episode < 9"), "undecided"),
        (steps.drop(columns="reward"), "undecided"),
    ]:
        log.to_csv("new.csv", index=False)
        assert standing("new.onnx", "--test", "new.csv") == status


def test_one_missing_reward_hides_no_loss():
    drive("old", regulator(1), 0)
    steps = drive("new", regulator(1.3), 1)
    run(*ON_LOG)
    steps.assign(reward=(steps.reward - 0.5).mask(steps.index == 777)).to_csv("new.csv", index=False)
    assert standing("new.onnx", "--test", "new.csv") != "pass"


def test_the_return_of_an_earlier_policy_is_no_reference():
    logs = [drive(name, regulator(gain), 0) for name, gain in [("old", 0.01), ("best", 3), ("new", 0.1)]]
    old, best, new = (log.reward.mean() for log in logs)
    assert old < new < 0.93 * best
    run(*ON_LOG)
    shutil.copy("best.onnx", "old.onnx")
    run("accept")
    assert standing("new.onnx", "--test", "new.csv") == "undecided"


def test_actions_must_be_close_on_the_test_log_too():
    """The two differ only beyond x = 1.3, where a push takes the robot."""
    hidden = ([[1, 0], [-1, 0], [1, 0], [0, 1]], [0, 0, -1.3, 2], "Relu")
    assert drive("old", [hidden, ([[-1, 1, 0, 0.01]], [0], None)], 0).x.max() < 1.3
    drive("new", [hidden, ([[-1, 1, 9, 0.01]], [0], None)], 1, push=2)
    run(*ON_LOG)
    assert standing("new.onnx", "--test", "new.csv") == "fail"


def test_a_small_action_is_not_measured_in_the_units_of_a_large_one():
    for name, sign in [("old", 1), ("new", -1)]:
        save_network(f"{name}.onnx", [(np.eye(2), [0, 0], "Tanh"), ([[1500, 0], [0, sign * 0.1]], [0, 0], None)])
    pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["x", "v"]).to_csv("old.csv", index=False)
    run(*ON_LOG)
    assert standing("new.onnx") == "undecided"


def test_naming_an_environment_hides_no_change_of_the_observation(tmp_path):
    shutil.copy(ROOT / "examples/pendulum/policy.onnx", "old.onnx")
    shutil.copy(ROOT / "examples/pendulum/test.csv", "old.csv")
    run(*INIT, "--trace", "old.csv", "--observation", "cos(theta),sin(theta),theta_dot")
    assert standing("--env", "pendulum") == "pass"
    text = (tmp_path / "lpcheck.toml").read_text()
    write(tmp_path / "lpcheck.toml", text.replace("cos(theta),sin(theta)", "sin(theta),cos(theta)"))
    assert standing("--env", "pendulum") == "undecided"


@pytest.mark.skipif(not has_mujoco(), reason="this build has no MuJoCo")
def test_a_plant_that_spoils_the_accepted_policy_judges_nothing(tmp_path):
    robot = steered_puck(tmp_path)
    steering("old.onnx", 1)
    run(*INIT, "--env", robot)
    assert standing() == "pass"
    write(robot, robot.read_text().replace("observe goal - q[0]", "observe q[0] - goal"))
    assert "the environment has changed" in run("run", code=3).stdout
