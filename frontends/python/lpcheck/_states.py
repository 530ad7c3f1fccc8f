"""The columns that rules are written over, from an environment's observation."""

from collections.abc import Callable, Mapping
from typing import Any, Union

import numpy as np

from ._core import Error
from ._spaces import parts_of
from ._text import Names
from ._trace import Array, columns_of

#: A function from the environment and its observation to the state's columns, or names for the observation's values.
State = Union[Callable[[Any, Any], Mapping[str, Any]], Names]


def observed_state(observation: Any) -> Mapping[str, Any]:
    return dict(parts_of(observation, "" if isinstance(observation, Mapping) else "s"))


def state_columns(state: Mapping[str, Any]) -> dict[str, float]:
    """One step's state, named as a trace's columns would be."""
    row = {name: np.array([np.ravel(value) if np.ndim(value) else value]) for name, value in state.items()}
    return {name: float(values[0]) for name, values in columns_of(row)}


def names_in(state: Names) -> list[str]:
    names = [name.strip() for name in state.split(",")] if isinstance(state, str) else list(map(str, state))
    if len(set(names)) < len(names):
        raise Error(f"state names {next(name for name in names if names.count(name) > 1)!r} twice")
    return names


def named(values: Array, names: list[str]) -> dict[str, Any]:
    if len(names) != len(values):
        raise Error(f"state names {len(names)} values, but the observation has {len(values)}")
    return dict(zip(names, values))
