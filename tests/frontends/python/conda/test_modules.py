"""How `record` calls PyTorch and TorchScript modules, against their own forward passes."""

import io
import pickle

import numpy as np
import pytest
import torch
from recordings import SHORT, Reach, assert_recorded, matrix, parts
from stable_baselines3 import DQN, PPO
from torch import nn

import lpcheck

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


class Actor(nn.Module):
    def __init__(self, inputs=3, outputs=1):
        super().__init__()
        self.body, self.head = nn.Sequential(nn.Linear(inputs, 4), nn.Tanh()), nn.Linear(4, outputs)

    def mean(self, observation):
        return self.head(self.body(observation))


def actor(forward, *sizes):
    return type("Custom", (Actor,), {"forward": forward})(*sizes)


def noisy(module, observation, quiet):
    mean = module.mean(observation)
    sample = mean + torch.randn_like(mean)
    return mean if quiet else sample


@pytest.mark.parametrize(
    "forward",
    [
        lambda self, obs, deterministic=True: noisy(self, obs, deterministic),
        lambda self, obs, deterministic=False: noisy(self, obs, deterministic),
        lambda self, obs, deterministic: noisy(self, obs, deterministic),
        lambda self, obs, *, sample=True: noisy(self, obs, not sample),
        lambda self, obs, with_logprob=True, deterministic=False: (noisy(self, obs, deterministic), torch.ones(1)),
        lambda self, obs, calm=True: noisy(self, obs, calm),
        lambda self, obs, scale=1.0: scale * self.mean(obs),
        lambda self, obs, action=None: (self.mean(obs) if action is None else action, torch.ones(1)),
        lambda self, obs, **options: self.mean(obs),
    ],
)
def test_a_further_argument_is_not_a_memory(forward):
    module = actor(forward)
    steps = lpcheck.record(module, "Pendulum-v1", "body", **SHORT)
    assert_recorded(steps, "a", module.mean(matrix(steps, "s")))
    assert "no memory" in steps.binding and steps.binding in repr(pickle.loads(pickle.dumps(steps.where("true"))))


def leaky(module, observation, memory):
    memory = module.body(observation) + (0 if memory is None else memory / 2)
    return module.head(memory), memory


def leaky_actions(module, steps):
    actions, memory = [], None
    for step, observation in zip(steps["step"], matrix(steps, "s")):
        action, memory = leaky(module, observation, memory if step else None)
        actions.append(action.clamp(-2, 2))
    return torch.stack(actions)


@pytest.mark.parametrize(
    "forward",
    [
        lambda self, obs, z: leaky(self, obs, z),
        lambda self, obs, hidden=None: leaky(self, obs, hidden),
        lambda self, obs, deterministic=False, h=None: leaky(self, obs if deterministic else -obs, h),
    ],
)
def test_a_memory_without_a_recurrent_layer(forward):
    module = actor(forward)
    steps = lpcheck.record(module, "Pendulum-v1", "body", **SHORT)
    assert_recorded(steps, "a", leaky_actions(module, steps))
    steps = lpcheck.record(module, "Pendulum-v1", "body", recurrent=False, **SHORT)
    assert_recorded(steps, "a", module.mean(matrix(steps, "s")))


def test_an_unclear_argument_is_tried_and_the_guess_is_told():
    module = actor(lambda self, obs, z=None: leaky(self, obs, z))
    with pytest.warns(UserWarning, match="recurrent=False"):
        steps = lpcheck.record(module, "Pendulum-v1", "body", **SHORT)
    assert_recorded(steps, "a", leaky_actions(module, steps))
    settled = lpcheck.record(module, "Pendulum-v1", "body", recurrent=True, **SHORT)
    assert (settled["a0"] == steps["a0"]).all()
    rules = lpcheck.parse("neuron z0 {\n0: true\nwhen (-inf, inf) -> 0\n}\n")
    with pytest.warns(UserWarning, match="assumed_memory"):
        judged = [lpcheck.check(rules, each, allow="unused-responses").status for each in (steps, settled)]
    assert judged == ["undecided", "pass"]

    module = actor(lambda self, obs, bias=None: (self.mean(obs) + (0 if bias is None else bias), obs[:, 0]))
    with pytest.warns(UserWarning, match="recurrent=True"):
        steps = lpcheck.record(module, "Pendulum-v1", "body", **SHORT)
    assert_recorded(steps, "a", module.mean(matrix(steps, "s")))


