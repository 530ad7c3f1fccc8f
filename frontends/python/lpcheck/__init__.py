"""Extracts the logic inside a neural control policy, and checks it with Z3.

program = lpcheck.extract(lpcheck.record(model, env))
lpcheck.assert_passes(program, lpcheck.record(model, env, seed=1), max_conflict_rate=0.2)
"""

from . import _core
from ._core import Error, InternalError
from ._jobs import assert_passes, certify, check, explain, explain_trace, extract, metrics, query, report, threads
from ._network import Network
from ._program import Program, load, parse, save
from ._recording import record
from ._result import Result
from ._shards import Shards
from ._trace import Trace
from ._trees import from_sklearn

__version__ = _core.version()

__all__ = [
    "Error",
    "InternalError",
    "Network",
    "Program",
    "Result",
    "Shards",
    "Trace",
    "assert_passes",
    "certify",
    "check",
    "explain",
    "explain_trace",
    "extract",
    "from_sklearn",
    "load",
    "metrics",
    "parse",
    "query",
    "record",
    "report",
    "save",
    "threads",
]

# Pickles then name the package, and keep opening if its private modules are rearranged.
for _class in (Network, Program, Result, Trace):
    _class.__module__ = __name__
