"""Writes tests/data/onnx/exports: small policies through both of PyTorch's exporters, with PyTorch's own actions.

The Stable-Baselines3 policies are that library's. The others are ours, written in the manner of the library that they
are named after. Give names to write only those.
"""

import json
import sys
import warnings
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from gymnasium import spaces
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.sac.policies import SACPolicy
from torch import nn
from torch.distributions import Categorical, Distribution, Normal
from torch.nn import functional as F

FOLDER = Path(__file__).resolve().parent / "onnx/exports"
STEPS = 6
RANDOM = np.random.default_rng(0)
REALS = torch.tensor(RANDOM.normal(0, 1.5, (STEPS, 1, 6)).round(3), dtype=torch.float32)
WHOLE = torch.tensor(RANDOM.integers(0, 3, (STEPS, 1, 2)))


class Policy(nn.Module):
    """Calls `step(self, *inputs)`, which samples only while `self.noisy`. The keywords become its members."""

    def __init__(self, step, **members):
        super().__init__()
        self.step, self.noisy = step, True
        for name, member in members.items():
            setattr(self, name, member)

    def forward(self, *inputs):
        return self.step(self, *inputs)


def mlp(inputs, outputs=2, activation=nn.Tanh):
    return nn.Sequential(nn.Linear(inputs, 4), activation(), nn.Linear(4, outputs))


