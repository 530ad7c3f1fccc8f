"""A plant with a model does what its lines say."""

import io
import json

import numpy as np
import onnx
import pandas as pd
import pytest
from support import ROOT, has_mujoco, refusal, result, run, write
from support.networks import save_recurrent, step_recurrent
from support.robots import TABLE, follow_puck, puck, steered_puck, steering, table

pytestmark = pytest.mark.skipif(not has_mujoco(), reason="this build has no MuJoCo")
POLICY = TABLE / "policy.onnx"


def recorded(policy, robot, *options):
    return pd.read_csv(io.StringIO(run("record", policy, "--env", robot, "-o", "-", *options).stdout))


def test_a_run_is_that_of_a_loop_written_by_hand(tmp_path):
    reference = json.loads((TABLE / "reference.json").read_text())
    steps = recorded(POLICY, table(tmp_path, **reference["scenario"]), "--episodes", 2)
    assert len(steps) == 100
    for _, episode in steps.groupby("episode"):
        assert np.allclose(episode.iloc[:25, 2:39], reference["observations"], atol=1e-3)
        assert np.allclose(episode.filter(regex=r"^a\d$")[:25], reference["actions"], atol=1e-3)
        assert np.allclose(episode.reward[:25], reference["rewards"], atol=1e-3)
    names = list(steps.columns[2:39])
    assert [names[i] for i in (0, 3, 6, 11, 12, 20, 28)] == (
        "speed_x gyro_x_1ago gyro_x gravity_z q_rear_right_hip dq_rear_right_hip last_rear_right_hip".split()
    )


def test_a_recurrent_policy_starts_each_run_afresh(tmp_path):
    weights = save_recurrent(tmp_path / "p.onnx", np.random.default_rng(0))
    robot = puck(tmp_path, "vary x in [-1, 1]\nset qpos[0] = x\nctrl = a", "observe q")
    for _, episode in recorded(tmp_path / "p.onnx", robot, "--episodes", 5, "--threads", 1).groupby("episode"):
        position, velocity, memory = np.array([episode.q_x.iloc[0], 0]), np.zeros(2), np.zeros(4)
        for row in episode.itertuples():
            assert np.allclose([row.q_x, row.q_y], position, atol=1e-5)
            memory, action = step_recurrent(weights, position, memory)
            position, velocity = follow_puck(position, velocity, action)


def test_rules_drive_by_the_names_of_the_plant(tmp_path):
    robot = puck(tmp_path, "let left = 0.2 - q[0]\nctrl = a", "")
    rules = "state left\npolicy {\naction a0\naction a1\nif left > 0\na0 = 4\na1 = 0\nelse\na0 = -4\na1 = left\n}\n"
    position, velocity = np.zeros(2), np.zeros(2)
    for left in recorded(write(tmp_path / "rules.lp", rules), robot, "--episodes", 1).left:
        assert left == pytest.approx(0.2 - position[0], abs=1e-6)
        position, velocity = follow_puck(position, velocity, np.array([4, 0] if left > 0 else [-4, left]))


def test_histories_noise_and_stops(tmp_path):
    policy = steering(tmp_path / "p.onnx", 1)
    for options, expected in [
        ("", [[1, 1], [1, 1.1]]),
        (", zeros", [[0, 1], [1, 1.1]]),
        (", newest_first", [[1, 1], [1.1, 1]]),
    ]:
        robot = puck(tmp_path, "ctrl = a\nstop when time >= 0.45", f"observe history(time + 1, 2{options})")
        steps = recorded(policy, robot, "--episodes", 1)
        assert len(steps) == 5 and np.allclose(steps.iloc[:2, 2:4], expected)
    steps = recorded(policy, puck(tmp_path, "noise n in [2, 3]\nctrl = a", "observe n, 0"), "--episodes", 20)
    assert steps.n.nunique() == 200 and 2 <= steps.n.min() < 2.1 and 2.9 < steps.n.max() <= 3


def test_the_runner_is_the_bundled_task(tmp_path):
    """Its policy earns in the plant what it earns in halfcheetah's first three seconds."""
    legged = ROOT / "examples/legged"
    text = "\n".join(
        line for line in (legged / "runner.lp").read_text().splitlines() if line[:5] not in ("  set", "  at ")
    )
    robot = write(tmp_path / "runner.lp", text.replace("runner.xml", str(legged / "runner.xml")))
    own = recorded(legged / "policy.onnx", robot, "--episodes", 1).reward.sum()
    bundled = recorded(legged / "policy.onnx", "halfcheetah", "--episodes", 5).query("step < 60")
    assert own == pytest.approx(bundled.groupby("episode").reward.sum().median(), rel=0.25)


