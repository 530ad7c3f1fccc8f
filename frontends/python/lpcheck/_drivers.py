"""Ways of getting an action from a policy. PyTorch and Stable-Baselines3 are imported only when they are used."""

import inspect
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from ._core import Error

#: From the module, the observation and what the last call gave as memory, to an action and the next memory.
Act = Callable[[Any, Any, Any], tuple[Any, Any]]


class Driver(Protocol):
    module: Any

    def default_layer(self) -> Any:
        """The last hidden layer on the way to the action, or None if that is not known."""

    def act(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        """The memory is None at the start of an episode."""


class BaselinesDriver:
    """A Stable-Baselines3 model or policy."""

    def __init__(self, model: Any, normaliser: Any) -> None:
        self.model, self.module = model, getattr(model, "policy", model)
        self.normaliser = normaliser or getattr(model, "get_vec_normalize_env", lambda: None)()

    def default_layer(self) -> Any:
        modules = dict(self.module.named_modules())
        # The actor of PPO and A2C, and of SAC; then of TD3 and DDPG, and DQN's network, which end in their readouts.
        for name, position in [
            ("mlp_extractor.policy_net", -1),
            ("actor.latent_pi", -1),
            ("actor.mu", -3),
            ("q_net.q_net", -2),
        ]:
            if name in modules and len(list(modules[name].children())) >= -position:
                return modules[name][position]
        return None

    def act(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        seen = observation if self.normaliser is None else self.normaliser.normalize_obs(observation)
        action, memory = self.model.predict(seen, memory, np.array([memory is None]), deterministic=True)
        return action, memory


class ModuleDriver:
    """A module that maps a batch of observations to actions or scores, or `(batch, memory)` to `(actions, memory)`."""

    def __init__(self, module: Any, space: Any, act: Act | None) -> None:
        self.module, self.space, self.given_act = module, space, act
        self.recurrent = len(inspect.signature(module.forward).parameters) > 1

    def default_layer(self) -> Any:
        import torch

        if not isinstance(self.module, torch.nn.Sequential):
            return None
        readouts = [i for i, layer in enumerate(self.module) if isinstance(layer, torch.nn.Linear)]
        return self.module[readouts[-1] - 1] if len(readouts) > 1 else None

    def _forward(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        import torch

        weight = next(self.module.parameters(), torch.zeros(()))
        batch = torch.as_tensor(np.asarray(observation), dtype=weight.dtype, device=weight.device)[None]
        output = self.module(batch, memory) if self.recurrent else self.module(batch)
        if self.recurrent and isinstance(output, tuple) and len(output) == 2:
            return output[0], output[1]
        if not torch.is_tensor(output):
            raise Error(f"the module returns {type(output).__name__}, not actions; say how to run it with act=")
        return output, None

    def act(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        output, memory = (
            self.given_act(self.module, observation, memory) if self.given_act else self._forward(observation, memory)
        )
        if isinstance(output, dict) or not hasattr(self.space, "shape"):
            return output, memory
        action = output.detach().cpu().numpy() if hasattr(output, "detach") else np.asarray(output)
        if self.space.shape == () and hasattr(self.space, "n") and action.size == self.space.n > 1:
            return int(action.argmax() + getattr(self.space, "start", 0)), memory
        is_choice = not hasattr(self.space, "low")
        if action.size != np.prod(self.space.shape) or (is_choice and (action != np.round(action)).any()):
            raise Error(f"the module's output {action.tolist()} is not an action of {self.space}; map it with act=")
        action = action.reshape(self.space.shape).astype(self.space.dtype)
        return action[()] if is_choice else np.clip(action, self.space.low, self.space.high), memory
