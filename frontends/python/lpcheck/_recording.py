import csv
import itertools
import os
import tempfile
import warnings
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import _baselines, _export, _normalisation, commands
from ._core import Error
from ._drivers import Act, BaselinesDriver, Driver, ModuleDriver
from ._environment import Unwrapped, is_native, single_environment
from ._network import Network
from ._network_driver import NetworkDriver
from ._spaces import joined
from ._states import State, named, names_in, observed_state, state_columns
from ._trace import Trace, columns_of


class Recording(Trace):
    """A trace from `record`."""

    #: Which layer was read, and how the policy was fed and run.
    binding: str
    #: Those of the environment, by which a policy that is given beside this trace is exported.
    _spaces: Unwrapped | None = None

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; {self.binding}>"


def _refuse_options(kind: str, **options: Any) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise Error(f"{given[0]}= does not go with {kind}")


def _driver(policy: Any, env: Any, layer: Any, call: int | None, act: Act | None, **memory: Any) -> Driver:
    policy = _export.load_torchscript(policy) if _export.is_archive(policy) else policy
    if not _export.is_model(policy):
        _refuse_options("a network; lpcheck.Network takes its options", call=call, act=act, **memory)
        return NetworkDriver(Network(policy, layer=layer), env)
    if _baselines.is_model(policy) and act is None:
        _refuse_options("a Stable-Baselines3 model, which keeps its own memory", **memory)
        return BaselinesDriver(policy, env, layer, call)
    module = _baselines.module_of(policy)
    if all(option is None for option in (layer, call, act, *memory.values(), ModuleDriver.default_layer(module))):
        # The exported graph shows which hidden layer is the last, as it does for every other function.
        return NetworkDriver(Network(module, env=env), env)
    return ModuleDriver(module, env, layer, call, act, **memory)


def _record_natively(policy: Any, env: Any, **options: Any) -> Recording:
    """Through the command, in an environment that the library opens."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "recording.csv")
        found = vars(commands)["record"](policy, env=env, output=path, **options)
        with open(path, encoding="utf-8", newline="") as file:
            names = next(csv.reader(file))
            values = np.loadtxt(file, delimiter=",", ndmin=2)
    if not found.passed:
        raise Error(f"the simulation became unstable in {found['unstable']} of the episodes")
    neurons = [f"z{n}" for n in range(found["neurons"])]
    trace = Recording(dict(zip(names, values.T)), name="recording", state=found["states"], neurons=neurons)
    trace.binding = f"layer {found['layer']!r}; run by lpcheck's own evaluator"
    return trace


def record(
    policy: Any,
    env: Any = None,
    layer: Any = None,
    state: State | None = None,
    *,
    episodes: int = 50,
    seed: int = 0,
    max_steps: int | None = None,
    act: Act | None = None,
    call: int | None = None,
    recurrent: bool | None = None,
    initial_memory: Any = None,
) -> Recording:
    """Lets a policy drive an environment without noise, and records one layer.

    `policy` is anything that `Network` takes. `env` is a Gymnasium environment, its id, a function that makes one, or
    whatever `--env` takes. `layer` is a name from `named_modules()`, the module itself, or an ONNX tensor. `state` is
    names for the observation's values, or a function `state(env, observation)` that gives the columns that rules are
    written over. An episode's start depends only on `seed` and its number.

    `recurrent` says whether a module's second result is its memory, and `initial_memory` starts it in place of None.
    The result's `binding` shows what was chosen.
    """
    if episodes < 1 or (max_steps is not None and max_steps < 1):
        raise Error("episodes and max_steps must be at least 1")
    memory = {"recurrent": recurrent, "initial_memory": initial_memory}
    if is_native(env):
        _refuse_options("an environment that lpcheck opens itself", max_steps=max_steps, act=act, call=call, **memory)
        return _record_natively(policy, env, layer=layer, state=state, episodes=episodes, seed=seed)
    env, normaliser = single_environment(env)
    normaliser = _normalisation.normaliser_of(policy, normaliser)
    driver = _driver(policy, env, layer, call, act, **memory)
    if normaliser and isinstance(driver, NetworkDriver) and driver.network._normalises():
        normaliser = None
    names = [] if state is None or callable(state) else names_in(state)
    if isinstance(driver, NetworkDriver):
        driver.require_order(names)
    evidence = _normalisation.TrainingEvidence(policy, normaliser)
    states: list[dict[str, Any]] = []
    rows = []
    with driver.running(), _normalisation.frozen(env):
        for episode in range(episodes):
            observation, _ = env.reset(seed=int(np.random.SeedSequence([seed, episode]).generate_state(1)[0]))
            driver.reset()
            for step in itertools.islice(itertools.count(), max_steps):
                evidence.add(observation, is_start=step == 0)
                columns = state(env, observation) if callable(state) else observed_state(observation)
                columns = named(joined(columns), names) if names else columns
                states.append({name: np.array(values) for name, values in columns.items()})
                if isinstance(driver, NetworkDriver) and driver.states:
                    responses, action = driver.step_on_state(state_columns(columns))
                else:
                    seen = normaliser.normalize_obs(observation) if normaliser else observation
                    responses, action = driver.step(seen)
                observation, reward, terminated, truncated, _ = env.step(action)
                rows.append((episode, step, responses, joined(action), float(reward)))
                if terminated or truncated:
                    break
    if state is None and isinstance(driver, NetworkDriver):
        # certify feeds a program's states to the network in their order.
        states = [{key: row[key] for key in driver.keys} | row for row in states]
    doubts = [*_normalisation.blank_wrappers(env), *evidence.doubts()]
    for warning in (*driver.warnings(), *doubts):
        warnings.warn(warning, stacklevel=2)
    assumed = driver.assumed() + [_normalisation.ASSUMED] * bool(doubts)
    trace = _trace_of(states, rows, driver.binding() + ("; normalised by VecNormalize" if normaliser else ""), assumed)
    spaces = SimpleNamespace(observation_space=getattr(env, "observation_space", None), action_space=env.action_space)
    trace._spaces = Unwrapped(spaces)
    return trace


def _trace_of(states: list[dict[str, Any]], rows: list[Any], binding: str, assumed: list[str]) -> Recording:
    """`assumed` are the columns that keep assumptions open for whatever judges the trace."""
    episode, step, responses, actions, reward = map(np.array, zip(*rows))
    state = dict(columns_of({name: np.array([row[name] for row in states]) for name in states[0]}))
    rest = dict(columns_of({"z": responses, "a": actions, "reward": reward}))
    if taken := set(state) & {"episode", "step", *rest}:
        raise Error(f"a state is named {taken.pop()!r}, as a recorded column is; rename it")
    marks: dict[str, Any] = {name: np.ones(len(step)) for name in assumed}
    columns = {"episode": episode, "step": step, **state, **rest, **marks}
    trace = Recording(columns, name="recording", state=state, neurons=[f"z{n}" for n in range(responses.shape[1])])
    trace.binding = binding
    return trace
