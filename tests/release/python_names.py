"""The public names of the Python package, and the ways in which each can be called."""

import inspect

#: Methods that stand for syntax, such as `result["trace"]`, or that a notebook calls.
PROTOCOLS = {"__getitem__", "__contains__", "__bool__", "_repr_html_"}
#: Users get these from functions; their constructors take private values.
NOT_CONSTRUCTED = {"Program"}


def parameters(function):
    """Those with names. What `**options` takes cannot be seen here, so the frozen client passes each."""
    found = {}
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD) or parameter.name == "self":
            continue
        found[parameter.name] = {
            "position": None if parameter.kind == parameter.KEYWORD_ONLY else position,
            "keyword": parameter.kind != parameter.POSITIONAL_ONLY,
            "default": None if parameter.default is parameter.empty else repr(parameter.default),
        }
    return found


def members(name, kind):
    for member in dir(kind):
        if not member.startswith("_") or member in PROTOCOLS:
            value = getattr(kind, member)
            is_method = callable(value) and not member.startswith("_")
            yield f"{name}.{member}", {"parameters": parameters(value)} if is_method else {}


def observe(package):
    names = {}
    for name in package.__all__:
        value = getattr(package, name)
        if not inspect.isclass(value):
            names[name] = {"parameters": parameters(value)} if callable(value) else {}
            continue
        bases = value.__mro__[1:-1]
        public = [base for base in bases if base.__module__ == "builtins" or base.__name__ in package.__all__]
        names[name] = {"bases": [base.__name__ for base in public]}
        if not issubclass(value, BaseException):
            names[name] |= {} if name in NOT_CONSTRUCTED else {"parameters": parameters(value)}
            names |= members(name, value)
    return names


def parameter_losses(released, observed):
    for name, old in released.items():
        if name not in observed:
            yield f"{name} is gone"
            continue
        new = observed[name]
        if old["position"] is not None and new["position"] != old["position"]:
            yield f"{name} is no longer at position {old['position']}"
        if old["keyword"] and not new["keyword"]:
            yield f"{name} is no longer a keyword"
        if old["default"] is not None and new["default"] != old["default"]:
            yield f"{name} no longer defaults to {old['default']}"
    yield from (f"{name} is newly required" for name in observed.keys() - released if observed[name]["default"] is None)


def losses(released, observed):
    lost = []
    for name, old in released.items():
        if name not in observed:
            lost.append(f"{name} is gone")
            continue
        new = observed[name]
        lost += [f"{name} is no longer a {base}" for base in old.get("bases", []) if base not in new.get("bases", [])]
        if "parameters" in old and "parameters" not in new:
            lost.append(f"{name} can no longer be called")
        elif "parameters" in old:
            lost += [f"{name}: {loss}" for loss in parameter_losses(old["parameters"], new["parameters"])]
    return lost
