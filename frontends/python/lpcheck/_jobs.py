"""Ways of running the commands that only Python has."""

import json
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from . import _core, commands
from ._core import Error
from ._program import Program
from ._result import Result
from ._text import Path


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Caps lpcheck's threads in the whole process. Results do not depend on it."""
    if count < 0 or count != int(count):
        raise Error(f"threads: expected a whole number, 0 or more, found {count}")
    limit = _core.ThreadLimit(int(count))
    try:
        yield
    finally:
        del limit


def assert_passes(program: Program | Path, trace: Any = None, **options: Any) -> Result:
    """`check` for a test. Unless it passes, the AssertionError shows the gates and the commonest conflicts."""
    __tracebackhide__ = True  # noqa: F841 (pytest then shows the caller's line)
    result: Result = vars(commands)["check"](program, trace, **options)
    if not result.passed:
        raise AssertionError(result.text)
    return result


def assert_verified(spec: Program | Path, policy: Any = None, trace: Any = None, **options: Any) -> Result:
    """`verify` for a test. Unless every requirement passes, the AssertionError shows where each fails."""
    __tracebackhide__ = True  # noqa: F841 (pytest then shows the caller's line)
    policy = options.pop("network", policy)
    result: Result = vars(commands)["verify"](spec, policy, trace, **options)
    if not result.passed:
        raise AssertionError(result.text)
    return result


def assert_accepted(policy: Any = None, trace: Any = None, **options: Any) -> Result:
    """`run` for a test. Unless the policy is as good as the one that `accept` stored, the AssertionError says why.

    That one is in the folder `accepted`, unless `accepted=` or a project's `config=` names another. The report is kept
    only if `output=` or the project says where.
    """
    __tracebackhide__ = True  # noqa: F841 (pytest then shows the caller's line)
    policy = options.pop("network", policy)
    with tempfile.TemporaryDirectory() as scratch:
        defaults = {} if options.get("config") else {"accepted": "accepted", "output": os.path.join(scratch, "results")}
        stated = {name: value for name, value in options.items() if value is not None or name not in defaults}
        result: Result = vars(commands)["run"](policy, trace, **defaults | stated)
    text = "".join(line for line in result.text.splitlines(keepends=True) if scratch not in line)
    if not result.passed:
        raise AssertionError(text)
    # Gates alone can pass a run.
    if not result.data.get("accepted"):
        raise AssertionError(f"no policy has been accepted; lpcheck.accept stores one\n\n{text}")
    return result


def explain_trace(
    program: Program | Path, trace: Any, *, resolve: bool = False, timeout: float | None = None, **options: Any
) -> list[dict[str, Any]]:
    """Explains each step, as the lines of `lpcheck explain --trace --format jsonl` do."""
    result = vars(commands)["explain"](program, trace=trace, resolve=resolve, timeout=timeout, **options)
    return [json.loads(line) for line in result.formats["jsonl"].split("\n")[:-1]]
