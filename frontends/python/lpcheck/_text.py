"""Python values as the text that the library reads, and text as HTML."""

import html
import json
import math
import os
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, Union

import numpy as np

from ._core import Error

Path = Union[str, "os.PathLike[str]"]
Names = Union[str, Iterable[str]]


def write_whole(path: Path, content: bytes) -> None:
    """A failure leaves any earlier file as it was."""
    with tempfile.TemporaryDirectory(dir=os.path.dirname(os.path.abspath(path))) as folder:
        with open(os.path.join(folder, "partial"), "wb") as file:
            file.write(content)
        os.replace(file.name, path)


def quoted(name: object) -> str:
    return json.dumps(str(name), ensure_ascii=False)


def number(value: Any) -> str:
    """The shortest decimal of the value's own type, so that a float32 reads as it would in a trace."""
    if not math.isfinite(value):
        raise Error(f"expected a finite number, found {value}")
    return str(value) if hasattr(value, "dtype") and value.dtype.kind == "f" else repr(float(value))


def listed(names: Names) -> str:
    if isinstance(names, str):
        return names
    return ",".join('"' + name.replace('"', '""') + '"' if {",", '"'} & set(name) else name for name in map(str, names))


def assignments(values: Mapping[str, Any] | str) -> str:
    """Each value is a number, a range as `(low, high)`, or the name of a tensor."""
    if isinstance(values, str):
        return values
    parts = []
    for name, value in values.items():
        ends = value if isinstance(value, (tuple, list)) else [value]
        parts.append(f"{name}={value}" if isinstance(value, str) else f"{quoted(name)}={':'.join(map(number, ends))}")
    return ",".join(parts)


def ranges(scale: Any) -> str:
    """From a limit, `(low, high)` with numbers or arrays, or a Gymnasium Box."""
    if isinstance(scale, str):
        return scale
    if hasattr(scale, "low"):
        scale = scale.low, scale.high
    low, high = (-scale, scale) if np.ndim(scale) == 0 else scale
    return ",".join(f"{number(a)}:{number(b)}" for a, b in np.broadcast(np.ravel(low), np.ravel(high)))


def preformatted(text: str) -> str:
    return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(text)}</pre>'
