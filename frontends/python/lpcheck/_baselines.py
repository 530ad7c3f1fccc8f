"""What a Stable-Baselines3 model computes, in a form that can be exported."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _normalisation
from ._core import Error
from ._spaces import constant, is_discrete, one_hot, samples_of


def is_model(model: Any) -> bool:
    return hasattr(model, "predict") and hasattr(model, "action_space")


def module_of(model: Any) -> Any:
    module = getattr(model, "policy", model) if is_model(model) else model
    if not hasattr(module, "named_modules"):
        raise TypeError(f"expected a Stable-Baselines3 model or a torch.nn.Module, found {type(model).__name__}")
    return module


def _training_space(model: Any) -> Any:
    """Pictures come from an environment with their channels last, and the model's own space has them first."""
    env = getattr(model, "env", None)
    while env is not None and type(env).__name__ != "VecTransposeImage":
        env = vars(env).get("venv")
    return (model if env is None else env.venv).observation_space


class Actor:
    """Gives the action as `predict` does, without the distribution that it builds. Discrete values come one-hot.

    `space` is the environment's, if that is known. With `gives_scores`, a choice is left to the caller.
    """

    memory = None

    def __init__(self, model: Any, space: Any, normaliser: Any, gives_scores: bool) -> None:
        import torch

        self._policy, self._gives_scores = module_of(model), False
        if any(isinstance(layer, torch.nn.RNNBase) for layer in self._policy.modules()):
            raise Error("the model is recurrent; give its actor as a module that returns (action, memory)")
        if not is_discrete(model.action_space) and not hasattr(model.action_space, "low"):
            raise Error(f"the actions must be a Box or Discrete, not {model.action_space}")
        space = _training_space(model) if space is None else space
        # A subclass may act in ways of its own, and a proof about the export would then be about another policy.
        for observation in samples_of(space, 20):
            seen = normaliser.normalize_obs(observation) if normaliser else observation
            try:
                action, _ = model.predict(seen, deterministic=True)
            except (ValueError, AssertionError) as error:
                raise Error(f"the model takes {model.observation_space}, and the environment gives {space}") from error
            expected = np.ravel(action) - getattr(model.action_space, "start", 0)
            self._example, self.observation = observation, self._batch(one_hot(observation, space))
            found = self(_normalisation.normalised(self.observation, normaliser), None)[0].cpu().numpy().ravel()
            if found.shape != expected.shape or not np.allclose(found, expected, rtol=1e-3, atol=1e-3):
                raise Error("this model does not act as Stable-Baselines3's policies do; give its actor as a module")
        self._gives_scores = gives_scores

    def _batch(self, observation: Any) -> Any:
        if isinstance(observation, Mapping):
            return {key: self._batch(part) for key, part in observation.items()}
        return constant(observation, next(self._policy.parameters()))[None]

    def _prepared(self, batch: Any, example: Any, space: Any) -> Any:
        from stable_baselines3.common.preprocessing import is_image_space

        if isinstance(batch, Mapping):
            return {key: self._prepared(batch[key], example[key], part) for key, part in space.items()}
        if not is_image_space(space):
            return batch
        batch = batch if example.shape == space.shape else batch.permute(0, 3, 1, 2)
        return batch / 255 if self._policy.normalize_images else batch

    def _output(self, inputs: Any) -> Any:
        policy = self._policy
        if hasattr(policy, "q_net"):
            return policy.q_net.q_net(policy.q_net.features_extractor(inputs))
        if hasattr(policy, "mlp_extractor"):
            output = policy.action_net(policy.mlp_extractor.forward_actor(policy.pi_features_extractor(inputs)))
            return output.tanh() if policy.squash_output else output
        if hasattr(policy.actor, "latent_pi"):
            return policy.actor.mu(policy.actor.latent_pi(policy.actor.features_extractor(inputs))).tanh()
        return policy.actor.mu(policy.actor.features_extractor(inputs))

    def __call__(self, observation: Any, memory: None) -> tuple[Any, None]:
        inputs = self._prepared(observation, self._example, self._policy.observation_space)
        return self._action(self._output(inputs)), memory

    def _action(self, output: Any) -> Any:
        import torch

        space = self._policy.action_space
        if is_discrete(space):
            return output if self._gives_scores else output.argmax(dim=-1)
        low, high = np.ravel(space.low), np.ravel(space.high)
        if self._policy.squash_output:
            return output * constant((high - low) / 2, output) + constant((high + low) / 2, output)
        if np.ptp(low) == 0 and np.ptp(high) == 0:
            return output.clamp(float(low[0]), float(high[0]))
        return torch.cat([output[:, a : a + 1].clamp(float(low[a]), float(high[a])) for a in range(len(low))], dim=1)