@pytest.mark.parametrize(
    "old, new, words",
    [
        ('body("trunk")', 'body("torso")', ["table.lp:14:", 'no body "torso"', "trunk"]),
        ('sensor("gyro")', 'sensor("giro")', ["table.lp:24:", 'did you mean "gyro"', "speed, gyro"]),
        ('key("home").q', 'key("rest").q', ["table.lp:17:", "home"]),
        (".mass", ".weight", ["table.lp:14:", "mass, inertia"]),
        ('"rear_left_hip_joint"', '"rear_right_hip_joint"', ["table.lp:7:", "listed twice"]),
        (", sin(2*pi*time)", "", ["table.lp:24:", "observes 36 values", "37 inputs"]),
        ("home + 0.5 * delay(a, latency)", "a[0:3]", ["table.lp:19:", "3 values", "8"]),
        ("qvel[0:2]", "qvel[13:15]", ["table.lp:16:", "14"]),
        ("period 0.02", "period 0.012", ["table.lp:5:", "whole number", "0.005"]),
        ("at 0.2", "at 2", ["table.lp:16:", "not within a run"]),
        ("friction[0] = friction", "friction[0] = time", ["table.lp:13:", "before the run starts"]),
        ("always up", "up", ["table.lp:26:", "always or eventually"]),
        ("always up", "always [0, 3] up", ["table.lp:26:", "beyond the horizon"]),
        ("up >= 0.7", "up >= 0.7 in 0% of runs", ["table.lp:26:", "above 0%"]),
        ("up >= 0.7", "1 >= 0.7", ["table.lp:26:", "tests nothing"]),
        ("0.5 * delay(a, latency)", "0", ["does not depend on a"]),
        ('"table.xml"', '"desk.xml"', ["table.lp:4:", "desk.xml", "no such file"]),
    ],
)
def test_a_fault_names_its_line_and_what_there_is(tmp_path, old, new, words):
    message = refusal("verify", table(tmp_path, (old, new)), "--policy", POLICY)
    assert all(word in message for word in words), message


def test_a_model_for_a_later_mujoco_says_so(tmp_path):
    robot = table(tmp_path)
    write(tmp_path / "table.xml", (TABLE / "table.xml").read_text().replace("<option ", '<option of_tomorrow="1" '))
    assert "needs a newer MuJoCo" in refusal("verify", robot, "--policy", POLICY)


def test_an_unstable_simulation_is_a_failure(tmp_path):
    robot = puck(tmp_path, "vary k in [1e7, 1e8]\nctrl = a + k * (1 - q)", "observe q\nrequire any: always time >= 0")
    policy = steering(tmp_path / "p.onnx", 1)
    (found,) = result("verify", robot, "--policy", policy, "--runs", 20, code=1)["requirements"]
    assert found["verdict"] == "refuted" and "unstable" in found["reason"] and found["failure_rate"]["unstable"] == 20
    assert result("record", policy, "--env", robot, "-o", tmp_path / "t.csv", code=1)["unstable"] == 50


def test_no_output_replaces_the_model_or_the_plant(tmp_path):
    robot, policy = steered_puck(tmp_path), steering(tmp_path / "p.onnx", 1)
    for path in (robot, tmp_path / "puck.xml"):
        before = path.read_bytes()
        refusal("record", policy, "--env", robot, "-o", path)
        assert path.read_bytes() == before


def with_metadata(path, **entries):
    network = onnx.load(POLICY)
    wide = onnx.numpy_helper.to_array(network.graph.initializer[0])
    network.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(wide[:36], "into"))
    network.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 36
    onnx.helper.set_model_props(network, entries)
    onnx.save(network, path)
    return path


