import re
import subprocess
import sys
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
import torch
from recordings import SHORT, matrix, trained_ppo
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

import lpcheck


def angles(env, _observation):
    theta, theta_dot = env.unwrapped.state
    return {"theta": (theta + np.pi) % (2 * np.pi) - np.pi, "theta_dot": theta_dot}


def test_python_and_the_installed_command_give_identical_json(tmp_path):
    PPO("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [10, 4]}, n_steps=256, seed=0).learn(256).save(
        tmp_path / "ppo"
    )
    steps = lpcheck.record(PPO.load(tmp_path / "ppo"), "Pendulum-v1", state=angles, episodes=5)
    pd.DataFrame(steps.columns).to_csv(tmp_path / "recording", index=False)
    program = lpcheck.extract(steps)

    def command(*arguments):
        executable = Path(sys.executable).with_name("lpcheck")
        return subprocess.run(
            [executable, *arguments, "--format", "json"], cwd=tmp_path, capture_output=True, text=True
        ).stdout

    assert program.extraction.json == command(
        "extract", "recording", "--state", "theta*", "--neurons", "z*", "-o", "p.lp"
    )
    (tmp_path / "p.lp").rename(tmp_path / "program")
    gated = command("check", "program", "--trace", "recording", "--max-conflict-rate", "0.3")
    assert lpcheck.check(program, steps, max_conflict_rate=0.3).json == gated
    assert lpcheck.metrics(program, steps).json == command("metrics", "program", "--trace", "recording")


@pytest.mark.parametrize(
    "make, env, readout",
    [
        (PPO, "Pendulum-v1", lambda policy, z: policy.action_net(z).clamp(-2, 2)),
        (SAC, "Pendulum-v1", lambda policy, z: 2 * policy.actor.mu(z).tanh()),
        (TD3, "Pendulum-v1", lambda policy, z: 2 * policy.actor.mu[-2:](z)),
        (DQN, "CartPole-v1", lambda policy, z: policy.q_net.q_net[-1](z).argmax(1, keepdim=True)),
    ],
)
def test_the_default_layer_is_the_one_that_the_action_is_read_from(make, env, readout):
    model = make("MlpPolicy", env, policy_kwargs={"net_arch": [8, 5]}, seed=0)
    steps = lpcheck.record(model, env, **SHORT)
    assert matrix(steps, "z").shape[1] == 5
    np.testing.assert_allclose(readout(model.policy, matrix(steps, "z")).detach(), matrix(steps, "a"), atol=1e-5)


def test_the_normaliser_of_training_is_applied_and_left_alone():
    env = VecNormalize(make_vec_env("Pendulum-v1"))
    model = PPO("MlpPolicy", env, policy_kwargs={"net_arch": [4]}, n_steps=64, seed=0).learn(64)
    mean = env.obs_rms.mean.copy()
    for given in ("Pendulum-v1", env):
        steps = lpcheck.record(model, given, **SHORT)
        seen = torch.tensor(env.normalize_obs(matrix(steps, "s").numpy()))
        np.testing.assert_allclose(model.policy.mlp_extractor.policy_net(seen).detach(), matrix(steps, "z"), atol=1e-5)
    assert (env.obs_rms.mean == mean).all()


def test_a_plain_module_with_dropout_and_an_activation_in_place():
    module = nn.Sequential(nn.Linear(4, 6), nn.ReLU(inplace=True), nn.Dropout(), nn.Linear(6, 2))
    steps = lpcheck.record(module, gymnasium.make("CartPole-v1"), "0", **SHORT)
    np.testing.assert_allclose(module[0](matrix(steps, "s")).detach(), matrix(steps, "z"), atol=1e-6)
    assert module.training and not module[0]._forward_hooks
    assert (module.eval()(matrix(steps, "s")).argmax(1).numpy() == steps["a0"]).all()
    assert (lpcheck.record(module, "CartPole-v1", "0", **SHORT)["z0"] == steps["z0"]).all()
    assert lpcheck.record(module, "CartPole-v1", "0", seed=1, **SHORT)["s0"][0] not in steps["s0"]


