"""Finds a layer of a PyTorch module, and hears what it gives."""

import difflib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

import numpy as np

from . import _torchscript
from ._core import Error
from ._torchscript import is_scripted, kind_of
from ._trace import Array


@contextmanager
def evaluating(root: Any) -> Iterator[None]:
    """Turns off dropout and gradients, and leaves each layer's mode as it was."""
    import torch

    modes = [(module, module.training) for module in root.modules()]
    try:
        with torch.no_grad():
            root.eval()
            yield
    finally:
        for module, training in modes:
            module.training = training


class Listener:
    """Keeps what one layer gives during a step. `layer` is a name, a module, or None if there is no default."""

    def __init__(self, root: Any, layer: Any, call: int | None) -> None:
        modules = {name: module for name, module in root.named_modules(remove_duplicate=False) if name}
        self._root, self._call = root, call
        self._layer = modules.get(layer) if isinstance(layer, str) else layer
        if self._layer is None and not modules and is_scripted(root):
            raise Error("this TorchScript module has no layers; save it without torch.jit.freeze, which removes them")
        if self._layer is None:
            nearest = difflib.get_close_matches(layer or "", modules, 1)
            problem = "name the layer to record" if layer is None else f"there is no layer {layer!r}"
            hint = f"; did you mean {nearest[0]!r}?" if nearest else ""
            raise Error(f"{problem}{hint} (there are {', '.join(modules)})")
        names = [name for name, module in modules.items() if module is self._layer]
        self.name: str = layer if isinstance(layer, str) else names[-1] if names else ""
        self._outputs: list[Array] = []

    def attached(self) -> AbstractContextManager[Any]:
        if is_scripted(self._layer):
            route = tuple(self.name.split(".")) if self.name else ()
            return _torchscript.listening(self._root if route else self._layer, route, self._hear)
        hook = self._layer.register_forward_hook(lambda _layer, _inputs, output: self._hear(output))
        return cast(AbstractContextManager[Any], hook)

    def _hear(self, output: Any) -> None:
        import torch

        values = output[0] if isinstance(output, tuple) else output
        if isinstance(self._layer, torch.nn.RNNBase):
            values = values[:, -1] if self._layer.batch_first and values.dim() == 3 else values[-1]
        elif is_scripted(self._layer) and kind_of(self._layer) in ("RNN", "GRU", "LSTM"):
            # Tracing forgets batch_first, but in a batch of one the last row is the last step either way.
            values = values.reshape(-1, values.shape[-1])[-1]
        # A copy, since an activation that works in place may overwrite it.
        precision = torch.promote_types(values.dtype, torch.float32)
        self._outputs.append(values.detach().to("cpu", precision).numpy().flatten())

    def forget(self) -> None:
        self._outputs = []

    def take(self) -> Array:
        outputs, self._outputs = self._outputs, []
        if not outputs:
            raise Error("the layer is not run when the policy acts; it may be the critic's")
        if self._call is None and any(not np.array_equal(outputs[0], other) for other in outputs[1:]):
            raise Error(
                f"the layer runs {len(outputs)} times in a step; choose one with call=0, or call=-1 for the last"
            )
        return outputs[self._call or 0]
