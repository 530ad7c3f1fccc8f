"""repair and distill in Gymnasium's environments, judged by the PyTorch and Stable-Baselines3 models themselves."""

import copy

import gymnasium
import numpy as np
import pytest
import torch
from stable_baselines3 import DQN, PPO, SAC, TD3
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import lpcheck

QUICK = {"episodes": 2}
PENDULUM = "state c in [-1, 1]\nstate s in [-1, 1]\nstate speed in [-8, 8]\n"
BRAKES = lpcheck.parse(PENDULUM + "require brakes: speed >= 7 => a0 <= -1.2\n")
FAST = np.random.default_rng(0).uniform([-1, -1, 7], [1, 1, 8], (2000, 3)).astype("f4")


def short(name):
    return gymnasium.make(name, max_episode_steps=40)


def small_model(algorithm, env):
    return algorithm("MlpPolicy", env, policy_kwargs={"net_arch": [16, 16]}, seed=0)


def angle(env, observation):
    return {"theta": np.arctan2(observation[1], observation[0]), "theta_dot": observation[2]}


def small_module(inputs, outputs):
    return torch.nn.Sequential(torch.nn.Linear(inputs, 12), torch.nn.Tanh(), torch.nn.Linear(12, outputs))


@pytest.mark.parametrize("algorithm", [PPO, SAC, TD3])
def test_repaired_weights_load_back_into_a_baselines_model(algorithm, tmp_path):
    model = small_model(algorithm, short("Pendulum-v1"))
    before = copy.deepcopy(model.policy.state_dict())
    found = lpcheck.repair(model, env=short("Pendulum-v1"), require=BRAKES, output=tmp_path / "out.onnx", **QUICK)
    assert found.passed and found["requirements"][0]["verdict_before"] == "refuted"
    assert all(torch.equal(before[key], value) for key, value in model.policy.state_dict().items())

    lpcheck.load_weights(model, tmp_path / "out.onnx")
    assert model.predict(FAST, deterministic=True)[0].max() <= -1.2
    steps = lpcheck.record(model, short("Pendulum-v1"), episodes=1)
    assert lpcheck.assert_verified(BRAKES, tmp_path / "out.onnx") and len(steps.columns["a0"]) == 40


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_choice_is_repaired(algorithm, tmp_path):
    model = small_model(algorithm, short("CartPole-v1"))
    text = "".join(f"state s{i} in [-1, 1]\n" for i in range(4))
    spec = lpcheck.parse(text + "require right: s2 >= 0.5 => a0 == 1\nrequire left: s2 <= -0.5 => a0 == 0\n")
    assert lpcheck.repair(model, env=short("CartPole-v1"), require=spec, output=tmp_path / "out.onnx", episodes=6)
    lpcheck.load_weights(model, tmp_path / "out.onnx")
    states = np.random.default_rng(0).uniform(-1, 1, (2000, 4)).astype("f4")
    states = states[np.abs(states[:, 2]) >= 0.5]
    assert (model.predict(states, deterministic=True)[0] == (states[:, 2] > 0)).all()


def test_requirements_are_in_the_robots_units_under_vec_normalize(tmp_path):
    env = VecNormalize(DummyVecEnv([lambda: short("Pendulum-v1")]))
    env.obs_rms.mean, env.obs_rms.var, env.obs_rms.count = np.array([0.2, 0, -3]), np.array([0.5, 0.5, 16]), 1000
    model = small_model(PPO, env)
    assert lpcheck.repair(model, env=env, require=BRAKES, output=tmp_path / "out.onnx", **QUICK)
    lpcheck.load_weights(model, tmp_path / "out.onnx")
    assert model.predict(env.normalize_obs(FAST), deterministic=True)[0].max() <= -1.2


def test_a_module_with_a_state_of_its_own(tmp_path):
    class Shifted(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = small_module(3, 1)

        def forward(self, observation):
            return self.layers(observation) + 0.5

    module, output = Shifted(), tmp_path / "out.onnx"
    text = "state theta in [-3.1416, 3.1416]\nstate theta_dot in [-8, 8]\nobserve cos(theta), sin(theta), theta_dot\n"
    spec = text + "require brakes: theta_dot >= 7 => a0 <= -1\n"
    options = {"env": short("Pendulum-v1"), "state": angle, "output": output, **QUICK}
    assert lpcheck.repair(module, require=lpcheck.parse(spec), **options) and module.training
    lpcheck.load_weights(module, output)
    theta = np.linspace(-3.14, 3.14, 500)
    observations = np.column_stack([np.cos(theta), np.sin(theta), np.full(500, 7)]).astype("f4")
    actions = module(torch.from_numpy(observations)).detach().numpy()
    saved = lpcheck.Network(output)._actor()
    assert actions.max() <= -1
    assert actions == pytest.approx(np.array([saved.step(row.tolist())[1] for row in observations]), abs=1e-5)

    with pytest.raises(lpcheck.Error, match="observes something else"):
        lpcheck.repair(module, require=lpcheck.parse(spec.replace("cos(theta),", "theta,")), **options)
    with pytest.raises(lpcheck.Error, match="no place for"):
        lpcheck.load_weights(small_module(3, 2), output)


def test_distilled_rules_drive_the_environment():
    teacher = small_module(4, 2)
    with torch.no_grad():
        for parameter in teacher.parameters():
            parameter.zero_()
        teacher[0].weight[0] = torch.tensor([0, 0, 3, 1])
        teacher[2].weight[1, 0] = 1
    names = ["x", "x_dot", "theta", "theta_dot"]
    found = lpcheck.distill(teacher, env=short("CartPole-v1"), state=names, leaves=4, episodes=10)
    assert found["return"] == found["teacher_return"] == 40 and found.program.states == names
    steps = lpcheck.record(found.program, short("CartPole-v1"), state=lambda env, o: dict(zip(names, o)), episodes=3)
    assert steps.columns["reward"].sum() == 120
    with pytest.raises(lpcheck.Error, match="which the state lacks"):
        lpcheck.record(found.program, "CartPole-v1")


def test_ctrl_c_in_the_environment_leaves_the_best_round(tmp_path):
    class Interrupted(gymnasium.Wrapper):
        def step(self, action):
            if (tmp_path / "rules.lp").exists():
                raise KeyboardInterrupt
            return super().step(action)

    env = Interrupted(short("Pendulum-v1"))
    with pytest.raises(KeyboardInterrupt):
        lpcheck.distill(small_module(3, 1), env=env, output=tmp_path / "rules.lp", episodes=4)
    assert lpcheck.load(tmp_path / "rules.lp").states == ["s0", "s1", "s2"]
