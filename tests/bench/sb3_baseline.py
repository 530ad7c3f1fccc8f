"""Trains lpcheck's default FC pendulum policy with Stable-Baselines3, and prints the steps a second."""

import sys
import time

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize

steps, threads = map(int, sys.argv[1:])
torch.set_num_threads(threads)
environments = VecNormalize(make_vec_env("Pendulum-v1", 16, seed=0), norm_obs=False, gamma=0.95)
model = PPO(
    "MlpPolicy",
    environments,
    learning_rate=lambda left: 5e-3 * left,
    n_steps=200,
    batch_size=320,
    n_epochs=10,
    gamma=0.95,
    gae_lambda=0.95,
    clip_range=0.2,
    seed=0,
    policy_kwargs={"net_arch": {"pi": [10, 4], "vf": [64, 64]}},
)
model.learn(3200)  # the first batch pays for PyTorch's lazy imports
start = time.perf_counter()
model.learn(steps)
print(steps / (time.perf_counter() - start))
