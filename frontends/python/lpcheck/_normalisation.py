"""Keeps running statistics still while recording, and notices when those of training are missing."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ._core import Error
from ._spaces import constant, joined
from ._trace import Array

#: The column of a trace, and the key of a model's metadata, that keeps open that a normaliser may be missing.
ASSUMED = "assumed_normaliser"


def normaliser_of(policy: Any, of_environment: Any) -> Any:
    """The environment's VecNormalize, or else the one that a model is being trained under."""
    return of_environment or getattr(policy, "get_vec_normalize_env", lambda: None)()


def normalised(batch: Any, normaliser: Any) -> Any:
    """What a VecNormalize, or None, makes of a tensor or of a dictionary of them."""

    def scaled(values: Any, moments: Any) -> Any:
        mean, spread = constant(moments.mean, values), constant(np.sqrt(moments.var + normaliser.epsilon), values)
        return ((values - mean) / spread).clamp(-normaliser.clip_obs, normaliser.clip_obs)

    if normaliser is None:
        return batch
    if not isinstance(normaliser.obs_rms, dict):
        return scaled(batch, normaliser.obs_rms)
    if not isinstance(batch, dict):
        raise Error("under a VecNormalize of Dict observations, the module must take a dictionary")
    return batch | {key: scaled(batch[key], moments) for key, moments in normaliser.obs_rms.items()}


def _normalising_wrappers(env: Any) -> Iterator[Any]:
    """Gymnasium's NormalizeObservation and NormalizeReward, at any depth."""
    while env is not None:
        if hasattr(type(env), "update_running_mean"):
            yield env
        env = vars(env).get("env")


@contextmanager
def frozen(env: Any) -> Iterator[None]:
    """Observations keep the statistics that they have. Rewards are unscaled, so that a return is the task's own."""
    with ExitStack() as stack:
        for wrapper in _normalising_wrappers(env):
            stack.callback(setattr, wrapper, "update_running_mean", wrapper.update_running_mean)
            wrapper.update_running_mean = False
            if hasattr(wrapper, "return_rms"):
                stack.callback(setattr, wrapper.return_rms, "var", wrapper.return_rms.var)
                wrapper.return_rms.var = np.float64(1 - wrapper.epsilon)
        yield


def _is_blank(statistics: Any) -> bool:
    return all(part.count < 1 for part in (statistics.values() if isinstance(statistics, dict) else [statistics]))


def blank_wrappers(env: Any) -> Iterator[str]:
    for wrapper in _normalising_wrappers(env):
        if hasattr(wrapper, "obs_rms") and _is_blank(wrapper.obs_rms):
            yield f"{type(wrapper).__name__} has no statistics and changes nothing; set its obs_rms to that of training"


def _rows(batch: Any) -> Array:
    """A row for each environment of a batch."""
    parts = [batch[key] for key in sorted(batch)] if isinstance(batch, dict) else [batch]
    return np.hstack([np.reshape(part, (len(part), -1)) for part in parts]).astype(float)


def _is_outside(batch: Any, space: Any) -> bool:
    if isinstance(batch, dict):
        return any(_is_outside(batch[key], space[key]) for key in batch)
    return hasattr(space, "low") and bool(((batch < space.low) | (batch > space.high)).any())


class TrainingEvidence:
    """Whether a Stable-Baselines3 model lacks the VecNormalize that it was trained under.

    A saved model keeps training's last observation and an "original" one. An on-policy model has the latter only under
    VecNormalize. An off-policy model always has it: under VecNormalize it is the last observation unscaled, and
    otherwise it is the observation before, so the two cases are told apart by how far the last one lies from it.
    """

    def __init__(self, model: Any, normaliser: Any) -> None:
        self._model, self._normaliser = model, normaliser
        self._last = getattr(model, "_last_obs", None)
        is_normalised = normaliser is not None and not (normaliser.norm_obs and _is_blank(normaliser.obs_rms))
        self._original = None if is_normalised else getattr(model, "_last_original_obs", None)
        self._starts: list[Array] = []
        self._previous = self._longest_step = np.zeros(())

    def add(self, observation: Any, is_start: bool) -> None:
        if self._original is None:
            return
        ordered = dict(sorted(observation.items())) if isinstance(observation, dict) else observation
        values = joined(ordered).astype(float)
        if is_start:
            self._starts.append(values)
        else:
            self._longest_step = np.maximum(self._longest_step, np.abs(values - self._previous))
        self._previous = values

    def _is_continuous(self) -> bool:
        """Discrete values and pixels may jump any distance in one step."""
        return bool(joined(self._original).dtype.kind == "f")

    def _widths(self) -> Array:
        """Of the observation space; 0 where it has no bound to speak of."""
        space = self._model.observation_space
        if not hasattr(space, "low"):
            return np.zeros(())
        widths = np.ravel(space.high).astype(float) - np.ravel(space.low)
        return np.where(widths < 1e6, widths, 0)

    def _could_follow(self) -> bool:
        """By a step or a reset like those recorded. The margins are wide, since training explores more."""
        if len(self._starts) < 5 or not self._is_continuous():
            return True
        last, starts = _rows(self._last), np.array(self._starts)
        jump, margin = np.abs(last - _rows(self._original)), 3 * np.ptp(starts, axis=0)
        is_step = ((jump <= 5 * self._longest_step + self._widths() / 4) | (self._longest_step == 0)).all(axis=1)
        is_start = ((last >= starts.min(axis=0) - margin) & (last <= starts.max(axis=0) + margin)).all(axis=1)
        return bool((is_step | is_start).all())

    def _was_normalised(self) -> bool:
        last, original = self._last, self._original
        if original is None:
            return False
        if not hasattr(self._model, "replay_buffer"):
            return True
        if last is None:
            return False
        space = self._model.observation_space
        if _is_outside(last, space) and not _is_outside(original, space):
            return True
        # VecNormalize gives float32, whatever the environment does.
        if joined(last).dtype != joined(original).dtype:
            return True
        return not self._could_follow()

    def doubts(self) -> Iterator[str]:
        if self._was_normalised():
            lack = "runs without it" if self._normaliser is None else "this one lacks the statistics of training"
            yield (
                f"the model seems to have been trained under VecNormalize, and {lack}; "
                "give VecNormalize.load(path, venv) as env, or VecNormalize(venv, norm_obs=False) if it had that"
            )
