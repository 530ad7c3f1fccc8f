"""Ways of getting actions and responses from a policy. PyTorch is imported only when it is used."""

import copy
import pickle
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, Protocol

import numpy as np

from ._forward import Forward, same
from ._layers import Listener, evaluating
from ._spaces import as_action, is_discrete
from ._torchscript import kind_of
from ._trace import Array

#: From the module, the observation and what the last call gave as memory, to an action and the next memory.
Act = Callable[[Any, Any, Any], tuple[Any, Any]]


class Driver(Protocol):
    def running(self) -> AbstractContextManager[Any]:
        """Readies the policy, and leaves it as it was."""

    def reset(self) -> None:
        """Starts an episode."""

    def step(self, observation: Any) -> tuple[Array, Any]:
        """The layer's responses, and an action that the environment takes."""

    def binding(self) -> str:
        """How the policy was run, in one line."""

    def warnings(self) -> list[str]:
        """Guesses that the user should confirm."""

    def assumed(self) -> list[str]:
        """The columns by which a recording keeps them open."""


def _random_state() -> bytes:
    import torch

    devices = [torch.get_rng_state(), *(torch.cuda.get_rng_state_all() if torch.cuda.is_initialized() else [])]
    return pickle.dumps(([state.numpy() for state in devices], np.random.get_state(), random.getstate()))


class _TorchDriver(ABC):
    """What all policies that are PyTorch modules share."""

    #: Looking for noise takes as long as a small policy's step, so only the first steps are watched.
    _STEPS_WATCHED = 1000

    def __init__(self, module: Any, listener: Listener) -> None:
        self._module, self._listener = module, listener
        self._memory: Any = None
        self._steps = 0
        self._samples = False

    @abstractmethod
    def _decide(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        """The policy's output and its next memory."""

    @abstractmethod
    def _action(self, output: Any) -> Any:
        """What the environment is given for an output."""

    @contextmanager
    def running(self) -> Iterator[None]:
        with self._listener.attached(), evaluating(self._module):
            yield

    def reset(self) -> None:
        self._memory = None

    def step(self, observation: Any) -> tuple[Array, Any]:
        self._steps += 1
        watching = not self._samples and self._steps <= self._STEPS_WATCHED
        before = _random_state() if watching else None
        output, self._memory = self._decide(observation, self._memory)
        responses = self._listener.take()
        # A module may draw a sample and not use it, so a draw counts only if two runs differ.
        if watching and before != _random_state():
            self._samples = not same(self._rehearse(observation), self._rehearse(observation))
        return responses, self._action(output)

    def _rehearse(self, observation: Any) -> tuple[Any, Array]:
        """A step that leaves no mark, even on a module that keeps its memory in an attribute or a buffer."""
        attributes = [(vars(module), dict(vars(module))) for module in self._module.modules()]
        buffers = {name: buffer.clone() for name, buffer in self._module.named_buffers()}
        output, _ = self._decide(observation, copy.deepcopy(self._memory))
        for current, earlier in attributes:
            current.update(earlier)
        for name, buffer in self._module.named_buffers():
            buffer.copy_(buffers[name])
        return output, self._listener.take()

    def warnings(self) -> list[str]:
        sampling = (
            "the policy samples: one observation gave two different results, so this trace cannot be repeated. "
            "Run it without noise through act=, or give its forward a `deterministic` argument"
        )
        return [sampling] if self._samples else []

    def assumed(self) -> list[str]:
        return []


class BaselinesDriver(_TorchDriver):
    """A Stable-Baselines3 model or policy."""

    def __init__(self, model: Any, env: Any, layer: Any, call: int | None) -> None:
        module = getattr(model, "policy", model)
        super().__init__(module, Listener(module, self._default_layer(module) if layer is None else layer, call))
        self._model, self._space = model, env.action_space

    @staticmethod
    def _default_layer(policy: Any) -> Any:
        modules = dict(policy.named_modules(remove_duplicate=False))
        # The actor of PPO and A2C, and of SAC; then of TD3 and DDPG, and DQN's network, which end in their readouts.
        for name, position in [
            ("mlp_extractor.policy_net", -1),
            ("actor.latent_pi", -1),
            ("actor.mu", -3),
            ("q_net.q_net", -2),
        ]:
            if name in modules and len(list(modules[name].children())) >= -position:
                return modules[name][position]
        # A CnnPolicy has no hidden layer but those that find its features.
        for name in ("pi_features_extractor", "actor.features_extractor", "q_net.features_extractor"):
            if name in modules and any(True for _ in modules[name].parameters()):
                return name
        return None

    def _decide(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        action, memory = self._model.predict(observation, memory, np.array([memory is None]), deterministic=True)
        return action, memory

    def _action(self, output: Any) -> Any:
        # Tabular environments look an action up, which they cannot do with an array.
        return np.asarray(output).item() if is_discrete(self._space) else output

    def binding(self) -> str:
        return f"layer {self._listener.name!r}; run by predict, deterministic=True"


class ModuleDriver(_TorchDriver):
    """A PyTorch or TorchScript module, run by `act` or else by its `forward`."""

    def __init__(
        self,
        module: Any,
        env: Any,
        layer: Any,
        call: int | None,
        act: Act | None,
        recurrent: bool | None,
        initial_memory: Any,
    ) -> None:
        super().__init__(module, Listener(module, self.default_layer(module) if layer is None else layer, call))
        self._space, self._act, self._initial_memory = env.action_space, act, initial_memory
        self._forward = None
        if act is None:
            recurrent = True if recurrent is None and initial_memory is not None else recurrent
            self._forward = Forward(module, getattr(env, "observation_space", None), recurrent, self._listener.forget)

    @staticmethod
    def default_layer(module: Any) -> str | None:
        """Only a Sequential shows the order in which its layers run."""
        import torch

        def in_order(name: str, part: Any) -> list[tuple[str, Any]]:
            if not isinstance(part, torch.nn.Sequential) and kind_of(part) != "Sequential":
                return [(name, part)]
            own = [(n, m) for n, m in part.named_modules(remove_duplicate=False) if n and "." not in n]
            return [layer for n, m in own for layer in in_order(f"{name}.{n}".lstrip("."), m)]

        layers = in_order("", module)
        linear = [i for i, (_, m) in enumerate(layers) if isinstance(m, torch.nn.Linear) or kind_of(m) == "Linear"]
        return str(layers[linear[-1] - 1][0]) if len(linear) > 1 else None

    def reset(self) -> None:
        self._memory = copy.deepcopy(self._initial_memory)

    def _decide(self, observation: Any, memory: Any) -> tuple[Any, Any]:
        if self._forward is not None:
            return self._forward(observation, memory)
        assert self._act is not None
        return self._act(self._module, observation, memory)

    def _action(self, output: Any) -> Any:
        return as_action(output, self._space, "map it with act=")

    def binding(self) -> str:
        choices = self._forward.choices if self._forward else ["run by act"]
        return "; ".join([f"layer {self._listener.name!r}", *choices])

    def warnings(self) -> list[str]:
        return [*(self._forward.warnings if self._forward else []), *super().warnings()]

    def assumed(self) -> list[str]:
        return self._forward.assumed if self._forward else []
