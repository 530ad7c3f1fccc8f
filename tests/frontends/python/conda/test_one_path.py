"""Every function takes a model as it takes the model's file, and any environment as it takes an id."""

import gymnasium
import numpy as np
import onnx
import pytest
import torch
from gymnasium import spaces
from recordings import trained_ppo
from stable_baselines3 import DQN, PPO, SAC

import lpcheck

TASK, STATE = "Pendulum-v1", ["c", "s", "w"]
RANGES = "format 2\nstate c in [-1, 1]\nstate s in [-1, 1]\nstate w in [-8, 8]\n"


def small(kind, seed=0, task=TASK):
    return kind("MlpPolicy", task, seed=seed, policy_kwargs={"net_arch": [6, 5]})


@pytest.fixture(params=["model", "module", "proto", "path"])
def ppo(request, tmp_path, monkeypatch):
    """The model, and one form of it."""
    monkeypatch.chdir(tmp_path)
    model = small(PPO)
    model.policy.action_net.weight.data *= 50
    lpcheck.Network(model).save("ppo.onnx")
    module = torch.nn.Sequential(model.policy.mlp_extractor.policy_net, model.policy.action_net)
    return model, {"model": model, "module": module, "proto": onnx.load("ppo.onnx"), "path": "ppo.onnx"}[request.param]


def test_each_function_takes_each_form(ppo):
    model, policy = ppo
    steps = lpcheck.record(policy, TASK, state=STATE, episodes=2)
    found = lpcheck.verify(lpcheck.parse(RANGES + "require still: abs(a0) <= 0.001"), policy, state=STATE)
    witness = found["requirements"][0]["witness"]
    assert abs(model.predict(np.array([witness[name] for name in STATE]), deterministic=True)[0]) > 0.001
    assert lpcheck.diff(model, policy, trace=steps, state=STATE)["recorded_gap"] < 1e-5
    assert len(lpcheck.ablate(policy, trace=steps, state=STATE)["ablations"]) == 5
    assert lpcheck.inspect(policy).text
    assert lpcheck.accept(model, steps, state=STATE, accepted="accepted").passed
    assert lpcheck.assert_accepted(policy, steps, state=STATE).passed


@pytest.mark.parametrize("kind, task", [(PPO, TASK), (SAC, TASK), (DQN, "CartPole-v1")])
def test_an_export_acts_as_predict_does(kind, task):
    model = small(kind, task=task)
    ours, theirs = (lpcheck.record(each, task, episodes=1) for each in (lpcheck.Network.from_torch(model), model))
    assert np.allclose(ours["a0"][:20], theirs["a0"][:20], atol=1e-4)


@pytest.mark.parametrize("env", [TASK, lambda: gymnasium.make(TASK), gymnasium.make(TASK)], ids=["id", "maker", "env"])
def test_the_gate_fails_a_worse_model_in_any_environment(env, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = trained_ppo()
    with pytest.raises(AssertionError, match="accept"):
        lpcheck.assert_accepted(model, env=env, episodes=5)
    lpcheck.accept(model, env=env, accepted="accepted", episodes=5)
    lpcheck.assert_accepted(model, env=env, episodes=5)
    with pytest.raises(AssertionError, match="^FAIL: in the simulator"):
        lpcheck.assert_accepted(small(PPO), env=env, episodes=5)


class Pictures(gymnasium.Env):
    observation_space, action_space = spaces.Box(0, 255, (36, 36, 1), "u1"), spaces.Discrete(3)

    def reset(self, seed=None, options=None):
        self.observation_space.seed(seed)
        return self.observation_space.sample(), {}

    def step(self, action):
        return self.observation_space.sample(), 0.0, False, False, {}


def test_a_camera_policy_needs_no_layer():
    model = PPO("CnnPolicy", Pictures(), seed=0, policy_kwargs={"features_extractor_kwargs": {"features_dim": 7}})
    steps = lpcheck.record(model, Pictures(), state=lambda env, seen: {"light": seen.mean()}, episodes=1, max_steps=5)
    assert len(steps["z6"]) == 5 and "z7" not in steps.columns


def test_a_module_of_any_shape_is_recorded_at_its_last_hidden_layer():
    class Actor(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.readout, self.second, self.first = torch.nn.Linear(5, 1), torch.nn.Linear(6, 5), torch.nn.Linear(3, 6)

        def hidden(self, observation):
            return torch.tanh(self.second(torch.relu(self.first(observation))))

        def forward(self, observation):
            return self.readout(self.hidden(observation))

    actor = Actor()
    steps = lpcheck.record(actor, TASK, state=STATE, episodes=1)
    expected = actor.hidden(torch.tensor(np.stack([steps[name] for name in STATE], 1), dtype=torch.float32))
    assert np.stack([steps[f"z{n}"] for n in range(5)], 1) == pytest.approx(expected.detach().numpy(), abs=1e-5)
