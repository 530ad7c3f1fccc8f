"""Gymnasium's observations as numbers, and a policy's output as an action."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._core import Error
from ._trace import Array


def parts_of(observation: Any, name: str = "") -> Iterator[tuple[str, Array]]:
    """Each array of an observation, flat. The keys of nested dictionaries are joined with `_`."""
    if isinstance(observation, Mapping):
        for key, part in observation.items():
            yield from parts_of(part, f"{name}_{key}" if name else str(key))
    elif isinstance(observation, tuple):
        yield name, np.concatenate([values for part in observation for _, values in parts_of(part)])
    else:
        yield name, np.ravel(observation)


def one_hot(observation: Any, space: Any) -> Any:
    """The observation with each discrete value as a one-hot vector, as Stable-Baselines3 gives it to a network."""
    import gymnasium

    if isinstance(observation, Mapping):
        return {key: one_hot(observation[key], part) for key, part in space.items()}
    return observation if hasattr(space, "low") else gymnasium.spaces.flatten(space, observation)


def joined(observation: Any) -> Array:
    return np.concatenate([values for _, values in parts_of(observation)])


def is_discrete(space: Any) -> bool:
    return getattr(space, "shape", None) == () and hasattr(space, "n")


def as_action(output: Any, space: Any, advice: str) -> Any:
    """The output clipped to a box, or the choice with the best score. `advice` ends the message if it is neither."""
    if isinstance(output, dict) or not hasattr(space, "shape"):
        return output
    action = output.detach().cpu().numpy() if hasattr(output, "detach") else np.asarray(output)
    if is_discrete(space) and action.size == space.n > 1:
        return int(action.argmax() + getattr(space, "start", 0))
    is_choice = not hasattr(space, "low")
    if action.size != np.prod(space.shape) or (is_choice and (action != np.round(action)).any()):
        raise Error(f"the policy's output {action.tolist()} is not an action of {space}; {advice}")
    action = action.reshape(space.shape).astype(space.dtype)
    return action[()] if is_choice else np.clip(action, space.low, space.high)
