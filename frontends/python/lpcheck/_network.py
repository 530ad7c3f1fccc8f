import copy
import io
import os
import warnings
from collections.abc import Mapping
from typing import Any

from . import _core
from ._program import Program
from ._text import Names, assignments, listed, ranges
from ._trace import is_path

Box = Mapping[str, "float | tuple[float, float]"]


class Network:
    """A feed-forward policy, and the states over which to prove things about it.

    `policy` is the path of a `.policy` or ONNX file, the bytes of one, an `onnx.ModelProto`, or distilled rules.
    The other arguments are the flags of `lpcheck certify`; `box` may be `{"x": (-1, 1), "y": 0.5}`, `memory` may map
    inputs to outputs, and `action_scale` may be a limit, `(low, high)` or a Gymnasium `Box`.
    """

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
        policy = str(policy).encode() if isinstance(policy, Program) else policy
        self._policy = policy.SerializeToString() if hasattr(policy, "SerializeToString") else policy
        if not is_path(self._policy) and not isinstance(self._policy, bytes):
            raise TypeError(f"a policy is a path or an ONNX model, not {type(policy).__name__}; see Network.from_torch")
        observation = observation if observation is None or isinstance(observation, str) else ",".join(observation)
        state, observation = (None if names is None else listed(names) for names in (state, observation))
        self._options = layer, action, state, observation, None if box is None else assignments(box)
        order = None if inputs is None else listed(inputs)
        pairs = None if memory is None else assignments(memory) or "none"
        self._roles = order, pairs, None if action_scale is None else ranges(action_scale), no_batch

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

    def _with_metadata(self, key: str, value: str) -> "Network":
        """A copy whose model has that entry, as every model that is written from it then has."""
        import onnx
        from google.protobuf.message import DecodeError  # type: ignore[import]

        marked = copy.copy(self)
        try:
            model = onnx.load(io.BytesIO(self._policy) if isinstance(self._policy, bytes) else os.fspath(self._policy))
        except DecodeError:
            raise _core.Error(value) from None
        model.metadata_props.add(key=key, value=value)
        marked._policy = model.SerializeToString()
        return marked

    def _native(self) -> _core.Network:
        options = _core.NetworkOptions()
        options.layer, options.action, options.state, options.observation, options.box = self._options
        options.inputs, options.memory, options.action_scale, options.no_batch = self._roles
        if isinstance(self._policy, bytes):
            return _core.Network.from_bytes(self._policy, "network", options)
        return _core.Network.load(os.fsencode(self._policy), options)

    def _actor(self) -> _core.Actor:
        return _core.Actor(self._native())

    def __repr__(self) -> str:
        return f"<Network of {f'{len(self._policy):,} bytes' if isinstance(self._policy, bytes) else self._policy}>"
