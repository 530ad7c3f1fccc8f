"""Trains a Stable-Baselines3 policy, and gates the logic of its last hidden layer. Run it with pytest."""

from stable_baselines3 import PPO

import lpcheck


def state(_env, observation):
    return dict(zip(["x", "x_dot", "theta", "theta_dot"], observation))


def test_the_neurons_seldom_contradict_each_other():
    model = PPO("MlpPolicy", "CartPole-v1", policy_kwargs={"net_arch": [16, 4]}, learning_rate=0.003, seed=0).learn(
        14_000
    )
    train, test = (lpcheck.record(model, "CartPole-v1", state=state, episodes=10, seed=seed) for seed in (0, 1))
    program = lpcheck.extract(train, relative_alpha=True, ccp_alpha=0.02)
    lpcheck.assert_passes(program, test, max_conflict_rate=0.5, min_return=150)