def tidied(path):
    """Takes out the exporter's stack traces."""
    model = onnx.load(path)
    graph = model.graph
    for part in [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    graph.ClearField("value_info")
    onnx.save(model, path)


def optimised(source, target):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(source, options)


def export(name, policy, inputs=None, outputs=None, action=0, memory=(), forms="script dynamo", **options):
    """`memory` starts the last inputs, which the last outputs feed. `action` is an output's position."""
    if sys.argv[1:] and name not in sys.argv[1:]:
        return
    inputs = inputs or {"obs": REALS}
    policy.eval()
    with torch.no_grad():
        for parameter in policy.parameters():
            parameter.add_(0.3 * torch.randn(parameter.shape))
    steps = list(zip(*inputs.values()))
    files = []
    for form in forms.split():
        path = FOLDER / f"{name}_{form}.onnx"
        if form == "fused":
            optimised(FOLDER / files[0], path)
        else:
            names = {"input_names": [*inputs, *memory], "output_names": outputs}
            example = (*steps[0], *dict(memory).values())
            torch.onnx.export(policy, example, path, dynamo=form == "dynamo", external_data=False, verbose=False,
                              **names, **options)
        tidied(path)
        files.append(path.name)
    policy.noisy, state, actions = False, list(dict(memory).values()), []
    for step in steps:
        found = policy(*step, *state)
        found = found if isinstance(found, tuple) else (found,)
        actions.append([round(value, 7) for value in found[action].double().flatten().tolist()])
        state = found[len(found) - len(state):]
    states = [[round(value, 3) for part in step for value in part.flatten().tolist()] for step in steps]
    record = {"files": files, "states": states, "actions": actions}
    (FOLDER / f"{name}.json").write_text(json.dumps(record) + "\n")


def stable_baselines():
    box, torques = spaces.Box(-9, 9, (6,)), spaces.Box(-1, 1, (2,))

    def ppo(name, sees=box, does=torques, inputs=None, samples=True, **options):
        net = ActorCriticPolicy(sees, does, lambda _: 0.1, net_arch=[4], **options)
        export(name, Policy(lambda m, x: m.net(x, deterministic=not (samples and m.noisy)), net=net), inputs)

    ppo("sb3_gaussian")
    ppo("sb3_sde", samples=False, use_sde=True, squash_output=True, use_expln=True)
    ppo("sb3_categorical", does=spaces.Discrete(3))
    ppo("sb3_multi_discrete", does=spaces.MultiDiscrete([2, 3]))
    ppo("sb3_multi_binary", does=spaces.MultiBinary(3), samples=False)
    ppo("sb3_multi_binary_sampled", does=spaces.MultiBinary(3))
    ppo("sb3_discrete_observation", spaces.Discrete(3), inputs={"obs": WHOLE[..., 0]}, samples=False)
    ppo("sb3_multi_discrete_observation", spaces.MultiDiscrete([3, 4]), inputs={"obs": WHOLE.float()}, samples=False)
    actor = SACPolicy(box, torques, lambda _: 0.1, net_arch=[4]).actor
    export("sb3_sac", Policy(lambda m, x: m.net(x, deterministic=not m.noisy), net=actor))


def other_libraries():
    def rsl_rl(m, x, h, c):
        y, (h, c) = m.lstm(((x - m.mean) / (m.variance.sqrt() + 0.01)).unsqueeze(0), (h, c))
        return m.actor(y.squeeze(0)), h, c

    statistics = {"mean": nn.Parameter(torch.zeros(6)), "variance": nn.Parameter(torch.full((6,), 3.0))}
    export("rsl_rl", Policy(rsl_rl, lstm=nn.LSTM(6, 3, 2), actor=mlp(3, 2, nn.ELU), **statistics),
           outputs=["actions", "h_out", "c_out"], forms="script",
           memory={"h_in": torch.zeros(2, 1, 3), "c_in": torch.zeros(2, 1, 3)})

    def rl_games(m, x):
        x = ((x - m.mean.double().float()) / (m.variance + 1e-5).sqrt()).clamp(-5, 5)
        hidden = m.norm(m.body(x))
        mu = m.mu(hidden)
        return mu, mu * 0 + m.sigma, m.value(hidden)

    heads = {"mu": nn.Linear(4, 2), "value": nn.Linear(4, 1), "sigma": nn.Parameter(torch.zeros(2))}
    export("rl_games", Policy(rl_games, body=mlp(6, 4, nn.SELU), norm=nn.LayerNorm(4), **heads, **statistics),
           outputs=["mu", "log_std", "value"])

    def cleanrl(m, x):
        mean = m.actor_mean(x)
        spread = Normal(mean, m.actor_logstd.expand_as(mean).exp())
        action = spread.rsample() if m.noisy else mean
        return action, spread.log_prob(action).sum(1), spread.entropy().sum(1), m.critic(x)

    log_spread = nn.Parameter(torch.zeros(1, 2))
    export("cleanrl", Policy(cleanrl, actor_mean=mlp(6), actor_logstd=log_spread, critic=mlp(6, 1)))

    def c51(m, x):
        masses = m.network(x).view(len(x), 3, 5).softmax(2)
        action = (masses * torch.linspace(-2, 2, 5)).sum(2).argmax(1)
        return action, masses[torch.arange(len(x)), action]

    export("cleanrl_c51", Policy(c51, network=mlp(6, 15, nn.ReLU)))

    def ml_agents(m, x, masks):
        hidden = m.body(((x - m.mean) / m.variance.sqrt()).clamp(-5, 5))
        logits = m.branch(hidden) * masks - 1e8 * (1 - masks)
        chances = logits.softmax(-1)
        return m.version + 0, torch.multinomial(chances, 1), chances.argmax(1, keepdim=True)

    masks = torch.ones(STEPS, 1, 3).index_put((torch.arange(STEPS), torch.tensor(0), WHOLE[:, 0, 0]), torch.tensor(0.0))
    export("ml_agents", Policy(ml_agents, body=mlp(6, 4, nn.SiLU), branch=nn.Linear(4, 3), version=torch.ones(1),
                               **statistics), {"obs_0": REALS, "action_masks": masks},
           ["version_number", "discrete_actions", "deterministic_discrete_actions"], 2, forms="script", opset_version=9)

    def gumbel(m, x):
        scores = m.net(x)
        return (scores - (-torch.rand_like(scores).log()).log() if m.noisy else scores).argmax(1)

    export("gumbel", Policy(gumbel, net=mlp(6, 3)))
    choose = Policy(lambda m, x: Categorical(logits=m.net(x)).sample() if m.noisy else m.net(x).argmax(1),
                    net=mlp(6, 3))
    export("open_batch", choose, forms="script", dynamic_axes={"obs": {0: "batch"}})


def features(name, compute, forms="script dynamo", options=None, **members):
    """A policy whose last layers read every tensor that `compute` gives."""

    def joined(m, x):
        return torch.cat([part.float().reshape(1, -1) for part in compute(m, x)], 1)

    policy = Policy(lambda m, x: m.head(joined(m, x)), **members).eval()
    policy.head = mlp(joined(policy, REALS[0]).shape[1], 2, nn.Softsign)
    export(name, policy, forms=forms, **options or {})


def in_place(m, x):
    y = x.clone()
    y[:, 1:3] = y[:, 1:3] * 0.25
    y[:, 0] += 1
    y[:, [3, 5]] = x[:, [5, 3]]
    y[y > 1] = 0.5
    return y, x.scatter(1, torch.tensor([[4, 0]]), x[:, :2]), x.masked_fill(x < 0, -1), x.scatter_add(
        1, torch.tensor([[1, 1]]), x[:, :2]), torch.zeros(1, 6).scatter(1, x.argmax(1, keepdim=True), 1.0)


def attention(m, x):
    tokens = m.embed(x.view(1, 3, 2))
    causal = F.scaled_dot_product_attention(*[tokens.view(1, 3, 2, 2).transpose(1, 2)] * 3, is_causal=True)
    absent = torch.cat([x[:, :2] > 1, torch.zeros(1, 1, dtype=torch.bool)], 1)
    return m.block(tokens), causal, m.heads(tokens, tokens, tokens, key_padding_mask=absent)[0]


def operator_families():
    activations = [nn.PReLU(6), nn.CELU(0.7), nn.Hardswish(), nn.Hardsigmoid(), nn.Hardtanh(), nn.ReLU6(), nn.GLU(),
                   nn.Softshrink(), nn.Hardshrink(), nn.Tanhshrink(), nn.LogSigmoid(), nn.Softplus(2), nn.Softmin(1),
                   nn.GELU(), nn.GELU("tanh"), nn.Mish(), nn.SiLU()]
    features("activations", lambda m, x: [each(x) for each in m.all], "script dynamo fused",
             all=nn.ModuleList(activations))
    features("functions", lambda m, x: [
        torch.atan2(x[:, :3], x[:, 3:]), x.tanh().asin(), x.tanh().acos(), (x / 4).tan(), x.sign() * x.abs().log1p(),
        x.floor(), x.ceil(), x % 1.5, x.fmod(1.5), (x.abs() + 1).rsqrt(), 2 ** x, x.abs() ** x.tanh(), x.nan_to_num(),
        x.long(), x.div(0.7, rounding_mode="floor"), x.clamp(x[:, :1], x[:, :1] + 1), (x + np.pi) % (2 * np.pi)])
    features("logic", lambda m, x: [
        x >= 0, x <= x.flip(1), (x > 0) & (x < 1), (x > 1) | ~(x > -1), (x > 0) ^ (x > 1), x != 0, (x > 2).any(1),
        (x > -2).all(1), x.isfinite(), x.argmin(1), torch.where(x > 0, x, 0.1 * x)])
    features("reductions", lambda m, x: [
        x.min(1)[0], x.prod(1), x.std(1), x.var(1), x.cumsum(1), x.topk(2)[0], x.sort(1)[1], x.roll(2, 1),
        x.view(2, 3).triu(), *x.chunk(2, 1), *x.unbind(1), x.repeat_interleave(2, 1), F.pad(x, (1, 2), value=0.5),
        torch.linalg.cross(x[:, :3], x[:, 3:]), x + torch.arange(6), x.view(2, 3) @ torch.eye(3)])
    features("norms", lambda m, x: [
        F.normalize(x), x.norm(1, 1), x.norm(3, 1), m.group(x), m.instance(x.view(1, 2, 3)), m.rms(x), m.batch(x),
        m.layer(m.dense(x) + x), m.weight(x), F.cosine_similarity(x[:, :3], x[:, 3:])], "script dynamo fused",
        group=nn.GroupNorm(2, 6), instance=nn.InstanceNorm1d(2, affine=True), batch=nn.BatchNorm1d(6),
        rms=Policy(lambda m, x: x * (x.pow(2).mean(-1, keepdim=True) + 1e-6).rsqrt()), layer=nn.LayerNorm(6),
        dense=nn.Linear(6, 6), weight=nn.utils.parametrizations.weight_norm(nn.Linear(6, 2)))
    features("in_place", in_place)
    features("tables", lambda m, x: [
        m.table((x.abs() * 2).long().clamp(max=4)), m.table.weight[x[:, :5].argmax(1)], F.one_hot(x.argmax(1), 6),
        x.gather(1, x.argmin(1, keepdim=True))], table=nn.Embedding(5, 2))
    features("convolutions", lambda m, x: [layers(x.view(1, 2, 3).repeat(1, 1, 2).cumsum(2)) for layers in m.all],
             "script dynamo fused", all=nn.ModuleList([
                 nn.Sequential(nn.Conv1d(2, 3, 3, 2, 1), nn.ReLU(), nn.Conv1d(3, 2, 2), nn.AdaptiveAvgPool1d(1)),
                 nn.Sequential(nn.Conv1d(2, 4, 2, padding="same", dilation=2, groups=2), nn.MaxPool1d(2)),
                 nn.Sequential(nn.Conv1d(2, 2, 3, padding=1, padding_mode="replicate"), nn.AvgPool1d(3, 2, 1)),
                 nn.Sequential(nn.Unflatten(2, (2, 3)), nn.Conv2d(2, 2, 2, padding=1), nn.MaxPool2d(2))]))
    spellings = [("attention", "script dynamo fused", {}), ("opset_23", "dynamo", {"opset_version": 23})]
    for name, forms, options in spellings:
        features(name, attention, forms, options, embed=nn.Linear(2, 4),
                 heads=nn.MultiheadAttention(4, 2, batch_first=True),
                 block=nn.TransformerEncoderLayer(4, 2, 4, activation="gelu", batch_first=True))
    features("einsum", lambda m, x: [
        torch.einsum("bi,oij,bj->bo", x, m.cube, x), torch.einsum("...i,ji->...j", x, m.cube[0]),
        torch.einsum("bi,bj->bij", x[:, :2], x[:, 2:])], cube=nn.Parameter(torch.zeros(2, 6, 6)))
    features("history", lambda m, x: [m.both(x.view(1, 3, 2))[0], m.plain(x.view(3, 1, 2))[1]], "script",
             both=nn.GRU(2, 2, batch_first=True, bidirectional=True), plain=nn.RNN(2, 3, nonlinearity="relu"))

    def plain_rnn(m, x, h):
        y, h = m.rnn(x.unsqueeze(0), h)
        return m.actor(y[0]), h

    export("rnn", Policy(plain_rnn, rnn=nn.RNN(6, 3), actor=mlp(3)), outputs=["actions", "h_out"], forms="script",
           memory={"h_in": torch.zeros(1, 1, 3)})
    features("open_squeeze", lambda m, x: [m.net(x).unsqueeze(0).squeeze(1), x.flatten().expand(x.shape[0], -1)],
             "script", {"dynamic_axes": {"obs": {0: "batch"}}}, net=mlp(6))


warnings.simplefilter("ignore")
Distribution.set_default_validate_args(False)
torch.manual_seed(0)
FOLDER.mkdir(exist_ok=True)
stable_baselines()
other_libraries()
operator_families()
