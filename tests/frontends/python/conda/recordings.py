"""What the tests of `record` share."""

import gymnasium
import numpy as np
import pandas as pd
import torch
from gymnasium import spaces
from stable_baselines3 import PPO
from support import ROOT

import lpcheck

SHORT = {"episodes": 2, "max_steps": 30}


def trained_ppo():
    model = PPO("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": {"pi": [10, 4], "vf": [64, 64]}})
    lpcheck.load_weights(model, ROOT / "examples/pendulum/policy.onnx")
    return model


def matrix(trace, prefix):
    return torch.tensor(pd.DataFrame(trace.columns).filter(regex=rf"^{prefix}\d").to_numpy())


def assert_recorded(trace, prefix, expected):
    np.testing.assert_allclose(matrix(trace, prefix), expected.detach(), atol=1e-5)


class Reach(gymnasium.Env):
    """A point that should move to a goal. The space's keys are in another order than the observation's."""

    action_space = spaces.Box(-1, 1, (2,))
    observation_space = spaces.Dict(
        position=spaces.Box(-99, 99, (2,)), goal=spaces.Box(-1, 1, (2,)), gear=spaces.Discrete(3)
    )

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.position, self.goal = self.np_random.uniform(-1, 1, (2, 2)).astype(np.float32)
        return self.observe(), {}

    def observe(self):
        return {"goal": self.goal, "gear": int(self.np_random.integers(3)), "position": self.position}

    def step(self, action):
        self.position = self.position + np.float32(0.1) * action
        return self.observe(), -float(np.abs(self.position - self.goal).sum()), False, False, {}


def parts(trace):
    """Of a recording in Reach."""
    gear = torch.nn.functional.one_hot(matrix(trace, "gear")[:, 0], 3).float()
    return {"position": matrix(trace, "position"), "goal": matrix(trace, "goal"), "gear": gear}
