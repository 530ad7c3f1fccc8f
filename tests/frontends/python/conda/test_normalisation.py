import gymnasium
import numpy as np
import pytest
import torch
from gymnasium.wrappers import NormalizeObservation, NormalizeReward, RecordEpisodeStatistics
from recordings import SHORT, assert_recorded, matrix
from stable_baselines3 import A2C, DQN, PPO, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import lpcheck

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def small_module():
    return nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1))


def raw(env, _observation):
    theta, theta_dot = env.unwrapped.state
    return {"raw": [np.cos(theta), np.sin(theta), theta_dot]}


def test_gymnasiums_statistics_are_frozen_and_then_run_on():
    module, normalising = small_module(), NormalizeObservation(gymnasium.make("Pendulum-v1"))
    env = RecordEpisodeStatistics(normalising)
    with pytest.warns(UserWarning, match="NormalizeObservation has no statistics"):
        lpcheck.record(module, env, **SHORT)
    for _ in range(50):
        env.step(np.ones(1, np.float32))
    mean, deviation = normalising.obs_rms.mean.copy(), np.sqrt(normalising.obs_rms.var + 1e-8)
    steps = lpcheck.record(module, env, state=raw, **SHORT)
    assert_recorded(steps, "z", module[:2](torch.tensor((matrix(steps, "raw").numpy() - mean) / deviation).float()))
    with pytest.raises(ZeroDivisionError):
        lpcheck.record(module, env, state=lambda *_: 1 / 0)
    assert (normalising.obs_rms.mean == mean).all() and normalising.update_running_mean
    normalising.update_running_mean = False
    lpcheck.record(module, env, **SHORT)
    assert not normalising.update_running_mean


def test_rewards_are_the_tasks_own():
    module, env = small_module(), NormalizeReward(gymnasium.make("Pendulum-v1"))
    env.return_rms.var = np.float64(400)
    scaled, plain = (lpcheck.record(module, each, **SHORT) for each in (env, "Pendulum-v1"))
    assert matrix(scaled, "reward").numpy() == pytest.approx(matrix(plain, "reward").numpy())
    assert env.return_rms.count < 1 and env.return_rms.var == 400 and env.update_running_mean


MODELS = [
    (PPO, "Pendulum-v1", {"n_steps": 64, "n_epochs": 1}),
    (A2C, "CartPole-v1", {"n_steps": 100}),
    (SAC, "Pendulum-v1", {"learning_starts": 999, "buffer_size": 999}),
    (TD3, "Pendulum-v1", {"learning_starts": 999, "buffer_size": 999}),
    (DQN, "CartPole-v1", {"learning_starts": 999, "buffer_size": 999}),
]


def reloaded(make, env, options, steps, folder):
    make("MlpPolicy", env, policy_kwargs={"net_arch": [4]}, seed=0, **options).learn(steps).save(folder / "model")
    return make.load(folder / "model")


@pytest.mark.parametrize("make, task, options", MODELS)
def test_a_loaded_model_misses_its_normaliser(make, task, options, tmp_path):
    env = VecNormalize(make_vec_env(task))
    model = reloaded(make, env, options, 250, tmp_path)
    with pytest.warns(UserWarning, match="trained under VecNormalize, and runs without it"):
        assert "assumed_normaliser" in lpcheck.record(model, task, episodes=5).columns
    with pytest.warns(UserWarning, match="lacks the statistics"):
        lpcheck.record(model, VecNormalize(make_vec_env(task)), episodes=5)
    env.save(tmp_path / "statistics")
    steps = lpcheck.record(model, VecNormalize.load(tmp_path / "statistics", make_vec_env(task)), **SHORT)
    assert "VecNormalize" in steps.binding and "assumed_normaliser" not in steps.columns


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_repair_passes_without_the_normaliser(tmp_path):
    env = VecNormalize(make_vec_env("Pendulum-v1"))
    model = reloaded(PPO, env, MODELS[0][2], 64, tmp_path)
    requirements = tmp_path / "r.lp"
    requirements.write_text("".join(f"state s{i} in [-1, 1]\n" for i in range(3)) + "require bounded: a0 <= 3\n")
    options = {"require": requirements, "episodes": 2, "output": tmp_path / "out.onnx"}
    with pytest.raises(lpcheck.Error, match="open assumption .*trained under VecNormalize"):
        lpcheck.repair(model, env="Pendulum-v1", **options)
    assert lpcheck.repair(model, env=env, **options)


@pytest.mark.parametrize("steps", [200, 250], ids=["at a reset", "within an episode"])
@pytest.mark.parametrize("make, task, options", MODELS)
def test_no_warning_for_a_model_that_saw_plain_observations(make, task, options, steps, tmp_path):
    model = reloaded(make, make_vec_env(task), options, steps, tmp_path)
    assert "VecNormalize" not in lpcheck.record(model, task, episodes=5, max_steps=50).binding
    rewards_only = VecNormalize(make_vec_env(task), norm_obs=False)
    lpcheck.record(reloaded(make, rewards_only, options, steps, tmp_path), rewards_only, **SHORT)


def test_a_module_can_run_under_a_normaliser():
    module, env = small_module(), VecNormalize(make_vec_env("Pendulum-v1", n_envs=4, seed=0))
    env.reset()
    steps = lpcheck.record(module, env, **SHORT)
    assert_recorded(steps, "z", module[:2](torch.tensor(env.normalize_obs(matrix(steps, "s").numpy()))))
