"""Extracts the logic inside a neural control policy, and checks it with Z3.

program = lpcheck.extract(lpcheck.record(model, env))
lpcheck.assert_passes(program, lpcheck.record(model, env, seed=1), max_conflict_rate=0.2)
"""

# In a conda environment, NumPy loads that environment's C++ library. The system's may be too old for its PyTorch.
import numpy  # noqa: F401

from . import _core, commands
from ._core import Error, InternalError
from ._jobs import assert_accepted, assert_passes, assert_verified, explain_trace, threads
from ._network import Network
from ._program import Program, load, parse, save
from ._recording import Recording, record
from ._result import Result
from ._shards import Shards, cluster
from ._torch_weights import load_weights
from ._trace import Trace
from ._trees import from_sklearn
from .commands import *  # noqa: F401, F403 (every command; commands.pyi lists them)

__version__ = _core.version()

__all__ = [
    "Error",
    "InternalError",
    "Network",
    "Program",
    "Recording",
    "Result",
    "Shards",
    "Trace",
    "assert_accepted",
    "assert_passes",
    "assert_verified",
    "cluster",
    "commands",
    "explain_trace",
    "from_sklearn",
    "load",
    "load_weights",
    "parse",
    "record",
    "save",
    "threads",
]
__all__ += commands.__all__
