"""Python values as the text that the library reads, and text as HTML."""

import html
import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, Union

from ._core import Error

Path = Union[str, "os.PathLike[str]"]
Names = Union[str, Iterable[str]]


def quoted(name: object) -> str:
    return json.dumps(str(name), ensure_ascii=False)


def number(value: Any) -> str:
    """The shortest decimal of the value's own type, so that a float32 reads as it would in a trace."""
    if not math.isfinite(value):
        raise Error(f"expected a finite number, found {value}")
    return str(value) if hasattr(value, "dtype") and value.dtype.kind == "f" else repr(float(value))


def listed(names: Names) -> str:
    return (
        names if isinstance(names, str) else ",".join(f'"{name}"' if "," in str(name) else str(name) for name in names)
    )


def assignments(values: Mapping[str, float] | str | None) -> str | None:
    if values is None or isinstance(values, str):
        return values
    return ",".join(f"{quoted(name)}={number(value)}" for name, value in values.items())


def preformatted(text: str) -> str:
    return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(text)}</pre>'
