"""Runs an ONNX or `.policy` network with lpcheck's own evaluator, on the observations of Python's environments."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np

from ._core import Error
from ._network import Network
from ._spaces import as_action, joined, one_hot, parts_of
from ._trace import Array


def _key_of(name: str, keys: list[str]) -> str | None:
    """Exporters name the input for `obs["goal"]` either goal or obs_goal."""
    fitting = [key for key in keys if name == key or name.endswith((f"_{key}", f".{key}"))]
    return max(fitting, key=len) if fitting else None


class NetworkDriver:
    def __init__(self, network: Network, env: Any) -> None:
        self.network, self._actor = network, network._actor()
        self._observations, self._actions = env.observation_space, env.action_space
        self._warnings: list[str] = list(self._actor.warnings)
        #: The columns that keep open what had to be guessed.
        self._assumed: list[str] = list(self._actor.open_assumptions)
        #: For a Dict observation, the keys in the order in which the network takes them.
        self.keys: list[str] = []
        #: For a policy of rules, the states that it takes.
        self.states = self._actor.states
        self._is_one_hot: dict[str, bool] | None = None
        #: About how the network meets this environment.
        self.guesses: list[str] = []
        squashed = self._actor.output_range
        if squashed is not None and hasattr(self._actions, "low"):
            if (self._actions.low != squashed[0]).any() or (self._actions.high != squashed[1]).any():
                self._assumed.append("assumed_action_scale")
                self.guesses.append(
                    f"the network's action lies between {squashed[0]:g} and {squashed[1]:g}, but the environment's is "
                    f"{self._actions}. If it should be stretched, as that of SAC or TD3 is, give "
                    "lpcheck.Network(policy, action_scale=...); action_scale=1 confirms it as it is"
                )

    def running(self) -> AbstractContextManager[Any]:
        return nullcontext()

    def reset(self) -> None:
        self._actor.reset()

    def _bind(self, plain: dict[str, Array], encoded: dict[str, Array]) -> dict[str, bool]:
        """The parts of the observation in the network's order, and whether it takes each one-hot."""
        inputs, keys = self._actor.inputs, list(plain)
        named = [_key_of(name, keys) for name, _ in inputs]
        if all(named) and len(set(named)) == len(named):
            groups = [([str(key)], width) for key, (_, width) in zip(named, inputs)]
        elif len(inputs) == 1 or len(keys) == 1:
            groups = [(keys, sum(width for _, width in inputs))]
            if len(keys) > 1:
                self._assumed.append("assumed_input_order")
                self.guesses.append(
                    f"the network has one input, so the observation is joined in the order {', '.join(keys)}; "
                    "gymnasium.wrappers.FlattenObservation confirms that, and a wrapper of your own gives another"
                )
        else:
            raise Error(
                f"the network's inputs ({', '.join(name for name, _ in inputs)}) are not named as the observation's "
                f"keys ({', '.join(keys)}); export it with those as its input_names"
            )
        is_one_hot: dict[str, bool] = {}
        for group, width in groups:
            sizes = [sum(form[key].size for key in group) for form in (plain, encoded)]
            if width not in sizes:
                part = " and ".join(group) or str(self._observations)
                raise Error(f"the network takes {width} numbers where the observation, {part}, has {sizes[0]}")
            is_one_hot |= dict.fromkeys(group, width != sizes[0])
        return is_one_hot

    def require_order(self, names: list[str]) -> None:
        """`names` are those of the observation's values, as they are fed."""
        taken = self._actor.state_names
        if names != taken and sorted(names) == sorted(taken):
            raise Error(
                f"the environment gives {', '.join(names)}, but the network's metadata says that it takes "
                f"{', '.join(taken)}"
            )

    def inputs_for(self, observation: Any) -> Array:
        if self._is_one_hot == {"": False}:
            return joined(observation).astype(float)
        plain = dict(parts_of(observation))
        encoded = dict(parts_of(one_hot(observation, self._observations)))
        if self._is_one_hot is None:
            self._is_one_hot = self._bind({key: plain[key] for key in encoded}, encoded)
            self.keys = list(self._is_one_hot) if isinstance(observation, Mapping) else []
        return joined({key: (encoded if hot else plain)[key] for key, hot in self._is_one_hot.items()}).astype(float)

    def step(self, observation: Any) -> tuple[Array, Any]:
        return self._step_on(self.inputs_for(observation).tolist())

    def step_on_state(self, state: Mapping[str, float]) -> tuple[Array, Any]:
        if missing := [name for name in self.states if name not in state]:
            raise Error(f"the rules are over {', '.join(missing)}, which the state lacks; give state= with those")
        return self._step_on([state[name] for name in self.states])

    def _step_on(self, inputs: list[float]) -> tuple[Array, Any]:
        responses, output = self._actor.step(inputs)
        advice = "choose another with lpcheck.Network(policy, action=...)"
        return np.array(responses), as_action(output, self._actions, advice)

    def binding(self) -> str:
        parts = [
            (key or "the observation") + (" (one-hot)" if hot else "") for key, hot in (self._is_one_hot or {}).items()
        ]
        roles = [": ".join(line.split(maxsplit=1)) for line in self._actor.binding.splitlines()]
        return "; ".join([*roles, f"fed with {', '.join(parts) or 'the state'}"])

    def assumed(self) -> list[str]:
        return self._assumed

    def warnings(self) -> list[str]:
        return self._warnings + self.guesses
