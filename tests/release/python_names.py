"""The public names of the Python package, and the keywords that each takes."""

import inspect
from collections.abc import Iterator
from typing import Any

Names = dict[str, list[str]]


def keywords(function: Any) -> list[str]:
    """What `**options` takes cannot be seen here, and nor can what goes by position. The frozen client passes those."""
    if not callable(function) or (inspect.isclass(function) and issubclass(function, BaseException)):
        return []
    parameters = inspect.signature(function).parameters.values()
    return sorted({p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)} - {"self"})


def public(package: Any) -> Iterator[tuple[str, Any]]:
    for name in package.__all__:
        value = getattr(package, name)
        yield name, value
        if inspect.isclass(value) and not issubclass(value, BaseException):
            yield from ((f"{name}.{member}", getattr(value, member)) for member in dir(value) if member[0] != "_")


def observe(package: Any) -> Names:
    return {name: keywords(value) for name, value in public(package)}


def losses(released: Names, observed: Names) -> list[str]:
    lost = [f"{name} is gone" for name in released if name not in observed]
    for name in released.keys() & observed:
        lost += [f"{name} no longer takes {keyword}" for keyword in released[name] if keyword not in observed[name]]
    return lost
