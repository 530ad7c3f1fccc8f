"""A network in a caller's environment is fed as it says, or is refused."""

from types import SimpleNamespace

import numpy as np
import onnx
import pytest
from support.networks import model

import lpcheck

WEIGHTS = {"first": [[-1.0, 0], [0, 1]], "second": [[1.0], [0.1]]}
LAYERS = ["sums = MatMul(obs, first)", "hidden = Tanh(sums)", "action = MatMul(hidden, second)"]


def box(size):
    return SimpleNamespace(low=np.full(size, -1, "f4"), high=np.full(size, 1, "f4"), shape=(size,), dtype="f4")


class Slider:
    observation_space, action_space = box(2), box(1)

    def observe(self):
        return self.state.astype("f4")

    def reset(self, seed):
        self.state, self.steps = np.random.default_rng(seed).uniform(-1, 1, 2), 0
        return self.observe(), {}

    def step(self, action):
        self.state, self.steps = self.state * [1, 0.9] + [0.2 * action[0], 0], self.steps + 1
        return self.observe(), 1 - abs(self.state[0]), False, self.steps == 20, {}


class SliderByKeys(Slider):
    observation_space = {"pos": box(1), "vel": box(1)}

    def observe(self):
        return dict(zip(self.observation_space, super().observe()[:, None]))


def policy(path, **metadata):
    network = onnx.load(model(path, LAYERS, {"obs": [1, 2]}, {"action": [1, 1]}, **WEIGHTS))
    onnx.helper.set_model_props(network, metadata)
    onnx.save(network, path)
    return path


def test_two_orders_of_inputs_are_not_fed_alike(tmp_path):
    def taking(*names):
        lines = [(f"obs = Concat({', '.join(names)})", {"axis": 1}), *LAYERS]
        path = model(tmp_path / f"{names[0]}.onnx", lines, dict.fromkeys(names, [1, 1]), {"action": [1, 1]}, **WEIGHTS)
        return lpcheck.Network(path, inputs=names)

    old, new, env = taking("pos", "vel"), taking("vel", "pos"), SliderByKeys()
    assert lpcheck.diff(old, old, env=env, max_action_gap=0.01)
    with pytest.raises(lpcheck.Error, match="feeds both alike"):
        lpcheck.diff(old, new, env=env, max_action_gap=0.01)
    assert lpcheck.accept(old, env=env, accepted=tmp_path / "accepted")
    with pytest.raises(lpcheck.Error, match="feeds both alike"):
        lpcheck.run(new, env=env, accepted=tmp_path / "accepted", output=tmp_path / "results")


def test_an_observation_must_be_the_environments(tmp_path):
    path = policy(tmp_path / "policy.onnx")
    assert lpcheck.diff(path, lpcheck.Network(path, observation="s0,s1"), env=Slider(), max_action_gap=0.01)
    for other in [{"observation": "-s0,s1"}, {"state": "s1,s0"}]:
        with pytest.raises(lpcheck.Error, match="gives its own state and observation"):
            lpcheck.diff(path, lpcheck.Network(path, **other), env=Slider(), max_action_gap=0.01)


def test_a_recording_heeds_the_models_metadata(tmp_path):
    with pytest.raises(lpcheck.Error, match="takes pos, vel"):
        lpcheck.record(policy(tmp_path / "named.onnx", state_names="pos,vel"), Slider(), state=["vel", "pos"])
    with pytest.warns(UserWarning, match="open assumption"):
        steps = lpcheck.record(policy(tmp_path / "doubted.onnx", assumed_normaliser="lost"), Slider(), episodes=5)
    assert "assumed_normaliser" in steps.columns


class Ledge(Slider):
    """Each step costs, a wind blows towards the edge, and a fall ends the episode."""

    def step(self, action):
        self.state, self.steps = self.state + [0.2 * (action[0] + 0.6), 0], self.steps + 1
        return self.observe(), -1 - self.state[0] ** 2, bool(self.state[0] > 1.5), self.steps == 60, {}


def test_falling_early_saves_no_costs(tmp_path):
    limit = tmp_path / "limit.lp"
    limit.write_text("state s0 in [-2, 2]\nstate s1 in [-1, 1]\nrequire gentle: abs(a0) <= 0.3\n")
    old, new = policy(tmp_path / "old.onnx"), tmp_path / "new.onnx"
    repaired = lpcheck.repair(old, require=limit, shield=True, env=Ledge(), output=new, episodes=10)
    assert not repaired and "saves its costs" in str(repaired)
