"""The commands' Python signatures, from the options that each job declares.

Run as a script, it writes commands.pyi. The build does that before NumPy is there, so it imports nothing of lpcheck's.
"""

import inspect
import sys
from typing import Any

#: A job, or one of its options, as `_core.commands()` describes it.
Declaration = dict[str, Any]

_ANNOTATIONS = {
    "flag": "bool",
    "count": "int",
    "number": "float",
    "text": "str",
    "list": "str | Iterable[Any]",
    "mapping": "str | Mapping[str, Any]",
    "ranges": "Any",
    "path": "Path",
    "output": "Path",
    "program": "Program | Path",
    "trace": "Any",
    "policy": "Any",
    "environment": "Any",
    "program or policy": "Any",
    "any file": "Any",
}

#: The package's own `record` drives Gymnasium environments, so the command of that name is only in `commands`.
SHADOWED = {"record"}
#: These take long, and tell of each round.
LEARNING = {"repair", "distill"}
#: A trace in Python can know these itself, so `extract` does not require them.
KNOWN_TO_TRACES = {"state", "neurons"}


def keyword(option: Declaration) -> str:
    return str(option["name"] if option["positional"] else option["keyword"])


def _default(command: str, option: Declaration) -> Any:
    if command == "extract" and option["name"] in KNOWN_TO_TRACES:
        return None
    if option["required"]:
        return inspect.Parameter.empty
    if option["type"] == "flag":
        return False
    if option["default"] is None:
        return () if option["repeats"] and option["type"] == "list" else None
    return {"count": int, "number": float}.get(option["type"], str)(option["default"])


def _annotation(option: Declaration, default: Any) -> str:
    text = _ANNOTATIONS[option["type"]]
    if option["choices"] and option["type"] != "environment":
        text = f"Literal[{', '.join(map(repr, option['choices']))}]"
    elif option["repeats"] and option["type"] in ("text", "path"):
        text += " | Iterable[Any]"
    return text + (" | None" if default is None and text != "Any" else "")


def _by_position(options: list[Declaration]) -> list[str]:
    """A command's arguments, the options that it requires, and then what else it works on."""
    inputs = [option for option in options if option["name"] in ("policy", "trace", "response")]
    chosen = [o for o in options if o["positional"]] + [o for o in options if o["required"]] + inputs
    return list(dict.fromkeys(option["name"] for option in chosen))


def signature(command: Declaration) -> inspect.Signature:
    options = {option["name"]: option for option in command["options"]}
    leading = _by_position(command["options"])
    parameters = []
    for name in [*leading, *(name for name in options if name not in leading)]:
        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD if name in leading else inspect.Parameter.KEYWORD_ONLY
        default = _default(command["name"], options[name])
        # The state of an environment may be a function, and the layer of a module one of its own modules.
        takes_objects = name == "layer" or (name == "state" and "env" in options)
        annotation = "Any" if takes_objects else _annotation(options[name], default)
        parameters.append(inspect.Parameter(keyword(options[name]), kind, default=default, annotation=annotation))
    return inspect.Signature(parameters, return_annotation="Program" if command["name"] == "extract" else "Result")


def docstring(command: Declaration) -> str:
    return "\n".join([f"{command['summary']}.", "", *(f"{keyword(o)}: {o['help']}" for o in command["options"])])


def stub(commands: list[Declaration]) -> str:
    lines = [
        "from collections.abc import Iterable, Mapping",
        "from typing import Any, Literal",
        "from ._program import Program",
        "from ._result import Result",
        "from ._text import Path",
        f"__all__ = {[command['name'] for command in commands if command['name'] not in SHADOWED]}",
    ]
    for command in commands:
        declared = signature(command)
        parts: list[str] = []
        for parameter in declared.parameters.values():
            if parameter.kind == parameter.KEYWORD_ONLY and "*" not in parts:
                parts.append("*")
            default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
            parts.append(f"{parameter.name}: {parameter.annotation}{default}")
        lines += [f"def {command['name']}(", *(f"    {part}," for part in parts), f") -> {declared.return_annotation}:"]
        lines.append(f"    {docstring(command)!r}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    core_folder, target = sys.argv[1:]
    sys.path[0] = core_folder
    with open(target, "w", encoding="utf-8") as file:
        file.write(stub(__import__("_core").commands()))
