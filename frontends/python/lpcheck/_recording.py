import io
import itertools
import os
import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from . import _normalisation
from ._core import Error
from ._drivers import Act, BaselinesDriver, Driver, ModuleDriver
from ._network import Network
from ._network_driver import NetworkDriver
from ._program import Program
from ._spaces import joined, parts_of
from ._trace import Trace, columns_of, is_path

#: From the environment and its observation to the state's columns.
State = Callable[[Any, Any], Mapping[str, Any]]


class Recording(Trace):
    """A trace from `record`."""

    #: Which layer was read, and how the policy was fed and run.
    binding: str

    def __repr__(self) -> str:
        return f"{super().__repr__()[:-1]}; {self.binding}>"


def single_environment(env: Any) -> tuple[Any, Any]:
    """A Gymnasium environment, and the VecNormalize that was around it, if any."""
    if isinstance(env, str):
        import gymnasium

        return gymnasium.make(env), None
    if callable(env) and (isinstance(env, type) or not hasattr(env, "step")):
        env = env()
    normaliser = None
    while type(env).__name__ in ("VecNormalize", "VecMonitor", "VecCheckNan"):
        env, normaliser = env.venv, env if type(env).__name__ == "VecNormalize" else normaliser
    if type(env).__name__ == "DummyVecEnv":
        return env.envs[0], normaliser
    if hasattr(env, "num_envs"):
        raise Error(f"{type(env).__name__} cannot be stepped as one environment; give a single one, with its wrappers")
    return env, normaliser


def _is_archive(source: Any) -> bool:
    """PyTorch saves ZIP archives, which no ONNX or `.policy` file is."""
    if is_path(source) and os.path.isfile(source):
        with open(source, "rb") as file:
            source = file.read(4)
    return isinstance(source, bytes) and source.startswith(b"PK\x03\x04")


def _load_torchscript(source: Any) -> Any:
    import torch

    try:
        return torch.jit.load(io.BytesIO(source) if isinstance(source, bytes) else source, map_location="cpu")
    except RuntimeError as error:
        name = "the policy" if isinstance(source, bytes) else os.fspath(source)
        raise Error(f"{name}: this archive is not TorchScript; load it yourself, as with PPO.load, first") from error


def _refuse_options(kind: str, **options: Any) -> None:
    if given := [name for name, value in options.items() if value is not None]:
        raise Error(f"{given[0]}= does not go with {kind}")


def _driver(policy: Any, env: Any, layer: Any, call: int | None, act: Act | None, **memory: Any) -> Driver:
    if _is_archive(policy):
        policy = _load_torchscript(policy)
    if is_path(policy) or isinstance(policy, (bytes, Program)) or hasattr(policy, "SerializeToString"):
        policy, layer = Network(policy, layer=layer), None
    if isinstance(policy, Network):
        _refuse_options("a network; lpcheck.Network takes its options", layer=layer, call=call, act=act, **memory)
        return NetworkDriver(policy, env)

    import torch

    if hasattr(policy, "predict") and act is None and not isinstance(policy, torch.jit.ScriptModule):
        _refuse_options("a Stable-Baselines3 model, which keeps its own memory", **memory)
        return BaselinesDriver(policy, env, layer, call)
    if isinstance(policy, torch.nn.Module):
        return ModuleDriver(policy, env, layer, call, act, **memory)
    raise TypeError("give a Stable-Baselines3 model, a torch.nn.Module, a Network, or an ONNX or TorchScript file")


def _observed_state(observation: Any) -> Mapping[str, Any]:
    return dict(parts_of(observation, "" if isinstance(observation, Mapping) else "s"))


def state_columns(state: Mapping[str, Any]) -> dict[str, float]:
    """One step's state, named as a trace's columns would be."""
    row = {name: np.array([np.ravel(value) if np.ndim(value) else value]) for name, value in state.items()}
    return {name: float(values[0]) for name, values in columns_of(row)}


def record(
    policy: Any,
    env: Any,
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
    """Lets a policy drive a Gymnasium environment without noise, and records one layer.

    `policy` is a Stable-Baselines3 model, a PyTorch or TorchScript module, a `Network`, an ONNX model, or the path of
    an ONNX, TorchScript or `.policy` file. `env` is an environment or its id. `layer` is a name from `named_modules()`,
    the module itself, or an ONNX tensor. `state(env, observation)` gives the columns that rules are written over; by
    default they are the observation's. An episode's start depends only on `seed` and its number.

    `recurrent` says whether a module's second result is its memory, and `initial_memory` starts it in place of None.
    The result's `binding` shows what was chosen.
    """
    if episodes < 1 or (max_steps is not None and max_steps < 1):
        raise Error("episodes and max_steps must be at least 1")
    env, normaliser = single_environment(env)
    normaliser = normaliser or getattr(policy, "get_vec_normalize_env", lambda: None)()
    driver = _driver(policy, env, layer, call, act, recurrent=recurrent, initial_memory=initial_memory)
    evidence = _normalisation.TrainingEvidence(policy, normaliser)
    states: list[dict[str, Any]] = []
    rows = []
    with driver.running(), _normalisation.frozen(env):
        for episode in range(episodes):
            observation, _ = env.reset(seed=int(np.random.SeedSequence([seed, episode]).generate_state(1)[0]))
            driver.reset()
            for step in itertools.islice(itertools.count(), max_steps):
                evidence.add(observation, is_start=step == 0)
                columns = state(env, observation) if state else _observed_state(observation)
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
    return _trace_of(states, rows, driver.binding() + ("; normalised by VecNormalize" if normaliser else ""), assumed)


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
