"""Gymnasium's observations as numbers, and a policy's output as an action."""

import copy
import warnings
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
    if isinstance(observation, Mapping):
        return {key: one_hot(observation[key], part) for key, part in space.items()}
    if hasattr(space, "low"):
        return observation

    import gymnasium

    return gymnasium.spaces.flatten(space, observation)


def samples_of(space: Any, count: int) -> list[Any]:
    """Always the same ones. The space's own generator is left as it was."""
    space = copy.deepcopy(space)
    space.seed(0)
    return [space.sample() for _ in range(count)]


def constant(values: Any, like: Any) -> Any:
    """A tensor with the type and the device of another."""
    import torch

    with warnings.catch_warnings():
        # The tracer warns that this will be a constant, which is what is meant.
        warnings.simplefilter("ignore", torch.jit.TracerWarning)
        return torch.tensor(np.asarray(values), dtype=like.dtype, device=like.device)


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
