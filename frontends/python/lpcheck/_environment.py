"""What may be given as an environment."""

import inspect
import os
import re
from typing import Any, NamedTuple

from ._core import Error
from ._program import Program
from ._trace import is_path


class Unwrapped(NamedTuple):
    """A Gymnasium environment, and the VecNormalize that was around it, if any."""

    env: Any = None
    normaliser: Any = None


def is_native(env: Any) -> bool:
    """Whether the library opens it itself. An id stays here, since only this process may have registered it."""
    if isinstance(env, str):
        return not re.search(r"-v\d+$", env)
    return env is None or is_path(env) or isinstance(env, Program)


def single_environment(env: Any) -> Unwrapped:
    if isinstance(env, Unwrapped):
        return env
    if isinstance(env, str):
        import gymnasium

        try:
            return Unwrapped(gymnasium.make(env))
        except gymnasium.error.Error as error:
            raise Error(f"env: {error}") from error
    if callable(env) and (isinstance(env, type) or not hasattr(env, "step")):
        env = env()
    normaliser = None
    while type(env).__name__ in ("VecNormalize", "VecMonitor", "VecCheckNan", "VecTransposeImage"):
        env, normaliser = env.venv, env if type(env).__name__ == "VecNormalize" else normaliser
    if type(env).__name__ == "DummyVecEnv":
        return Unwrapped(env.envs[0], normaliser)
    if hasattr(env, "num_envs"):
        raise Error(f"{type(env).__name__} cannot be stepped as one environment; give a single one, with its wrappers")
    if not hasattr(env, "action_space"):
        raise TypeError(f"env: expected an environment, its id or a function that makes one, not {type(env).__name__}")
    return Unwrapped(env, normaliser)


def name_of(env: Any, command: str) -> Any:
    """For a command that stores its environment, or makes many of it in other processes."""
    if isinstance(env, str) or is_native(env):
        return env
    module = inspect.getmodule(env) if inspect.isfunction(env) or inspect.isclass(env) else None
    file = getattr(module, "__file__", None)
    if not module or not file or module.__name__ == "__main__" or getattr(module, env.__name__, None) is not env:
        raise Error(
            f"{command} must be able to make the environment again; give its Gymnasium id, or a function at the top "
            "level of a module that you import"
        )
    return f"{module.__name__ if module.__package__ else os.path.relpath(file)}:{env.__name__}"
