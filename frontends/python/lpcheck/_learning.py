"""Lets commands take Python's own policies and environments."""

import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import _normalisation, _torch_weights
from ._core import Error
from ._environment import Simulator
from ._network import Network
from ._program import Program
from ._recording import single_environment
from ._spaces import is_discrete
from ._trace import is_path

_OPTIONS_OF_NETWORK = ("layer", "action", "inputs", "memory", "action_scale", "no_batch")
_TASKS_OF_CHOICES = {"cartpole"}
#: These store it, make many of it, or prove things about its equations.
_NAMING_THEIR_ENVIRONMENT = {"init", "train", "study", "query", "certify"}


def show_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _is_stored(policy: Any) -> bool:
    return is_path(policy) or isinstance(policy, (bytes, Program)) or hasattr(policy, "SerializeToString")


def _is_native(env: Any) -> bool:
    """Whether the library opens it itself. An id stays here, since only this process may have registered it."""
    if isinstance(env, str):
        return not re.search(r"-v\d+$", env)
    return env is None or is_path(env) or isinstance(env, Program)


@contextmanager
def native_inputs(given: dict[str, Any]) -> Iterator[None]:
    """Replaces the policy and the environment among a command's arguments with what the library takes."""
    policy, env, normaliser = given["policy"], given.get("env"), None
    is_native = _is_native(env)
    if is_native and (_is_stored(policy) or isinstance(policy, Network)):
        yield
        return

    if not is_native:
        env, normaliser = single_environment(env)
    normaliser = normaliser or getattr(policy, "get_vec_normalize_env", lambda: None)()
    doubts = list(_normalisation.TrainingEvidence(policy, normaliser).doubts())
    doubts += _normalisation.blank_wrappers(None if is_native else env)
    normaliser = normaliser if normaliser is not None and normaliser.norm_obs else None
    if not isinstance(policy, Network):
        options = {name: given.pop(name) for name in _OPTIONS_OF_NETWORK if name in given}
        if _is_stored(policy):
            policy = Network(policy, **options)
        else:
            chooses = env in _TASKS_OF_CHOICES if is_native else is_discrete(getattr(env, "action_space"))
            policy, normaliser = _torch_weights.export(policy, env, chooses, normaliser, **options), None
    if doubts:
        policy = policy._with_metadata(_normalisation.ASSUMED, ". ".join(doubts))
    given["policy"] = policy
    with _normalisation.frozen(None if is_native else env):
        if not is_native:
            simulator = Simulator(env, policy, given.pop("state", None), normaliser)
            given["env"] = simulator.native()
            for caution in simulator.warnings():
                warnings.warn(caution, stacklevel=4)
        yield


@contextmanager
def judging_environment(command: str, given: dict[str, Any]) -> Iterator[None]:
    """The same for the environment alone. With a log, the states are the log's."""
    env = given.get("env")
    if _is_native(env) or (isinstance(env, str) and command in _NAMING_THEIR_ENVIRONMENT):
        yield
        return
    if command in _NAMING_THEIR_ENVIRONMENT:
        raise Error(f"{command} needs the environment by name: a Gymnasium id, or 'module:function'")
    policies = [given[key] for key in ("policy", "network", "old") if key in given]
    if not policies:
        raise Error("with an environment of your own, give the policy too")
    network = policies[0]
    if not isinstance(network, Network):
        network = Network(network, **{name: given[name] for name in _OPTIONS_OF_NETWORK if name in given})
    state = None if "trace" in given else given.pop("state", None)
    env, normaliser = single_environment(env)
    if blank := list(_normalisation.blank_wrappers(env)):
        raise Error(". ".join(blank))
    with _normalisation.frozen(env):
        applied = normaliser if normaliser and normaliser.norm_obs else None
        given["env"] = Simulator(env, network, state, applied).native()
        yield
