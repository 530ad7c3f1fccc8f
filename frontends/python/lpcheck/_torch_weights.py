"""A PyTorch module or a Stable-Baselines3 model as ONNX whose weights keep their names, and the way back."""

import copy
import io
import os
import warnings
from typing import Any

import numpy as np

from ._core import Error
from ._network import Network
from ._spaces import is_discrete, joined, one_hot
from ._text import Path


def _is_baselines(model: Any) -> bool:
    return hasattr(model, "predict") and hasattr(model, "action_space")


def _module_of(model: Any) -> Any:
    import torch

    module = getattr(model, "policy", model) if _is_baselines(model) else model
    if not isinstance(module, torch.nn.Module):
        raise TypeError(f"expected a Stable-Baselines3 model or a torch.nn.Module, found {type(model).__name__}")
    return module


def _baselines_output(policy: Any, inputs: Any) -> Any:
    """The scores, or the action in the environment's units, without the distribution that `predict` builds."""
    import torch

    def features(extractor: Any) -> Any:
        # One without weights only flattens, as the inputs already are.
        has_weights = any(True for _ in extractor.parameters())
        return extractor(inputs.reshape(-1, *policy.observation_space.shape)) if has_weights else inputs

    if hasattr(policy, "q_net"):
        return policy.q_net.q_net(features(policy.q_net.features_extractor))
    if hasattr(policy, "mlp_extractor"):
        output = policy.action_net(policy.mlp_extractor.forward_actor(features(policy.pi_features_extractor)))
        output = torch.tanh(output) if policy.squash_output else output
    elif hasattr(policy.actor, "latent_pi"):
        output = torch.tanh(policy.actor.mu(policy.actor.latent_pi(features(policy.actor.features_extractor))))
    else:
        output = policy.actor.mu(features(policy.actor.features_extractor))
    if is_discrete(policy.action_space):
        return output
    low, high = (np.ravel(end) for end in (policy.action_space.low, policy.action_space.high))
    if policy.squash_output:
        return output * _constant((high - low) / 2, output) + _constant((high + low) / 2, output)
    if np.ptp(low) == 0 and np.ptp(high) == 0:
        return output.clamp(float(low[0]), float(high[0]))
    return torch.cat([output[:, a : a + 1].clamp(float(low[a]), float(high[a])) for a in range(len(low))], dim=1)


def _constant(values: Any, like: Any) -> Any:
    import torch

    with warnings.catch_warnings():
        # The tracer warns that this will be a constant, which is what is meant.
        warnings.simplefilter("ignore", torch.jit.TracerWarning)
        return torch.tensor(np.ravel(values), dtype=like.dtype, device=like.device)


def _actor_of(model: Any, chooses: bool, normaliser: Any) -> Any:
    import torch

    class Actor(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.policy = _module_of(model)

        def forward(self, inputs: Any) -> Any:
            if normaliser is not None:
                moments, limit = normaliser.obs_rms, normaliser.clip_obs
                spread = np.sqrt(moments.var + normaliser.epsilon)
                inputs = ((inputs - _constant(moments.mean, inputs)) / _constant(spread, inputs)).clamp(-limit, limit)
            output = _baselines_output(self.policy, inputs) if _is_baselines(model) else self.policy(inputs)
            if not isinstance(output, torch.Tensor):
                raise Error("the module must give one tensor, its action or scores; wrap it in one that does")
            return output.argmax(dim=-1) if chooses else output

    return Actor()


def _require_same_actions(model: Any, actor: Any, like: Any, normaliser: Any) -> None:
    """A subclass may act in ways of its own, and a proof about the export would then be about another policy."""
    space = copy.deepcopy(model.observation_space)
    space.seed(0)
    for observation in (space.sample() for _ in range(20)):
        seen = normaliser.normalize_obs(observation) if normaliser else observation
        expected = np.ravel(model.predict(seen, deterministic=True)[0]) - getattr(model.action_space, "start", 0)
        found = actor(_constant(joined(one_hot(observation, space)), like)[None]).cpu().numpy().ravel()
        if found.shape != expected.shape or not np.allclose(found, expected, rtol=1e-3, atol=1e-3):
            raise Error("this model does not act as Stable-Baselines3's own policies do; give its actor as a module")


def _input_size(model: Any, env: Any) -> int:
    import torch

    space = getattr(model if _is_baselines(model) else env, "observation_space", None)
    if space is not None:
        import gymnasium

        return int(gymnasium.spaces.flatdim(space))
    for layer in model.modules():
        if isinstance(layer, torch.nn.Linear):
            return int(layer.in_features)
    raise Error("the size of the module's input is not known; give Network.from_torch(module, inputs)")


def export(model: Any, env: Any, chooses: bool, normaliser: Any, **options: Any) -> Network:
    """`env` may be None. A VecNormalize becomes part of the network, so that requirements are in the robot's units."""
    module = _module_of(model)
    import torch

    if any(isinstance(layer, (torch.nn.RNNBase, torch.nn.RNNCellBase)) for layer in module.modules()):
        raise Error("the model is recurrent: its action depends on earlier steps, and not on the state alone")
    if normaliser is not None and isinstance(normaliser.obs_rms, dict):
        raise Error("a VecNormalize of Dict observations cannot be exported; flatten the observation first")
    actor = _actor_of(model, is_discrete(model.action_space) if _is_baselines(model) else chooses, normaliser)
    modes = [(layer, layer.training) for layer in module.modules()]
    example = next(module.parameters()).new_zeros(1, _input_size(model, env))
    file = io.BytesIO()
    try:
        with torch.no_grad(), warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            # Tracing keeps one side of a branch on the input, and a proof about that would be about another network.
            warnings.simplefilter("error", torch.jit.TracerWarning)
            actor.eval()
            if _is_baselines(model):
                _require_same_actions(model, actor, example, normaliser)
            # Folding would merge weights, which could then not be loaded back.
            torch.onnx.export(
                actor,
                (example,),
                file,
                dynamo=False,
                do_constant_folding=False,
                input_names=["observation"],
                output_names=["action"],
                dynamic_axes={"observation": {0: "batch"}, "action": {0: "batch"}},
            )
    finally:
        for layer, training in modes:
            layer.training = training
    return Network(file.getvalue(), **options)


def load_weights(model: Any, path: Path) -> None:
    """Gives a PyTorch module or a Stable-Baselines3 model the weights of an ONNX file that `repair` wrote for it.

    Weights are matched by name. Unless every one has its place, nothing is changed.
    """
    import onnx
    import torch

    module = _module_of(model)
    own = module.state_dict()
    loaded = {}
    for tensor in onnx.load(os.fspath(path)).graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        if values.dtype.kind != "f":
            continue
        name = max((key for key in own if f".{tensor.name}".endswith(f".{key}")), key=len, default=None)
        if name is None or name in loaded or tuple(own[name].shape) != values.shape:
            raise Error(
                f"{os.fspath(path)}: the model has no place for {tensor.name!r} of shape {values.shape}; "
                "give repair the model itself, so that its weights keep their names"
            )
        loaded[name] = torch.from_numpy(values.copy())
    if not loaded:
        raise Error(f"{os.fspath(path)}: the file has no named weights")
    module.load_state_dict(loaded, strict=False)
