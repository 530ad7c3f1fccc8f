"""`record` with ONNX policies, against the PyTorch modules that they were exported from."""

import io
import subprocess
import sys
from pathlib import Path

import onnx
import pytest
import torch
from recordings import SHORT, Reach, assert_recorded, matrix, parts
from stable_baselines3 import SAC
from torch import nn

import lpcheck

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def exported(module, *inputs, **names):
    model = io.BytesIO()
    torch.onnx.export(module, inputs, model, dynamo=False, **names)
    return model.getvalue()


def layers(inputs, outputs):
    return nn.Sequential(nn.Linear(inputs, 6), nn.ELU(), nn.Linear(6, 4), nn.Tanh(), nn.Linear(4, outputs))


def test_a_path_bytes_a_model_and_a_network(tmp_path):
    module = layers(3, 1)
    module[-1].weight.data *= 50
    model = exported(module, torch.zeros(1, 3))
    (tmp_path / "policy.onnx").write_bytes(model)
    for policy in (tmp_path / "policy.onnx", model, onnx.load_from_string(model), lpcheck.Network(model)):
        steps = lpcheck.record(policy, "Pendulum-v1", **SHORT)
        assert_recorded(steps, "z", module[:4](matrix(steps, "s")))
        assert_recorded(steps, "a", module(matrix(steps, "s")).clamp(-2, 2))
    assert "/3/Tanh_output_0" in repr(steps) and "\n" not in steps.binding and abs(steps["a0"]).max() == 2
    program = lpcheck.extract(steps, relative_alpha=True)
    proof = lpcheck.certify(program, lpcheck.Network(model, box="trace"), steps, gap=0.5)
    assert proof["network"]["reproduced_steps"] == 60

    first = lpcheck.record(model, "Pendulum-v1", "/1/Elu_output_0", **SHORT)
    assert_recorded(first, "z", module[:2](matrix(first, "s")))
    again = lpcheck.record(lpcheck.Network(model), "Pendulum-v1", "/1/Elu_output_0", **SHORT)
    assert (again["z0"] == first["z0"]).all()
    with pytest.raises(lpcheck.Error, match="takes 3 numbers .* has 4"):
        lpcheck.record(model, "CartPole-v1")
    with pytest.raises(lpcheck.Error, match="absent.onnx"):
        lpcheck.record("absent.onnx", "CartPole-v1")


def test_pytorch_is_not_needed():
    policy = Path(__file__).parents[4] / "examples/pendulum/policy.onnx"
    script = f"""import sys; sys.modules["torch"] = None
import lpcheck; print(lpcheck.record({str(policy)!r}, "Pendulum-v1", episodes=5)["reward"].sum() / 5)"""
    assert float(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout) > -400


def test_discrete_observations_and_actions():
    module = layers(16, 4)
    steps = lpcheck.record(exported(module, torch.zeros(1, 16)), "FrozenLake-v1", **SHORT)
    cells = torch.eye(16)[matrix(steps, "s")[:, 0]]
    assert_recorded(steps, "z", module[:4](cells))
    assert (module(cells).argmax(1).numpy() == steps["a0"]).all() and "one-hot" in steps.binding


class ByName(nn.Module):
    def __init__(self):
        super().__init__()
        self.layers = layers(7, 2)

    def forward(self, goal, gear, position):
        return self.layers(torch.cat([goal, gear, position], 1))


@pytest.mark.parametrize("prefix", ["", "obs_"])
def test_a_dict_feeds_inputs_by_name(prefix):
    module, examples = ByName(), (torch.zeros(1, 2), torch.zeros(1, 3), torch.zeros(1, 2))
    model = exported(module, *examples, input_names=[prefix + name for name in ("goal", "gear", "position")])
    steps = lpcheck.record(model, Reach(), **SHORT)
    assert_recorded(steps, "a", module(**parts(steps)).clamp(-1, 1))
    states = lpcheck.extract(steps, relative_alpha=True).states
    assert states == ["goal0", "goal1", "gear0", "position0", "position1"]
    with pytest.raises(lpcheck.Error, match=r"\(x, y, w\) are not named as .*position, goal, gear"):
        lpcheck.record(exported(module, *examples, input_names=["x", "y", "w"]), Reach())


def test_a_dict_is_joined_for_one_input():
    module = layers(7, 2)
    with pytest.warns(UserWarning, match="in the order position, goal, gear"):
        steps = lpcheck.record(exported(module, torch.zeros(1, 7)), Reach(), **SHORT)
    assert_recorded(steps, "z", module[:4](torch.cat(list(parts(steps).values()), 1)))


class Gru(nn.Module):
    def __init__(self):
        super().__init__()
        self.core, self.head = nn.GRUCell(3, 4), nn.Linear(4, 1)

    def forward(self, observation, memory):
        memory = self.core(observation, memory)
        return self.head(memory), memory


def test_memory_starts_afresh_in_each_episode():
    module = Gru()
    names = {"input_names": ["obs", "h_in"], "output_names": ["action", "h_out"]}
    steps = lpcheck.record(exported(module, torch.zeros(1, 3), torch.zeros(1, 4), **names), "Pendulum-v1", **SHORT)
    whole = nn.GRU(3, 4, batch_first=True)
    whole.load_state_dict({name + "_l0": value for name, value in module.core.state_dict().items()})
    assert_recorded(steps, "z", whole(matrix(steps, "s").reshape(2, 30, 3))[0].reshape(60, 4))


def test_a_squashed_action_asks_for_its_scale():
    model = SAC("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [4]}, buffer_size=1, seed=0)
    policy = exported(nn.Sequential(model.actor.latent_pi, model.actor.mu, nn.Tanh()), torch.zeros(1, 3))
    with pytest.warns(UserWarning, match="between -1 and 1.*action_scale"):
        lpcheck.record(policy, "Pendulum-v1", **SHORT)
    steps = lpcheck.record(lpcheck.Network(policy, action_scale=model.action_space), "Pendulum-v1", **SHORT)
    assert_recorded(steps, "a", torch.tensor(model.predict(matrix(steps, "s").numpy(), deterministic=True)[0]))
    fitting = exported(nn.Sequential(layers(2, 1), nn.Tanh()), torch.zeros(1, 2))
    lpcheck.record(fitting, "MountainCarContinuous-v0", **SHORT)
