"""HalfCheetah and driving, through short seeded runs and the shipped policies."""

import os

import pandas as pd
import pytest
from support import POLICIES, ROOT, has_mujoco, refusal, result, run, write

CHEETAH, DRIVING = ROOT / "examples/halfcheetah", ROOT / "examples/driving"
needs_mujoco = pytest.mark.skipif(not has_mujoco(), reason="built without MuJoCo")


def sled(joints=9, gear=1, timestep=0.02):
    """A weightless chain of slides, whose first motor pushes the whole of it forward."""
    links = '<body><joint type="slide" axis="1 0 0" name="j0"/><geom size="0.1" mass="1"/>' + "".join(
        f'<body><joint type="slide" axis="0 1 0" name="j{j}"/><geom size="0.1" mass="0.5"/>' for j in range(1, joints)
    )
    motors = f'<motor joint="j0" gear="{gear}"/>' + '<motor joint="j1"/>' * 5
    return f"""<mujoco><option gravity="0 0 0" timestep="{timestep}"><flag contact="disable"/></option>
        <worldbody>{links}{"</body>" * joints}</worldbody><actuator>{motors}</actuator></mujoco>"""


@needs_mujoco
def test_a_cheetah_trained_in_gymnasium_runs_in_ours(tmp_path):
    run("record", POLICIES / "halfcheetah.onnx", "--env", "halfcheetah", "--episodes", 11, "-o", tmp_path / "t.csv")
    steps = pd.read_csv(tmp_path / "t.csv")
    assert list(steps.columns) == list(pd.read_csv(POLICIES / "halfcheetah_test.csv.gz", nrows=1).columns)
    assert len(steps) == 11000 and steps.groupby("episode").reward.sum().median() > 5500


@needs_mujoco
@pytest.mark.parametrize("architecture, least", [("fc", 5000), ("ncp", 3000)])
def test_shipped_cheetahs_run(architecture, least, tmp_path):
    run("run", CHEETAH / f"{architecture}.policy", "--episodes", 4, "--min-return", least, "-o", tmp_path)


@needs_mujoco
def test_a_model_of_ones_own_obeys_newton(tmp_path):
    model = write(tmp_path / "sled.xml", sled())
    run("record", CHEETAH / "fc.policy", "--model", model, "--episodes", 1, "-o", tmp_path / "t.csv")
    steps = pd.read_csv(tmp_path / "t.csv")
    gained = steps.a0 / 5 * 0.1  # a force on 5 kg for five steps of 0.02 s
    assert list(steps.x_R_dot.diff()[1:]) == pytest.approx(list(gained[:-1]), abs=1e-4)
    effort = (steps.filter(regex=r"^a\d") ** 2).sum(axis=1)
    assert list(steps.reward) == pytest.approx(list(steps.x_R_dot + 0.6 * gained - 0.1 * effort), abs=1e-4)


@needs_mujoco
def test_a_policy_knows_the_model_that_it_was_trained_on(tmp_path):
    model, policy = write(tmp_path / "sled.xml", sled()), tmp_path / "a.policy"
    train = ["train", "--env", "halfcheetah", "--arch", "fc", "--steps", 1, "--episodes", 1, "-o", policy]
    run(*train, "--model", model)
    assert "made with model" in refusal(*train, "--resume")
    record = ["record", policy, "--episodes", 1, "-o", tmp_path / "t.csv"]
    assert "give it with --model" in refusal(*record)
    assert "warning" not in run(*record, "--model", model.rename(tmp_path / "moved.xml")).stderr
    assert "another model" in run(*record, "--model", write(model, sled(gear=2))).stderr


