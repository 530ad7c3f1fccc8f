"""The way back from ONNX to the PyTorch module or the Stable-Baselines3 model that it was exported from."""

import os
from typing import Any

from ._baselines import module_of
from ._core import Error
from ._text import Path


def load_weights(model: Any, path: Path) -> None:
    """Gives a PyTorch module or a Stable-Baselines3 model the weights of an ONNX file that `repair` wrote for it.

    Weights are matched by name. Unless every one has its place, nothing is changed.
    """
    import onnx
    import torch

    module = module_of(model)
    own = module.state_dict()
    loaded = {}
    for tensor in onnx.load(os.fspath(path)).graph.initializer:
        values = onnx.numpy_helper.to_array(tensor)
        if values.dtype.kind != "f":
            continue
        name = max((key for key in own if f".{tensor.name}".endswith(f".{key}")), key=len, default=None)
        if name is None or name in loaded or tuple(own[name].shape) != values.shape:
            raise Error(
                f"{os.fspath(path)}: the model has no place for {tensor.name!r} of shape {values.shape}; "
                "give repair the model itself, so that its weights keep their names"
            )
        loaded[name] = torch.from_numpy(values.copy())
    if not loaded:
        raise Error(f"{os.fspath(path)}: the file has no named weights")
    module.load_state_dict(loaded, strict=False)
