import io
import os
import warnings
from collections.abc import Mapping
from typing import Any

from . import _core
from ._text import Names, listed, number, quoted
from ._trace import is_path

Box = Mapping[str, "float | tuple[float, float]"]


def _box_text(box: Box | str | None) -> str | None:
    if box is None or isinstance(box, str):
        return box
    ends = {name: side if isinstance(side, (tuple, list)) else [side] for name, side in box.items()}
    return ",".join(f"{quoted(name)}={':'.join(map(number, side))}" for name, side in ends.items())


class Network:
    """A feed-forward policy, and the states over which to prove things about it.

    `policy` is the path of a `.policy` or ONNX file, the bytes of one, or an `onnx.ModelProto`.
    The other arguments are the flags of `lpcheck certify`; `box` may be `{"x": (-1, 1), "y": 0.5}`.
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
    ) -> None:
        self._policy = policy.SerializeToString() if hasattr(policy, "SerializeToString") else policy
        if not is_path(self._policy) and not isinstance(self._policy, bytes):
            raise TypeError(f"a policy is a path or an ONNX model, not {type(policy).__name__}; see Network.from_torch")
        state, observation = (None if names is None else listed(names) for names in (state, observation))
        self._options = layer, action, state, observation, _box_text(box)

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
        options = _core.NetworkOptions(*self._options)
        if isinstance(self._policy, bytes):
            return _core.Network.from_bytes(self._policy, "network", options)
        return _core.Network.load(os.fsencode(self._policy), options)

    def __repr__(self) -> str:
        return f"<Network of {f'{len(self._policy):,} bytes' if isinstance(self._policy, bytes) else self._policy}>"