@needs_mujoco
@pytest.mark.parametrize(
    "text, cause",
    [
        (sled(joints=8), "this has 8 joints"),
        (sled()[:-30], "cannot load it"),
        ("", "cannot load it"),
        (sled(gear=1e30), "the simulation failed at step 1"),
        (None, "no such file"),
    ],
    ids=["joints", "truncated", "empty", "unstable", "missing"],
)
def test_bad_models(text, cause, tmp_path):
    if text is not None:
        write(tmp_path / "m.xml", text)
    message = refusal("record", CHEETAH / "fc.policy", "--model", "m.xml", "-o", "t.csv", cwd=tmp_path)
    assert "m.xml: " in message and cause in message
    assert {path.name for path in tmp_path.iterdir()} <= {"m.xml"}


@pytest.mark.skipif(has_mujoco(), reason="built with MuJoCo")
def test_halfcheetah_asks_for_mujoco(tmp_path):
    assert "libmujoco-dev" in refusal("train", "--env", "halfcheetah", "--arch", "fc", "-o", tmp_path / "a.policy")


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(["--env", "halfcheetah", "--arch", "ncp", "--steps", 3840], marks=needs_mujoco),
        ["--env", "driving", "--arch", "lstm", "--steps", 1280, "--preset", "paper", "--camera", "9x15"],
    ],
    ids=["halfcheetah", "driving"],
)
def test_neither_threads_nor_vector_instructions_change_a_policy(options, tmp_path):
    train = ["train", *options, "--episodes", 1, "-o"]
    run(*train, tmp_path / "a.policy")
    run(*train, tmp_path / "b.policy", "--threads", 1, env=os.environ | {"LPCHECK_PORTABLE": "1"})
    assert (tmp_path / "a.policy").read_bytes() == (tmp_path / "b.policy").read_bytes()


@needs_mujoco
def test_a_cheetah_starts_to_learn(tmp_path):
    train = ["train", "--env", "halfcheetah", "--arch", "fc", "--episodes", 2, "-o", tmp_path / "a.policy"]
    assert result(*train, "--steps", 70000)["return"] > 300


@pytest.mark.parametrize("architecture", ["fc", "ncp"])
def test_shipped_drivers_recover_and_keep_their_lane(architecture, tmp_path):
    run("record", DRIVING / f"{architecture}.policy", "--episodes", 4, "-o", tmp_path / "t.csv")
    steps = pd.read_csv(tmp_path / "t.csv")
    assert list(steps.columns[2:8]) == ["v", "delta", "d", "dl", "mu", "kappa"]
    assert steps.groupby("episode").reward.sum().min() > 0.999
    assert steps[steps.step == 0].d.abs().mean() > 2 * steps[steps.step > 30].d.abs().mean()


def test_options_of_other_tasks(tmp_path):
    train = ["train", "--arch", "fc", "-o", tmp_path / "a.policy", "--env"]
    assert "pendulum has no camera" in refusal(*train, "pendulum", "--camera", "24x40")
    assert "driving has no MuJoCo model" in refusal(*train, "driving", "--model", "m.xml")
    for size in ["24", "24x", "4x40", "24x40x3", "24x4000", "-24x40", ""]:
        assert "HEIGHTxWIDTH" in refusal(*train, "driving", "--camera", size)
    assert "pendulum has none" in refusal("ablate", ROOT / "examples/pendulum/fc.policy", "--plot", tmp_path / "p.svg")
    assert "camera" in refusal("record", DRIVING / "fc.policy", "--sample", 5, "-o", tmp_path / "t.csv")
    assert not list(tmp_path.iterdir())


def test_the_papers_camera_size(tmp_path):
    policy = tmp_path / "a.policy"
    train = ["train", "--env", "driving", "--arch", "fc", "--camera", "200x320", "--steps", 1, "--episodes", 1]
    assert 0 < result(*train, "-o", policy)["return"] < 1
    assert result("record", policy, "--list-layers")["inputs"] == 200 * 320 * 3
    run("run", policy, "--episodes", 2, "-o", tmp_path)
    assert '"gallery":{"height":50,"width":80' in (tmp_path / "report.html").read_text()
