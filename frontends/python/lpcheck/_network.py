import gzip
import os
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

from . import _core, _export
from ._environment import Unwrapped, is_native, single_environment
from ._program import Program
from ._text import Names, Path, assignments, listed, ranges, write_whole
from ._trace import is_path

Box = Mapping[str, "float | tuple[float, float]"]

#: How each option is written on the command line.
_TEXT_OF: dict[str, Any] = {
    "layer": str,
    "action": str,
    "state": listed,
    "observation": lambda terms: terms if isinstance(terms, str) else ",".join(terms),
    "box": assignments,
    "inputs": listed,
    "memory": lambda pairs: assignments(pairs) or "none",
    "action_scale": ranges,
    "no_batch": bool,
}
#: The options that say which tensor plays which part.
ROLES = ("layer", "action", "inputs", "memory", "action_scale", "no_batch")


def is_policy(value: Any) -> bool:
    """Whether it is one in memory."""
    return isinstance(value, (Network, bytes)) or hasattr(value, "SerializeToString") or _export.is_model(value)


class Network:
    """A policy, and the states over which to prove things about it.

    `policy` is a Stable-Baselines3 model, a PyTorch or TorchScript module, an `onnx.ModelProto`, distilled rules, or
    the path or the bytes of a `.policy`, ONNX or TorchScript file. A model or a module is exported as it is now, which
    needs the onnx package; `env` gives its spaces and its VecNormalize, and `layer` may be one of its modules.
    The other arguments are the flags of `lpcheck certify`; `box` may be `{"x": (-1, 1), "y": 0.5}`, `memory` may map
    inputs to outputs, and `action_scale` may be a limit, `(low, high)` or a Gymnasium `Box`.
    """

    def __init__(
        self,
        policy: Any,
        *,
        env: Any = None,
        layer: Any = None,
        action: str | None = None,
        state: Names | None = None,
        observation: Names | None = None,
        box: Box | str | None = None,
        inputs: Names | None = None,
        memory: Mapping[str, str] | str | None = None,
        action_scale: Any = None,
        no_batch: bool = False,
    ) -> None:
        self._name = "network"
        self._options: dict[str, Any] = {}
        policy = _export.load_torchscript(policy) if _export.is_archive(policy) else policy
        if isinstance(policy, Network):
            policy, self._name, self._options = policy._policy, policy._name, dict(policy._options)
        elif _export.is_model(policy):
            self._name = type(policy).__name__
            policy, layer, own_memory = _export.export(policy, _known_of(env), layer, action is not None)
            memory = own_memory if memory is None else memory
        policy = str(policy).encode() if isinstance(policy, Program) else policy
        self._policy: Any = policy.SerializeToString() if hasattr(policy, "SerializeToString") else policy
        if not is_path(self._policy) and not isinstance(self._policy, bytes):
            raise TypeError(
                "a policy is a Stable-Baselines3 model, a torch.nn.Module, an ONNX model or a path, "
                f"not {type(policy).__name__}"
            )
        given = (layer, action, state, observation, box, inputs, memory, action_scale, no_batch or None)
        self._options |= {name: _TEXT_OF[name](value) for name, value in zip(_TEXT_OF, given) if value is not None}

    @classmethod
    def from_torch(cls, module: Any, inputs: int | tuple[int, ...] | None = None, **options: Any) -> "Network":
        """`Network(module)` for a module whose first layer does not show the shape of an observation."""
        if inputs is not None and "env" not in options and not hasattr(module, "observation_space"):
            options["env"] = Unwrapped(SimpleNamespace(observation_space=_export.plain_space(inputs)))
        return cls(module, **options)

    def save(self, path: Path) -> None:
        """Writes the model for the command line, whole or not at all. Its options are not part of it."""
        write_whole(path, self._bytes())

    def _bytes(self) -> bytes:
        if isinstance(self._policy, bytes):
            return self._policy
        with open(self._policy, "rb") as file:
            stored = file.read()
        return gzip.decompress(stored) if stored.startswith(b"\x1f\x8b") else stored

    def _normalises(self) -> bool:
        """Whether it was exported with its VecNormalize, or was made from such an export."""
        return _export.NORMALISES.encode() in self._bytes()

    def _native(self) -> _core.Network:
        options = _core.NetworkOptions()
        for name, value in self._options.items():
            setattr(options, name, value)
        if isinstance(self._policy, bytes):
            return _core.Network.from_bytes(self._policy, self._name, options)
        return _core.Network.load(os.fsencode(self._policy), options)

    def _actor(self) -> _core.Actor:
        return _core.Actor(self._native())

    def __repr__(self) -> str:
        return f"<Network of {f'{len(self._policy):,} bytes' if isinstance(self._policy, bytes) else self._policy}>"


def _known_of(env: Any) -> Unwrapped:
    """Of the environments that the library opens, an export needs to know only that CartPole takes choices."""
    if not is_native(env):
        return single_environment(env)
    return Unwrapped(SimpleNamespace(action_space=SimpleNamespace(shape=(), n=2)) if env == "cartpole" else None)
