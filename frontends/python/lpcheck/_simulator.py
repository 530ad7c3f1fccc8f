"""A Gymnasium environment as one that the library can step."""

from typing import Any

import numpy as np

from . import _core
from ._core import Error
from ._network import Network
from ._network_driver import NetworkDriver
from ._spaces import is_discrete, parts_of
from ._states import named, names_in, state_columns


class Simulator:
    """Steps `env`, and gives the state and the networks' inputs as numbers.

    `state` is a function as `record` takes it, or names for the network's inputs, or None. `normaliser` is a
    VecNormalize that the network expects before it, or None.
    """

    def __init__(self, env: Any, networks: list[Network], state: Any, normaliser: Any) -> None:
        self._env, self._normaliser, self._space = env, normaliser, env.action_space
        if not is_discrete(self._space) and not hasattr(self._space, "low"):
            raise Error(f"the actions must be a Box or Discrete, not {self._space}")
        drivers = [NetworkDriver(network, env) for network in networks]
        self._driver = drivers[0]
        self._state = state if callable(state) else None
        observation, _ = env.reset(seed=0)
        self._inputs = len(self._driver.inputs_for(observation))
        # A network that is fed or scaled wrongly earns a return that says nothing of it.
        for driver in drivers:
            if not driver.states:
                driver.inputs_for(observation)
            if driver.guesses:
                raise Error(". ".join(driver.guesses))
        self._names = list(self._columns(observation))
        if state is not None and not callable(state):
            self._names = list(named(np.zeros(self._inputs), names_in(state)))

    def _columns(self, observation: Any) -> dict[str, float]:
        if self._state is not None:
            return state_columns(self._state(self._env, observation))
        inputs = self._driver.inputs_for(observation)
        parts = dict(parts_of(observation))
        by_key = state_columns({key: parts[key] for key in self._driver.keys}) if self._driver.keys else {}
        return by_key if len(by_key) == len(inputs) else state_columns({"s": inputs})

    def _step_of(self, observation: Any, reward: float, ends_episode: bool) -> _core.Step:
        seen = self._normaliser.normalize_obs(observation) if self._normaliser else observation
        inputs = self._driver.inputs_for(seen).tolist()
        state = list(self._columns(observation).values()) if self._state or self._normaliser else inputs
        return _core.Step(state, inputs, reward, ends_episode)

    def _reset(self, seed: int) -> _core.Step:
        return self._step_of(self._env.reset(seed=seed)[0], 0.0, False)

    def _step(self, numbers: list[float]) -> _core.Step:
        action: Any
        if is_discrete(self._space):
            action = int(numbers[0] + getattr(self._space, "start", 0))
        else:
            action = np.array(numbers, self._space.dtype).reshape(self._space.shape)
        observation, reward, terminated, truncated, _ = self._env.step(action)
        return self._step_of(observation, float(reward), bool(terminated or truncated))

    def native(self) -> _core.Environment:
        name = getattr(getattr(self._env, "spec", None), "id", "the environment")
        if is_discrete(self._space):
            choices, low, high = int(self._space.n), [], []
        else:
            choices, low, high = 0, _limits(self._space.low), _limits(self._space.high)
        return _core.Environment(name, self._names, self._inputs, choices, low, high, self._reset, self._step)


def _limits(ends: Any) -> list[float]:
    """A float32 limit of 0.4 is 0.4, and not the 0.4000000059604645 that it widens to."""
    return [float(str(end)) for end in np.ravel(ends)]
