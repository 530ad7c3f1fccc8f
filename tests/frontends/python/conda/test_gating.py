"""The gates, on the 64 by 64 policy that Stable-Baselines3 makes by default."""

import copy
import re
from pathlib import Path

import pytest
import torch
from stable_baselines3 import PPO

import lpcheck

TASK = "CartPole-v1"
README = (Path(__file__).parents[4] / "README.md").read_text("utf-8")


@pytest.fixture(scope="module")
def model():
    return PPO("MlpPolicy", TASK, learning_rate=0.002, seed=0).learn(8000)


def saved(model, path):
    policy = model.policy
    actor = torch.nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)
    torch.onnx.export(actor, (torch.zeros(1, 4),), path, output_names=["scores"], dynamo=False)
    return path


def test_the_readmes_example_passes():
    """But for its gate on the return, which takes minutes of training."""
    (example,) = [block for block in re.findall(r"```py\n(.*?)```", README, re.S) if "assert_passes" in block]
    example = example.replace("min_return=-300", "min_return=-2000")
    exec(example, {"lpcheck": lpcheck, "model": PPO("MlpPolicy", "Pendulum-v1", seed=0).learn(4000)})


def test_frozen_rules_tell_the_policy_from_an_untrained_one(model):
    program = lpcheck.extract(lpcheck.record(model, TASK, episodes=30, seed=0))
    healthy, untrained = (
        lpcheck.check(program, lpcheck.record(each, TASK, episodes=20, seed=1))["trace"]["conflict_rate"]
        for each in (model, PPO("MlpPolicy", TASK, seed=1))
    )
    assert healthy <= 0.07 and untrained >= 0.3


def test_a_gymnasium_environment_judges_a_changed_policy(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    steps = lpcheck.record(model, TASK, episodes=10, seed=0)
    options = {"trace": steps, "state": "s0,s1,s2,s3", "action": "argmax(scores)", "accepted": "accepted"}
    assert lpcheck.accept(saved(model, "good.onnx"), **options).passed
    broken = copy.copy(model)
    broken.policy = copy.deepcopy(model.policy)
    for weights in broken.policy.action_net.parameters():
        weights.data *= -1
    options["output"] = "results"
    assert lpcheck.run("good.onnx", env=TASK, **options).passed
    assert lpcheck.run(saved(broken, "broken.onnx"), **options).status == "undecided"
    found = lpcheck.run("broken.onnx", env=TASK, **options)
    assert (found.status, found["accepted"]["evidence"]) == ("fail", "simulation")


def test_an_environment_judges_nothing_on_a_guessed_scale(tmp_path, monkeypatch):
    """Pendulum's torques reach 2, and a tanh only 1."""
    monkeypatch.chdir(tmp_path)
    actor = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.ReLU(), torch.nn.Linear(4, 1), torch.nn.Tanh())
    torch.onnx.export(actor, (torch.zeros(1, 3),), "tanh.onnx", dynamo=False)
    with pytest.raises(lpcheck.Error, match="action_scale=1 confirms"):
        lpcheck.run("tanh.onnx", env="Pendulum-v1", trace="log.csv", accepted="accepted", output="results")
    with pytest.raises(lpcheck.Error, match="action_scale=1 confirms"):
        lpcheck.distill("tanh.onnx", env="Pendulum-v1", output="rules.lp")
