import difflib
import itertools
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ._core import Error
from ._drivers import Act, BaselinesDriver, Driver, ModuleDriver
from ._trace import Trace, columns_of

#: From the environment and its observation to the state's columns.
State = Callable[[Any, Any], Mapping[str, Any]]


class _Listener:
    """A forward hook that keeps what a layer gives during one step."""

    def __init__(self, call: int | None) -> None:
        self.call = call
        self.outputs: list[Any] = []

    def __call__(self, layer: Any, _inputs: Any, output: Any) -> None:
        import torch

        values = output[0] if isinstance(output, tuple) else output
        if isinstance(layer, torch.nn.RNNBase):
            values = values[:, -1] if layer.batch_first and values.dim() == 3 else values[-1]
        # A copy, since an activation that works in place may overwrite it.
        self.outputs.append(
            values.detach().to("cpu", torch.promote_types(values.dtype, torch.float32)).numpy().flatten()
        )

    def take(self) -> Any:
        outputs, self.outputs = self.outputs, []
        if not outputs:
            raise Error("the layer is not run when the policy acts; it may be the critic's")
        if self.call is None and any(not np.array_equal(outputs[0], other) for other in outputs[1:]):
            raise Error(
                f"the layer runs {len(outputs)} times in a step; choose one with call=0, or call=-1 for the last"
            )
        return outputs[self.call or 0]


def _find_layer(driver: Driver, layer: Any) -> Any:
    modules = {name: module for name, module in driver.module.named_modules(remove_duplicate=False) if name}
    found = driver.default_layer() if layer is None else modules.get(layer) if isinstance(layer, str) else layer
    if found is None:
        nearest = difflib.get_close_matches(layer or "", modules, 1)
        problem = "name the layer to record" if layer is None else f"there is no layer {layer!r}"
        raise Error(f"{problem}{f'; did you mean {nearest[0]!r}?' if nearest else ''} (there are {', '.join(modules)})")
    return found


def _single_environment(env: Any) -> tuple[Any, Any]:
    """A Gymnasium environment, and the VecNormalize that was around it, if any."""
    if isinstance(env, str):
        import gymnasium

        return gymnasium.make(env), None
    normaliser = None
    while type(env).__name__ in ("VecNormalize", "VecMonitor", "VecCheckNan"):
        env, normaliser = env.venv, env if hasattr(env, "obs_rms") else normaliser
    if type(env).__name__ == "DummyVecEnv":
        return env.envs[0], normaliser
    if hasattr(env, "num_envs"):
        raise Error(f"{type(env).__name__} cannot be stepped as one environment; give a single one, with its wrappers")
    return env, normaliser


def _observed_state(_env: Any, observation: Any) -> Mapping[str, Any]:
    parts = observation if isinstance(observation, Mapping) else {"s": observation}
    return {name: np.ravel(values) for name, values in parts.items()}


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
) -> Trace:
    """Lets a policy drive a Gymnasium environment without noise, and records one layer.

    `policy` is a Stable-Baselines3 model or a PyTorch module. `env` is an environment or its id. `layer` is a name from
    `named_modules()`, or the module itself. `state(env, observation)` gives the columns that rules are written over;
    by default they are the observation's. An episode's start depends only on `seed` and its number.
    """
    import torch

    if episodes < 1 or (max_steps is not None and max_steps < 1):
        raise Error("episodes and max_steps must be at least 1")
    env, normaliser = _single_environment(env)
    if hasattr(policy, "predict") and act is None:
        driver: Driver = BaselinesDriver(policy, normaliser)
    elif isinstance(policy, torch.nn.Module) and normaliser is None:
        driver = ModuleDriver(policy, env.action_space, act)
    else:
        raise TypeError("give a Stable-Baselines3 model, or a torch.nn.Module and an environment without VecNormalize")
    listener = _Listener(call)
    states: list[dict[str, Any]] = []
    rows = []
    modes = [(module, module.training) for module in driver.module.modules()]
    with _find_layer(driver, layer).register_forward_hook(listener), torch.no_grad():
        driver.module.eval()
        try:
            for episode in range(episodes):
                observation, _ = env.reset(seed=int(np.random.SeedSequence([seed, episode]).generate_state(1)[0]))
                memory = None
                for step in itertools.islice(itertools.count(), max_steps):
                    states.append(
                        {name: np.array(v) for name, v in (state or _observed_state)(env, observation).items()}
                    )
                    action, memory = driver.act(observation, memory)
                    observation, reward, terminated, truncated, _ = env.step(action)
                    parts = action.values() if isinstance(action, dict) else [action]
                    rows.append(
                        (episode, step, listener.take(), np.concatenate([np.ravel(p) for p in parts]), float(reward))
                    )
                    if terminated or truncated:
                        break
        finally:
            for module, training in modes:
                module.training = training
    return _trace_of(states, rows)


def _trace_of(states: list[dict[str, Any]], rows: list[Any]) -> Trace:
    episode, step, responses, actions, reward = map(np.array, zip(*rows))
    state = dict(columns_of({name: np.array([row[name] for row in states]) for name in states[0]}))
    rest = dict(columns_of({"z": responses, "a": actions, "reward": reward}))
    if taken := set(state) & {"episode", "step", *rest}:
        raise Error(f"a state is named {taken.pop()!r}, as a recorded column is; rename it")
    columns = {"episode": episode, "step": step, **state, **rest}
    return Trace(columns, name="recording", state=state, neurons=[f"z{n}" for n in range(responses.shape[1])])
