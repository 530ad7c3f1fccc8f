"""Every command takes any environment, and compares policies in it."""

import shutil
import sys

import numpy as np
import onnx
import pandas as pd
import pytest
from support import has_mujoco, refusal, result, run, write
from support.networks import save_network
from support.robots import steered_puck, steering

needs_mujoco = pytest.mark.skipif(not has_mujoco(), reason="this build has no MuJoCo")
#: It has what lpcheck asks of a Gymnasium environment, and the library is not needed for that.
CHASE = """
from types import SimpleNamespace
import numpy as np

def box(limit):
    return SimpleNamespace(low=np.full(2, -limit, "f4"), high=np.full(2, limit, "f4"), shape=(2,), dtype="f4")

class Chase:
    observation_space, action_space = box(9), box(0.4)

    def reset(self, seed):
        print("noise on standard output")
        self.left, self.steps = np.random.default_rng(seed).uniform(-1, 1, 2) * [1, 0.1], 0
        return self.left, {}

    def step(self, action):
        self.left, self.steps = self.left - action * [0.5, -0.5], self.steps + 1
        return self.left, 1 - abs(self.left[0]), False, self.steps == 10, {}

def make():
    return Chase()

def thrust():
    env = Chase()
    env.action_space = box(1)
    env.action_space.low[1] = 0
    return env

def costly():
    env = Chase()
    step = env.step
    env.step = lambda action: (step(action)[0], -1 - abs(env.left[0]), abs(env.left[0]) > 1, env.steps == 10, {})
    return env

def broken():
    env = Chase()
    env.step = lambda action: 1 / 0
    return env
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LPCHECK_PYTHON", sys.executable)
    write(tmp_path / "chase.py", CHASE)
    for name, gain in {"good": 1, "better": 1.2, "slow": 0.25, "backwards": -1}.items():
        steering(tmp_path / f"{name}.onnx", gain)
    return tmp_path


@pytest.fixture(params=["chase:make", pytest.param("puck.lp", marks=needs_mujoco)])
def env(request, folder):
    steered_puck(folder)
    return request.param


def test_a_python_function_is_stepped_as_it_would_step_itself(folder):
    for name, threads in [("chase:make", 1), ("chase.py:make", 3)]:
        run("record", "good.onnx", "--env", name, "--state", "far,side", "-o", f"{threads}.csv", "--threads", threads)
    assert (folder / "1.csv").read_text() == (folder / "3.csv").read_text()
    steps = pd.read_csv(folder / "1.csv")
    assert len(steps) == 500 and np.allclose(steps.a0, np.clip(np.tanh(steps.far), -0.4, 0.4), atol=1e-6)
    assert np.allclose(steps.reward, 1 - abs(steps.far - 0.5 * steps.a0), atol=1e-6)


@pytest.mark.parametrize(
    "name, words",
    [
        ("chase:absent", "no function 'absent'"),
        ("absent:make", "No module named 'absent'"),
        ("chase:broken", "ZeroDivisionError"),
        ("chase", "MODULE:FUNCTION"),
        ("robot.xml", "lpcheck init"),
    ],
)
def test_an_environment_that_cannot_be_used_says_why(folder, name, words):
    assert words in refusal("record", "good.onnx", "--env", name, "-o", "t.csv")
    assert not (folder / "t.csv").exists()


def test_diff_stops_once_it_is_settled(env):
    def compared(other, *options, code):
        return result("diff", "good.onnx", f"{other}.onnx", "--env", env, *options, code=code)["simulation"]

    assert compared("backwards", code=1)["episodes"] == 5
    slow = compared("slow", "--max-return-loss", 0.01, code=1)
    assert slow["episodes"] <= 32 and 0.01 < slow["return"]["loss"] < 0.35
    assert compared("slow", "--max-return-loss", 0.4, code=0)["status"] == "pass"
    assert compared("better", code=0)["return"]["loss"] < 0


def test_a_project_needs_only_a_policy_and_an_environment(env, folder):
    shutil.copy("good.onnx", "policy.onnx")
    run("init", "--policy", "policy.onnx", "--env", env, "--ci", "none")
    assert result("run")["accepted"]["evidence"] == "actions"
    for other, status, code in [("better", "pass", 0), ("backwards", "fail", 1)]:
        shutil.copy(f"{other}.onnx", "policy.onnx")
        found = result("run", "--config", folder / "lpcheck.toml", code=code)["accepted"]
        assert (found["status"], found["evidence"]) == (status, "simulation")


def test_the_commands_that_learn_or_silence_take_it_too(env, folder):
    silenced = result("ablate", "good.onnx", "--env", env, "--episodes", 10)
    changes = [each["change"] for each in silenced["ablations"]]
    assert changes[0] < -0.5 and changes[2] == 0 and silenced["failures"] == (0 if env == "puck.lp" else None)
    distilled = result("distill", "good.onnx", "--env", env, "--rounds", 1, "--episodes", 10, "-o", "rules.lp")
    assert distilled["return"] == pytest.approx(distilled["teacher_return"], rel=0.05)
    assert distilled["failures"] == silenced["failures"]
    run("diff", "good.onnx", "rules.lp", "--env", env)


@needs_mujoco
def test_more_failures_fail_a_policy_that_earns_as_much(folder):
    robot = steered_puck(folder, "reward = 1")
    write(robot, robot.read_text().replace("abs(q) <= 2", "abs(q) <= 0.52"))
    steering(folder / "wild.onnx", 5)
    found = result("diff", "good.onnx", "wild.onnx", "--env", robot, code=1)["simulation"]
    assert found["return"]["loss"] == 0 and found["failures"]["accepted"] == 0 < found["failures"]["now"]


@needs_mujoco
def test_without_rewards_only_a_robot_that_moves_as_it_did_passes(folder):
    robot = steered_puck(folder, "")
    for gain, code in [(1.02, 0), (0, 3), (-0.3, 3)]:
        found = result("diff", "good.onnx", steering(folder / "other.onnx", gain), "--env", robot, code=code)
        assert found["simulation"]["failures"]["now"] == 0 and found["simulation"]["return"] is None
    assert "no reward line" in refusal("diff", "good.onnx", "slow.onnx", "--env", robot, "--max-return-loss", 0.1)
    run("record", "good.onnx", "--env", robot, "-o", "t.csv")
    assert "reward" not in pd.read_csv("t.csv")


@needs_mujoco
def test_run_verifies_a_robots_requirements(folder):
    robot = steered_puck(folder)
    write(robot, robot.read_text().replace("abs(q) <= 2", "abs(q) <= 0.6"))
    for policy, verdict, code in [("good", "observed", 0), ("backwards", "refuted", 1)]:
        found = result("run", f"{policy}.onnx", "--env", robot, "--requirements", robot, "-o", policy, code=code)
        assert found["verify"]["requirements"][0]["verdict"] == verdict


def test_a_policy_names_no_code_to_run(folder):
    run("train", "--env", "chase:make", "--arch", "fc", "--steps", 100, "--episodes", 2, "-o", "p.policy")
    write(folder / "chase.py", "open('ran', 'w')")
    assert "give that with --env" in refusal("record", "p.policy", "-o", "t.csv")
    assert not (folder / "ran").exists()


@needs_mujoco
@pytest.mark.parametrize("limit, code", [(5, 0), (0.04, 1)])
def test_a_repair_that_makes_the_robot_fail_does_not_pass(limit, code, folder):
    """With too little force, the puck no longer reaches the farthest goals in time. Its return does not show that."""
    robot = steered_puck(folder, "reward = 1")
    write(robot, robot.read_text().replace("abs(q) <= 2", "time < 0.95 or abs(q[0] - goal) <= 0.39"))
    spec = write(folder / "limit.lp", f"require gentle: near(0) abs(a0) <= {limit}")
    options = ["--env", robot, "--require", spec, "--shield", "--min-return", 1, "-o", "out.onnx"]
    found = result("repair", "good.onnx", *options, code=code)
    assert found["before"]["failures"] == 0 and (found["after"]["failures"] > 0) == bool(code)
    assert [goal["name"] for goal in found["goals"] if goal["status"] != "pass"] == ["failures"] * code
    assert "episodes that fail" in run("repair", "good.onnx", *options, code=code).stdout


def test_a_tanh_needs_a_scale_unless_each_action_has_its_range(folder):
    save_network("squashed.onnx", [(np.eye(2), [0, 0], "Tanh"), (np.eye(2), [0, 0], "Tanh")])
    found = result("run", "squashed.onnx", "--env", "chase.py:thrust", "--min-return", -99, "-o", "results", code=3)
    assert [each["kind"] for each in found["assumptions"]] == ["action-scale"]


def test_an_early_failure_is_no_saving(folder):
    run("accept", "good.onnx", "--env", "chase.py:costly", "--accepted", "accepted")
    found = result("run", "backwards.onnx", "--env", "chase.py:costly", "--accepted", "accepted", "-o", "out", code=3)
    assert found["accepted"]["return"]["now"] > found["accepted"]["return"]["accepted"]


def test_a_bundled_task_does_not_override_the_models_order_of_states(folder):
    network = onnx.load(save_network("named.onnx", [(np.eye(4), np.zeros(4), "Relu"), (np.eye(4)[:2], [0, 0], None)]))
    onnx.helper.set_model_props(network, {"state_names": "theta,theta_dot,x,x_dot"})
    onnx.save(network, "named.onnx")
    spec = write(folder / "spec.lp", "state x\nstate x_dot\nstate theta\nstate theta_dot\nrequire any: a0 <= 1\n")
    assert "the metadata of named.onnx" in refusal("verify", spec, "--policy", "named.onnx", "--env", "cartpole")