class Recurrent(nn.Module):
    def __init__(self, core):
        super().__init__()
        self.core, self.head = core(3, 4), nn.Linear(4, 1)

    def forward(self, observation, memory):
        if isinstance(self.core, nn.RNNBase):
            sequence, memory = self.core(observation[None], memory)
            return self.head(sequence[0]), memory
        memory = self.core(observation, memory)
        return self.head(memory[0] if isinstance(memory, tuple) else memory), memory


@pytest.mark.parametrize("core", [nn.LSTM, nn.GRU, nn.LSTMCell, nn.GRUCell])
def test_memory_follows_each_episode_and_starts_afresh(core):
    module = Recurrent(core)
    steps = lpcheck.record(module, "Pendulum-v1", "core", **SHORT)
    whole = (nn.LSTM if "LSTM" in core.__name__ else nn.GRU)(3, 4, batch_first=True)
    whole.load_state_dict({name.removesuffix("_l0") + "_l0": value for name, value in module.core.state_dict().items()})
    np.testing.assert_allclose(
        whole(matrix(steps, "s").reshape(2, 30, 3))[0].reshape(60, 4).detach(), matrix(steps, "z"), atol=1e-5
    )


def test_layers_that_would_mislead_are_refused():
    shared = nn.Tanh()
    module = nn.Sequential(nn.Linear(3, 4), shared, nn.Linear(4, 4), shared, nn.Linear(4, 1))
    with pytest.raises(lpcheck.Error, match="runs 2 times"):
        lpcheck.record(module, "Pendulum-v1", **SHORT)
    steps = lpcheck.record(module, "Pendulum-v1", call=-1, **SHORT)
    np.testing.assert_allclose(module[:4](matrix(steps, "s")).detach(), matrix(steps, "z"), atol=1e-6)
    model = PPO("MlpPolicy", "CartPole-v1")
    with pytest.raises(lpcheck.Error, match="critic"):
        lpcheck.record(model, "CartPole-v1", "mlp_extractor.value_net", **SHORT)
    with pytest.raises(lpcheck.Error, match="did you mean 'mlp_extractor.policy_net'"):
        lpcheck.record(model, "CartPole-v1", "mlp_extractor.policynet", **SHORT)
    with pytest.raises(lpcheck.Error, match="not an action"):
        lpcheck.record(nn.Sequential(nn.Linear(4, 1)), "CartPole-v1", "0", **SHORT)


def test_any_module_can_be_run_by_a_function():
    steps = lpcheck.record(
        nn.ModuleDict({"table": nn.Embedding(16, 4)}),
        gymnasium.make("FrozenLake-v1"),
        "table",
        act=lambda module, cell, memory: (module["table"](torch.tensor(cell)).argmax(), None),
        **SHORT,
    )
    assert (matrix(steps, "z").argmax(1).numpy() == steps["a0"]).all() and steps["s0"][0] == 0


def test_a_module_is_certified_without_a_file():
    module = nn.Sequential(nn.Linear(3, 8), nn.ELU(), nn.Linear(8, 3), nn.Tanh(), nn.Linear(3, 1))
    steps = lpcheck.record(module, "Pendulum-v1", state=angles, episodes=5)
    network = lpcheck.Network.from_torch(module, 3, observation="cos(theta),sin(theta),theta_dot")
    found = lpcheck.certify(lpcheck.extract(steps), network, steps, gap=0.01)
    volume = found["conflict_volume"]
    assert found["network"]["reproduced_steps"] == 1000
    assert volume["lower"] - 0.01 <= found["sampled"]["estimate"] <= volume["upper"] + 0.01


def test_the_manuals_python(tmp_path, monkeypatch):
    root = Path(__file__).parents[4]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(root / "examples")
    PPO("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [10, 4]}, seed=0).save("ppo_pendulum")
    blocks = re.findall(r"```python\n(.*?)```", (root / "docs/python.md").read_text("utf-8"), re.S)
    names = {}
    for block in blocks:
        exec(block, names)
    assert (tmp_path / "report.html").exists()
    with pytest.raises(AssertionError, match="mean return"):
        names["test_policy"]()
    names["accept_policy"](trained_ppo())
    with pytest.raises(AssertionError, match="^FAIL: in the simulator"):
        names["test_no_worse"]()