@pytest.mark.parametrize(
    "forward, env, sizes",
    [
        (lambda self, obs: noisy(self, obs, False), "Pendulum-v1", (3, 1)),
        (lambda self, obs: self.mean(obs) + np.random.normal(), "Pendulum-v1", (3, 1)),
        (lambda self, obs: torch.distributions.Categorical(logits=self.mean(obs)).sample(), "CartPole-v1", (4, 2)),
    ],
)
def test_a_policy_that_still_samples_is_told(forward, env, sizes):
    with pytest.warns(UserWarning, match="the policy samples"):
        lpcheck.record(actor(forward, *sizes), env, "body", **SHORT)


def test_looking_for_noise_leaves_a_modules_own_memory_alone():
    def forward(self, observation):
        self.count += 1
        self.total = self.total + self.count
        return noisy(self, observation, True) + self.total / 1e4

    module = actor(forward)
    module.total = 0
    module.register_buffer("count", torch.zeros(()))
    steps = lpcheck.record(module, "Pendulum-v1", "body", **SHORT)
    assert_recorded(steps, "a", module.mean(matrix(steps, "s")) + torch.arange(1, 61).cumsum(0)[:, None] / 1e4)


def test_discrete_observations():
    def cells(steps):
        return matrix(steps, "s")[:, 0]

    table = nn.Sequential(nn.Embedding(16, 5), nn.Linear(5, 3), nn.Tanh(), nn.Linear(3, 4))
    steps = lpcheck.record(table, "FrozenLake-v1", **SHORT)
    assert_recorded(steps, "z", table[:3](cells(steps)))
    assert (table(cells(steps)).argmax(1).numpy() == steps["a0"]).all() and len(set(steps["s0"])) > 1

    dense = nn.Sequential(nn.Linear(16, 3), nn.Tanh(), nn.Linear(3, 4))
    steps = lpcheck.record(dense, "FrozenLake-v1", **SHORT)
    assert_recorded(steps, "z", dense[:2](torch.eye(16)[cells(steps)]))
    assert "one-hot" in steps.binding

    for model, hidden in [(PPO, lambda p: p.mlp_extractor.policy_net), (DQN, lambda p: p.q_net.q_net[:-1])]:
        model = model("MlpPolicy", "FrozenLake-v1", policy_kwargs={"net_arch": [4]}, seed=0)
        steps = lpcheck.record(model, "FrozenLake-v1", **SHORT)
        assert_recorded(steps, "z", hidden(model.policy)(torch.eye(16)[cells(steps)]))

    with pytest.raises(lpcheck.Error, match="(?s)act=.*Discrete.16.*one-hot: .*shapes"):
        lpcheck.record(nn.Sequential(nn.Linear(7, 3), nn.Linear(3, 4)), "FrozenLake-v1", **SHORT)


@pytest.mark.parametrize(
    "forward",
    [
        lambda self, obs: self.mean(torch.cat([obs["goal"], obs["gear"], obs["position"]], 1)),
        lambda self, obs: self.mean(torch.cat([obs["goal"], torch.eye(3)[obs["gear"]], obs["position"]], 1)),
        lambda self, position, gear, goal: self.mean(torch.cat([goal, gear, position], 1)),
    ],
)
def test_dict_observations(forward):
    module = actor(forward, 7, 2)
    steps = lpcheck.record(module, Reach(), "body", **SHORT)
    seen = parts(steps)
    assert_recorded(steps, "z", module.body(torch.cat([seen["goal"], seen["gear"], seen["position"]], 1)))


def test_a_dict_is_joined_for_a_module_that_takes_none():
    module = nn.Sequential(nn.Linear(7, 4), nn.Tanh(), nn.Linear(4, 2))
    with pytest.warns(UserWarning, match="in the order position, goal, gear"):
        steps = lpcheck.record(module, Reach(), **SHORT)
    assert_recorded(steps, "z", module[:2](torch.cat(list(parts(steps).values()), 1)))


def test_a_model_with_several_inputs():
    model = PPO("MultiInputPolicy", Reach(), policy_kwargs={"net_arch": [4]}, seed=0)
    steps = lpcheck.record(model, Reach(), **SHORT)
    assert_recorded(steps, "z", model.policy.mlp_extractor.policy_net(model.policy.features_extractor(parts(steps))))
    assert len(lpcheck.extract(steps).states) == 5


def saved(module):
    archive = io.BytesIO()
    torch.jit.save(module, archive)
    return archive.getvalue()


