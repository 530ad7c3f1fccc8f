"""Steps a Gymnasium environment for lpcheck, within serve.py.

The message `D` describes the spaces. Then each request is doubles: a seed, or -1 for a step, and an action.
Each answer is `B` and doubles: the reward, whether the task ended, whether time ran out, and the observation.
"""

import importlib
import os
import re
import runpy
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import numpy as np


def make(name: str) -> Any:
    if re.search(r"-v\d+$", name):
        import gymnasium

        return gymnasium.make(name)
    place, _, function = name.rpartition(":")
    # The user asks for this code to be run, so its neighbours are found as `python FILE` would find them.
    sys.path.insert(0, os.path.dirname(place) or os.getcwd())
    names = runpy.run_path(place) if place.endswith(".py") else vars(importlib.import_module(place))
    if not callable(names.get(function)):
        raise ValueError(f"{place} has no function {function!r}")
    return names[function]()


def hold_statistics_still(env: Any) -> None:
    """Otherwise an episode would depend on those before it."""
    while env is not None:
        if hasattr(type(env), "update_running_mean"):
            if hasattr(env, "return_rms"):
                raise ValueError(f"{type(env).__name__} scales the rewards as it goes; leave it out")
            if env.obs_rms.count < 1:
                raise ValueError(f"{type(env).__name__} has no statistics; set its obs_rms to that of training")
            env.update_running_mean = False
        env = vars(env).get("env")


def is_choice(space: Any) -> bool:
    return getattr(space, "shape", None) == () and hasattr(space, "n")


class Stepper:
    def __init__(self, env: Any) -> None:
        if hasattr(env, "num_envs") or not hasattr(env, "action_space"):
            raise ValueError(f"it gives a {type(env).__name__}, and lpcheck needs a single Gymnasium environment")
        self.env, self.seen, self.done = env, env.observation_space, env.action_space
        if not is_choice(self.done) and not hasattr(self.done, "low"):
            raise ValueError(f"the actions must be a Box or Discrete, not {self.done}")
        if not is_choice(self.seen) and not hasattr(self.seen, "low"):
            raise ValueError(
                f"the order of a {type(self.seen).__name__} observation's parts is not known; "
                "give a function that wraps it in FlattenObservation"
            )
        hold_statistics_still(env)
        self.width = 1 if is_choice(self.done) else self.done.low.size

    def description(self) -> list[list[str]]:
        """The size of an observation and the number of choices, then the actions' limits as they are written."""
        observations = self.seen.n if is_choice(self.seen) else self.seen.low.size
        if is_choice(self.done):
            return [[str(observations), str(self.done.n)], [], []]
        return [
            [str(observations), "0"],
            *([str(end) for end in ends.flat] for ends in (self.done.low, self.done.high)),
        ]

    def answer(self, seed: float, action: Any) -> bytes:
        if seed >= 0:
            observation, outcome = self.env.reset(seed=int(seed))[0], [0, 0, 0]
        elif is_choice(self.done):
            observation, *outcome, _ = self.env.step(int(action[0] + getattr(self.done, "start", 0)))
        else:
            observation, *outcome, _ = self.env.step(action.astype(self.done.dtype).reshape(self.done.shape))
        if is_choice(self.seen):
            observation = np.arange(self.seen.n) == observation - getattr(self.seen, "start", 0)
        elif np.size(observation) != self.seen.low.size:
            raise ValueError(f"it gave {np.size(observation)} values, and its space has {self.seen.low.size}")
        return b"B" + np.concatenate([[float(part) for part in outcome], np.ravel(observation)], dtype=float).tobytes()


def simulate(out: BinaryIO, name: str, send_texts: Callable[..., None]) -> None:
    try:
        stepper = Stepper(make(name))
        send_texts(out, b"D", *stepper.description())
        out.flush()
        with os.fdopen(os.dup(out.fileno()), "rb") as requests:
            while request := requests.read(8 * (1 + stepper.width)):
                numbers = np.frombuffer(request)
                out.write(stepper.answer(numbers[0], numbers[1:]))
                out.flush()
    except (ImportError, ValueError):
        raise
    except Exception as error:
        raise ValueError(f"{type(error).__name__}: {error}") from error