def test_init_drafts_a_plant_from_the_metadata(tmp_path):
    joints = [
        f"{leg}_{part}_joint"
        for part in ("knee", "hip")
        for leg in ("rear_left", "rear_right", "front_left", "front_right")
    ]
    pose = [-1.0] * 4 + [0.4] * 4
    terms = "base_lin_vel,base_ang_vel,projected_gravity,joint_pos,joint_vel,actions,command"
    entries = {"joint_names": ",".join(joints), "default_joint_pos": ",".join(map(str, pose)), "action_scale": "0.05"}
    policy = with_metadata(tmp_path / "p.onnx", observation_names=terms, **entries)
    assert result("init", "--policy", policy, "--model", TABLE / "table.xml", cwd=tmp_path)["files"] == ["table.lp"]
    robot = tmp_path / "table.lp"
    assert "guessed the period" + '"' in robot.read_text()
    first = recorded(policy, robot, "--episodes", 1).iloc[0]
    assert (
        list(first.index[[2, 11, 35]]) == ["speed_x", "q_rear_left_knee", "cmd_vx"] and (first.iloc[11:19] == 0).all()
    )

    # A guess keeps it from passing, until its line is gone.
    write(robot, robot.read_text().replace("push in [0, 0.5]", "push in [0, 0.1]"))
    assert not result("verify", robot, "--policy", policy, "--runs", 4, code=3)["assumptions"][0]["settled"]
    lines = [line for line in robot.read_text().splitlines() if not line.startswith("meta")]
    run("verify", write(robot, "\n".join(lines)), "--policy", policy, "--runs", 4)
    assert "already there" in refusal("init", "--policy", policy, "--model", TABLE / "table.xml", cwd=tmp_path)

    write(robot, "\n".join(line for line in lines if not line.startswith("  joints")))
    assert 'joints "rear_left_knee_joint", ' in refusal("verify", robot, "--policy", policy)


def test_init_marks_what_it_guesses_without_metadata(tmp_path):
    policy = with_metadata(tmp_path / "p.onnx")
    text = run("init", "--policy", policy, "--model", TABLE / "table.xml", cwd=tmp_path).stdout
    assert "the order of the joints, the observation" in text and "q - home, dq, a  # a guess" in text
    assert "gives 2 actions" in refusal(
        "init", "--policy", steering(policy, 1), "--model", ROOT / "examples/legged/runner.xml", cwd=tmp_path
    )


@pytest.mark.parametrize(
    "line, rest, cause",
    [
        ("at 0.5: ctrl += 9", "observe q", "the ctrl line would replace this"),
        ("", "observe 0.05 * dq\nrequire slow: always abs(dq_x) <= 1", "not the robot's own value"),
    ],
)
def test_a_line_that_would_not_do_what_it_says_is_refused(tmp_path, line, rest, cause):
    robot = puck(tmp_path, f"{line}\nctrl = a", f"{rest}\nrequire still: always abs(q) <= 0.01")
    assert cause in refusal("verify", robot, "--policy", steering(tmp_path / "p.onnx", 1))


def test_a_tap_that_is_shorter_than_a_step_of_the_physics_acts(tmp_path):
    taps = 'at 0.5: body("puck").xfrc_applied[0] = 200\nat 0.503: body("puck").xfrc_applied[0] = 0\nctrl = 0 * a'
    steps = recorded(steering(tmp_path / "p.onnx", 1), puck(tmp_path, taps, "observe dq"), "--episodes", 1)
    assert steps.dq_x.iloc[-1] == pytest.approx(200 * 0.01 / 2)


def test_a_pair_has_its_own_friction_and_a_simple_body_a_fixed_centre(tmp_path):
    slope = """<mujoco><option gravity="3 0 -9.81"/><worldbody><geom name="floor" type="plane" size="9 9 1"/>
      <body name="box" pos="0 0 .05"><freejoint/><geom name="foot" type="box" size=".2 .2 .05"/></body>
    </worldbody><contact><pair geom1="floor" geom2="foot"/></contact></mujoco>"""
    write(tmp_path / "slope.xml", slope)

    def plant(setting):
        lines = f'plant {{\nmodel "slope.xml"\nperiod 0.02\nhorizon 1\nset {setting}\n}}\n'
        return write(tmp_path / "slope.lp", lines + "require stays: always qpos[0] <= 0.1\n")

    assert "set pairs.friction" in refusal("verify", plant("geoms.friction = 0.05"))
    run("verify", plant("pairs.friction = 0.05"), code=1)
    assert 'simple="false"' in refusal("verify", plant('body("box").ipos[0] += 0.15'))
