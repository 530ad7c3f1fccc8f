"""Every command as a function, whose keyword arguments are its flags. commands.pyi has their signatures."""

import difflib
import numbers
import os
import sys
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from . import _arguments, _core, _declarations
from ._core import Error
from ._declarations import Declaration, keyword
from ._network import Network
from ._program import Program
from ._result import Result, Status
from ._text import assignments, listed, ranges
from ._trace import as_trace, is_path

_STATUS_OF_EXIT_CODE: dict[int, Status] = {0: "pass", 1: "fail", 3: "undecided"}


def _show_progress(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _path(name: str, value: Any) -> bytes:
    if not is_path(value) and not isinstance(value, bytes):
        raise TypeError(f"{name}: expected a path, found {type(value).__name__}")
    return os.fsencode(value)


def _number(name: str, value: Any) -> str:
    if isinstance(value, (str, bytes)) or not hasattr(value, "__float__"):
        raise Error(f"{name}: expected a number, found {value!r}")
    return str(int(value)) if isinstance(value, numbers.Integral) else repr(float(value))


def _program(value: Any) -> Any:
    if not isinstance(value, Program) and not is_path(value):
        raise TypeError(f"expected a Program or its path, found {type(value).__name__}")
    return value._native if isinstance(value, Program) else os.fsencode(value)


def _policy(value: Any) -> Any:
    if is_path(value):
        return os.fsencode(value)
    return (value if isinstance(value, Network) else Network(value))._native()


def _native_values(option: Declaration, value: Any) -> list[Any]:
    """What the library takes for one keyword: text as on the command line, or one of its own objects."""
    kind = option["type"]
    if kind in ("count", "number"):
        return [_number(keyword(option), value)]
    if kind in ("path", "output"):
        paths = value if option["repeats"] and isinstance(value, (list, tuple)) else [value]
        return [_path(keyword(option), path) for path in paths]
    if kind == "any file":
        kind = "program or policy" if isinstance(value, (Program, Network)) else "trace"
    if kind == "text" and option["repeats"] and isinstance(value, Iterable) and not isinstance(value, str):
        return [listed(item) for item in value]
    convert: Mapping[str, Callable[[Any], Any]] = {
        "flag": lambda given: "true" if given else "false",
        "text": str,
        "list": ",".join if option["name"] == "observation" and not isinstance(value, str) else listed,
        "mapping": assignments,
        "ranges": ranges,
        "program": _program,
        "trace": lambda given: as_trace(given)._native(),
        "policy": _policy,
        "environment": lambda given: given if isinstance(given, _core.Environment) else _program(given),
        "program or policy": lambda given: _program(given) if isinstance(given, Program) else _policy(given),
    }
    return [convert[kind](value)]


def _name_columns(given: dict[str, Any]) -> None:
    """A recording knows its own states and responses."""
    steps = given["trace"] = as_trace(given["trace"])
    given.setdefault("state", steps.state)
    given.setdefault("neurons", steps.neurons)
    if given["state"] is None:
        raise Error("name the state's columns, as in state=['theta', 'theta_dot']")


def _function(command: Declaration) -> Callable[..., Any]:
    name, signature = command["name"], _declarations.signature(command)
    options = {keyword(option): option for option in command["options"]}

    def native(given: dict[str, Any]) -> list[tuple[str, Any]]:
        return [(key, value) for key in given for value in _native_values(options[key], given[key])]

    def run(*arguments: Any, **keywords: Any) -> Any:
        if "policy" in keywords and "network" in options:
            keywords["network"] = keywords.pop("policy")
        for unknown in keywords.keys() - options:
            nearest = "".join(f"; did you mean {close!r}?" for close in difflib.get_close_matches(unknown, options, 1))
            # Among gates, it is most likely one of them misspelt, which is bad input.
            kind = Error if any(option["is_gate"] for option in options.values()) else TypeError
            raise kind(f"{name} has no option {unknown!r}{nearest}")
        given = signature.bind(*arguments, **keywords).arguments
        for unset in [key for key, value in given.items() if value is None]:
            # A limit that came out as None must not turn its gate off in silence.
            if options[unset]["is_gate"]:
                raise Error(f"{unset}: expected a number, found None")
            del given[unset]
        if name == "extract" and "trace" in given:
            _name_columns(given)

        with _arguments.prepared(name, options, given):
            found = _core.run_command(name, native(given), _show_progress if name in _declarations.LEARNING else None)
        for warning in found.warnings:
            warnings.warn(warning, stacklevel=2)
        status = _STATUS_OF_EXIT_CODE[found.exit_code]
        if name == "extract" and found.program is not None:
            return Program(found.program, Result(status, found.formats))
        return Result(status, found.formats, None if found.program is None else Program(found.program))

    run.__name__ = run.__qualname__ = name
    run.__doc__ = _declarations.docstring(command)
    setattr(run, "__signature__", signature)
    return run


_FUNCTIONS = {command["name"]: _function(command) for command in _core.commands()}
globals().update(_FUNCTIONS)
__all__ = [name for name in _FUNCTIONS if name not in _declarations.SHADOWED]
