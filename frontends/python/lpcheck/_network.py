import io
import os
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._text import Names, listed, number, quoted
from ._trace import is_path

Box = Mapping[str, "float | tuple[float, float]"]


def _box_text(box: Box | str | None) -> str | None:
    if box is None or isinstance(box, str):
        return box
    ends = {name: side if isinstance(side, (tuple, list)) else [side] for name, side in box.items()}
    return ",".join(f"{quoted(name)}={':'.join(map(number, side))}" for name, side in ends.items())


def _memory_text(memory: Mapping[str, str] | str | None) -> str | None:
    if memory is None or isinstance(memory, str):
        return memory
    return ",".join(f"{source}={target}" for source, target in memory.items()) or "none"


def _scale_text(scale: Any) -> str | None:
    if scale is None or isinstance(scale, str):
        return scale
    if hasattr(scale, "low"):
        scale = scale.low, scale.high
    low, high = (-scale, scale) if np.ndim(scale) == 0 else scale
    return ",".join(f"{number(a)}:{number(b)}" for a, b in np.broadcast(np.ravel(low), np.ravel(high)))


class Network:
    """A feed-forward policy, and the states over which to prove things about it.

    `policy` is the path of a `.policy` or ONNX file, the bytes of one, or an `onnx.ModelProto`.
    The other arguments are the flags of `lpcheck certify`; `box` may be `{"x": (-1, 1), "y": 0.5}`, `memory` may map
    inputs to outputs, and `action_scale` may be a limit, `(low, high)` or a Gymnasium `Box`.
    """

    #: For a network that was pickled before these options were there.
    _roles: tuple[str | None, str | None, str | None, bool] = None, None, None, False

    def __init__(
        self,
        policy: Any,
        *,
        layer: str | None = None,
        action: str | None = None,
        state: Names | None = None,
        observation: Names | None = None,
        box: Box | str | None = None,
        inputs: Names | None = None,
        memory: Mapping[str, str] | str | None = None,
        action_scale: Any = None,
        no_batch: bool = False,
    ) -> None:
        self._policy = policy.SerializeToString() if hasattr(policy, "SerializeToString") else policy
        if not is_path(self._policy) and not isinstance(self._policy, bytes):
            raise TypeError(f"a policy is a path or an ONNX model, not {type(policy).__name__}; see Network.from_torch")
        state, observation = (None if names is None else listed(names) for names in (state, observation))
        self._options = layer, action, state, observation, _box_text(box)
        order = None if inputs is None else listed(inputs)
        self._roles = order, _memory_text(memory), _scale_text(action_scale), no_batch

    @classmethod
    def from_torch(cls, module: Any, inputs: int, **options: Any) -> "Network":
        """Exports a module that takes a batch of `inputs` numbers, in memory. That needs the onnx package."""
        import torch

        model = io.BytesIO()
        weight = next(module.parameters())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", DeprecationWarning)
            # Tracing keeps one side of a branch on the input, and a proof about that would be about another network.
            warnings.simplefilter("error", torch.jit.TracerWarning)
            torch.onnx.export(module, (weight.new_zeros(1, inputs),), model, dynamo=False)
        return cls(model.getvalue(), **options)

    def _native(self) -> _core.Network:
        options = _core.NetworkOptions(*self._options, *self._roles)
        if isinstance(self._policy, bytes):
            return _core.Network.from_bytes(self._policy, "network", options)
        return _core.Network.load(os.fsencode(self._policy), options)

    def _actor(self) -> _core.Actor:
        return _core.Actor(self._native())

    def __repr__(self) -> str:
        return f"<Network of {f'{len(self._policy):,} bytes' if isinstance(self._policy, bytes) else self._policy}>"