@pytest.mark.parametrize("compiled", [torch.jit.script, lambda m: torch.jit.trace(m.eval(), torch.zeros(1, 3))])
def test_torchscript(compiled, tmp_path):
    inner = nn.Sequential(nn.Linear(3, 6), nn.ReLU(inplace=True), nn.Dropout())
    module = nn.Sequential(inner, nn.Linear(6, 4), nn.Tanh(), nn.Linear(4, 1))
    script = compiled(module)
    script.save(tmp_path / "policy.pt")
    module.eval()
    for policy in (script, tmp_path / "policy.pt", saved(script), nn.Sequential(compiled(inner), *module[1:])):
        steps = lpcheck.record(policy, "Pendulum-v1", **SHORT)
        assert_recorded(steps, "z", module[:3](matrix(steps, "s")))
        assert_recorded(steps, "a", module(matrix(steps, "s")))
        assert_recorded(lpcheck.record(policy, "Pendulum-v1", "0.0", **SHORT), "z", inner[0](matrix(steps, "s")))
    assert isinstance(script.forward, torch.ScriptMethod) and saved(script)
    with pytest.raises(lpcheck.Error, match="freeze"):
        lpcheck.record(torch.jit.freeze(script.eval()), "Pendulum-v1", **SHORT)


class Gaussian(Actor):
    def forward(self, observation, deterministic: bool = False):
        if deterministic:
            return self.mean(observation)
        return self.mean(observation) + torch.randn(1)

    @torch.jit.export
    def mirrored(self, observation):
        return -self.mean(-observation)


def test_torchscript_with_a_switch_and_a_method_of_its_own():
    module = Gaussian()
    steps = lpcheck.record(saved(torch.jit.script(module)), "Pendulum-v1", "body.1", **SHORT)
    assert_recorded(steps, "z", module.body(matrix(steps, "s")))
    assert_recorded(steps, "a", module.mean(matrix(steps, "s")))

    def act(script, observation, _memory):
        return script.mirrored(torch.tensor(observation)), None

    steps = lpcheck.record(torch.jit.script(module), "Pendulum-v1", "body", act=act, **SHORT)
    assert_recorded(steps, "z", module.body(-matrix(steps, "s")))


class Lstm(nn.Module):
    def __init__(self):
        super().__init__()
        self.core, self.head = nn.LSTM(3, 4), nn.Linear(4, 1)

    def forward(self, observation, memory: tuple[torch.Tensor, torch.Tensor] | None = None):
        sequence, (hidden, cell) = self.core(observation[None], memory)
        cell = cell + 0  # used first, so that tracing returns it first
        return self.head(sequence[0]), (hidden, cell)


class LstmCell(Lstm):
    def __init__(self):
        super().__init__()
        self.core = nn.LSTMCell(3, 4)

    def forward(self, observation, memory: tuple[torch.Tensor, torch.Tensor] | None = None):
        hidden, cell = self.core(observation, memory)
        cell = cell + 0
        return self.head(hidden), (hidden, cell)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
@pytest.mark.parametrize("make, shape", [(Lstm, (1, 1, 4)), (LstmCell, (1, 4))])
def test_recurrent_torchscript(make, shape):
    module, zeros = make(), (torch.zeros(shape), torch.zeros(shape))
    whole = nn.LSTM(3, 4, batch_first=True)
    whole.load_state_dict({name.removesuffix("_l0") + "_l0": value for name, value in module.core.state_dict().items()})
    traced = saved(torch.jit.trace(module, (torch.zeros(1, 3), zeros)))
    for policy, options in [(saved(torch.jit.script(module)), {}), (traced, {"initial_memory": zeros})]:
        steps = lpcheck.record(policy, "Pendulum-v1", "core", **options, **SHORT)
        assert_recorded(steps, "z", whole(matrix(steps, "s").reshape(2, 30, 3))[0].reshape(60, 4))
    with pytest.raises(lpcheck.Error, match="initial_memory"):
        lpcheck.record(traced, "Pendulum-v1", "core", **SHORT)


class Deployed(nn.Module):
    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, observation):
        return self.policy(observation, deterministic=True)


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning")
def test_a_traced_policy_that_also_gives_its_value():
    model = PPO("MlpPolicy", "Pendulum-v1", policy_kwargs={"net_arch": [4]}, seed=0)
    traced = torch.jit.trace(Deployed(model.policy).eval(), torch.zeros(1, 3))
    with pytest.warns(UserWarning, match="first of the module's results"):
        steps = lpcheck.record(saved(traced), "Pendulum-v1", "policy.mlp_extractor.policy_net", **SHORT)
    expected = lpcheck.record(model, "Pendulum-v1", **SHORT)
    assert_recorded(steps, "z", matrix(expected, "z"))
    assert_recorded(steps, "a", matrix(expected, "a"))


def test_another_archive_is_refused_by_name(tmp_path):
    PPO("MlpPolicy", "Pendulum-v1").save(tmp_path / "ppo.zip")
    with pytest.raises(lpcheck.Error, match="ppo.zip: .*PPO.load"):
        lpcheck.record(tmp_path / "ppo.zip", "Pendulum-v1")
