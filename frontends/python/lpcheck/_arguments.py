"""Turns Python's own policies and environments, among a command's arguments, into what the library takes."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from . import _export, _normalisation
from ._core import Error
from ._declarations import Declaration
from ._environment import Unwrapped, is_native, name_of, single_environment
from ._network import ROLES, Network, is_policy
from ._simulator import Simulator
from ._trace import is_path

#: These store their environment, or make many of it.
_NAMING_THEIR_ENVIRONMENT = {"init", "train", "study"}
#: These run the accepted policy in the environment too, which was trained under other statistics.
_GATING = {"run", "accept"}
_TYPES_OF_POLICIES = ("policy", "program or policy", "any file")
_POLICY_OF_PROJECT = "policy.onnx"


def _as_networks(given: dict[str, Any], keys: list[str], env: Any) -> None:
    """The roles among the arguments become each network's own."""
    roles = {name: given.pop(name) for name in ROLES if name in given}
    new_action = {"action": given.pop("new_action")} if "new_action" in given else {}
    for key in keys:
        policy = given[key]
        # A .policy knows its roles, so beside another model they are for that one.
        knows_roles = len(keys) > 1 and is_path(policy) and os.fspath(policy).endswith(".policy")
        own = {} if knows_roles else roles | new_action if key == "new" else roles
        given[key] = Network(policy, env=env, **own)


def _normaliser_to_apply(command: str, networks: list[Network], normaliser: Any) -> Any:
    """None if the networks hold it already, as the export of a model does."""
    if normaliser is None or not normaliser.norm_obs or all(network._normalises() for network in networks):
        return None
    if command in _GATING or any(network._normalises() for network in networks):
        raise Error(
            "each policy needs the VecNormalize that it was trained under, and an exported file lacks that; give the "
            "model itself, or what lpcheck.Network(model, env=env).save(path) wrote"
        )
    return normaliser


def _simulate(command: str, given: dict[str, Any], keys: list[str], outside: Unwrapped) -> None:
    if not keys:
        raise Error("with an environment of your own, give the policy too")
    # The return of a network that is fed wrongly says nothing of it.
    if blank := list(_normalisation.blank_wrappers(outside.env)):
        raise Error(". ".join(blank))
    networks = [given[key] if isinstance(given[key], Network) else _bound(given[key], given) for key in keys]
    # With a log, the names are those of its columns.
    state = given.pop("state", None) if "trace" not in given or callable(given.get("state")) else None
    simulator = Simulator(outside.env, networks, state, _normaliser_to_apply(command, networks, outside.normaliser))
    given["env"] = simulator.native()


def _bound(path: Any, given: dict[str, Any]) -> Network:
    return Network(path, **{name: given[name] for name in ROLES if name in given})


@contextmanager
def _stored_for_project(given: dict[str, Any]) -> Iterator[None]:
    """A project names its policy, which must then be a file."""
    network = given["network"]
    given.update(network._options | given)
    if is_path(network._policy):
        given["network"] = network._policy
        yield
        return
    if os.path.lexists(_POLICY_OF_PROJECT):
        raise Error(f"{_POLICY_OF_PROJECT} is already there; give its path, or move it away first")
    network.save(_POLICY_OF_PROJECT)
    given["network"] = _POLICY_OF_PROJECT
    try:
        yield
    except BaseException:
        os.remove(_POLICY_OF_PROJECT)
        raise


@contextmanager
def prepared(command: str, options: dict[str, Declaration], given: dict[str, Any]) -> Iterator[None]:
    """Changes `given`, which is by keyword, as `options` is."""
    keys = [key for key in options if key in given and options[key]["type"] in _TYPES_OF_POLICIES]
    env, outside = given.get("env"), None
    if not is_native(env):
        if options["env"]["type"] != "environment":
            raise Error(f"{command} needs equations: give env='pendulum' or 'cartpole', or a plant=")
        if command in _NAMING_THEIR_ENVIRONMENT:
            given["env"] = name_of(env, command)
        else:
            outside = single_environment(env)
    if any(is_policy(given[key]) or _export.is_torchscript(given[key]) for key in keys):
        _as_networks(given, keys, outside or (getattr(given.get("trace"), "_spaces", None) if env is None else env))
    with ExitStack() as stack:
        if outside is not None:
            stack.enter_context(_normalisation.frozen(outside.env))
            _simulate(command, given, keys, outside)
        if callable(given.get("state")):
            raise Error("a function as state needs an environment of Python's own: an object, a function or an id")
        if command == "init" and isinstance(given["network"], Network):
            stack.enter_context(_stored_for_project(given))
        yield
