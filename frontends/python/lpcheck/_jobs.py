"""The commands as functions. Keyword arguments are their flags."""

import json
import os
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal

from . import _core
from ._core import Error
from ._network import Network
from ._program import Program, load
from ._result import Result, Status
from ._text import Names, Path, assignments, listed
from ._trace import Trace, as_trace, is_path

Engine = Literal["auto", "z3"]
_STATUS_OF_EXIT_CODE: dict[int, Status] = {0: "pass", 1: "fail", 3: "undecided"}


def _result(native: _core.Result) -> Result:
    for warning in native.warnings:
        warnings.warn(warning, stacklevel=3)
    program = None if native.program is None else Program(native.program)
    return Result(_STATUS_OF_EXIT_CODE[native.exit_code], native.formats, program)


def _program(program: Program | Path) -> _core.Program:
    if not isinstance(program, Program) and not is_path(program):
        raise TypeError(f"expected a Program or its path, found {type(program).__name__}")
    return (program if isinstance(program, Program) else load(program))._native


def _trace(trace: Any) -> _core.Trace | None:
    return None if trace is None else as_trace(trace)._native()


def _network(network: Network | Path) -> _core.Network:
    return (network if isinstance(network, Network) else Network(network))._native()


def _count(name: str, value: Any) -> Any:
    if value is not None and (value < 0 or value != int(value)):
        raise Error(f"{name}: expected a whole number, 0 or more, found {value}")
    return value if value is None else int(value)


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Caps lpcheck's threads in the whole process. Results do not depend on it."""
    limit = _core.ThreadLimit(_count("threads", count))
    try:
        yield
    finally:
        del limit


def extract(
    trace: Any,
    state: Names | None = None,
    neurons: Names | None = None,
    *,
    max_depth: int | None = None,
    min_leaf: float | None = None,
    ccp_alpha: float | None = None,
    relative_alpha: bool = False,
    ranges: bool = False,
    episodes: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
) -> Program:
    """Fits each neuron's rules. `state` and `neurons` are names or globs; a recording knows its own.

    With `episodes`, it fits on a seeded sample of that many.
    """
    steps: Trace = as_trace(trace)
    state = steps.state if state is None else state
    if state is None:
        raise Error("name the state's columns, as in state=['theta', 'theta_dot']")
    states, responses = listed(state), listed(steps.neurons if neurons is None else neurons)
    depth, episodes, seed = _count("max_depth", max_depth), _count("episodes", episodes), _count("seed", seed)
    options = _core.ExtractOptions(
        states, responses, depth, min_leaf, ccp_alpha, relative_alpha, ranges, episodes, seed, timeout
    )
    found = _core.extract(steps._native(), options)
    for warning in found.warnings:
        warnings.warn(warning, stacklevel=2)
    assert found.program is not None
    return Program(found.program, Result("pass", found.formats))


def _check_options(
    trace: Any,
    allow: Names = (),
    baseline: Path | None = None,
    config: Path | None = None,
    top: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    engine: Engine = "auto",
    **gates: float,
) -> _core.CheckOptions:
    limits = {name.replace("_", "-"): limit for name, limit in gates.items()}
    if missing := [name for name, limit in gates.items() if not hasattr(limit, "__float__")]:
        raise Error(f"{missing[0]}: expected the name of a gate and a number, found {gates[missing[0]]!r}")
    old, gate_file = (None if path is None else os.fsencode(path) for path in (baseline, config))
    counts = _count("top", top), _count("seed", seed)
    return _core.CheckOptions(_trace(trace), limits, [listed(allow)], old, gate_file, *counts, timeout, engine)


def check(
    program: Program | Path,
    trace: Any = None,
    *,
    allow: Names = (),
    baseline: Path | None = None,
    config: Path | None = None,
    top: int | None = None,
    seed: int = 0,
    timeout: float | None = None,
    engine: Engine = "auto",
    **gates: float,
) -> Result:
    """Verifies the rules, and gates them on a trace.

    The gates are max_conflict_rate, max_pair_conflict_rate, min_path_accuracy, min_r2, min_informative, min_return,
    max_dropped_share and, with a baseline, max_increase.
    """
    options = _check_options(trace, allow, baseline, config, top, seed, timeout, engine, **gates)
    return _result(_core.check(_program(program), options))


def assert_passes(program: Program | Path, trace: Any = None, **options: Any) -> Result:
    """`check` for a test. Unless it passes, the AssertionError shows the gates and the commonest conflicts."""
    __tracebackhide__ = True  # noqa: F841 (pytest then shows the caller's line)
    result = check(program, trace, **options)
    if not result.passed:
        raise AssertionError(f"{result.text.rstrip().splitlines()[-1]}\n\n{result.text}")
    return result


def report(program: Program | Path, trace: Any, *, network: Network | Path | None = None, **options: Any) -> Result:
    """`check`, with its options, as a page with pictures. A notebook shows it, and `save("report.html")` writes it."""
    native = None if network is None else _network(network)
    return _result(_core.report(_program(program), _check_options(trace, **options), native))


def metrics(
    program: Program | Path, trace: Any, *, seed: int = 0, timeout: float | None = None, engine: Engine = "auto"
) -> Result:
    """Measures how well the program describes a trace."""
    options = _core.MetricsOptions(_count("seed", seed), timeout, engine)
    return _result(_core.metrics(_program(program), as_trace(trace)._native(), options))


def query(
    program: Program | Path,
    formula: str,
    *,
    implies: str | None = None,
    trace: Any = None,
    network: Network | Path | None = None,
    witnesses: int = 1,
    timeout: float | None = None,
) -> Result:
    """Asks which states satisfy a formula. The result is true if some do or, with `implies`, if that is proved."""
    native = None if network is None else _network(network)
    options = _core.QueryOptions(implies, _trace(trace), native, _count("witnesses", witnesses), timeout)
    return _result(_core.query(_program(program), formula, options))


def explain(
    program: Program | Path,
    response: Mapping[str, float] | str | None = None,
    *,
    at: Mapping[str, float] | str | None = None,
    resolve: bool = False,
    timeout: float | None = None,
) -> Result:
    """Says what responses imply about the state, or which rules hold `at` a state."""
    options = _core.ExplainOptions(assignments(response), assignments(at), None, resolve, timeout)
    return _result(_core.explain(_program(program), options))


def explain_trace(
    program: Program | Path, trace: Any, *, resolve: bool = False, timeout: float | None = None
) -> list[dict[str, Any]]:
    """Explains each step, as the lines of `lpcheck explain --trace --format jsonl` do."""
    options = _core.ExplainOptions(None, None, as_trace(trace)._native(), resolve, timeout)
    return [json.loads(line) for line in _core.explain(_program(program), options).formats["jsonl"].split("\n")[:-1]]


def certify(
    program: Program | Path,
    network: Network | Path,
    trace: Any = None,
    *,
    gap: float | None = None,
    timeout: float | None = None,
    max_conflict_volume: float | None = None,
    allow: Names = (),
    top: int | None = None,
) -> Result:
    """Proves how much of a box of states makes the network's rules conflict. It must first reproduce the trace."""
    options = _core.CertifyOptions(
        _trace(trace), gap, timeout, max_conflict_volume, [listed(allow)], _count("top", top)
    )
    return _result(_core.certify(_program(program), _network(network), options))
