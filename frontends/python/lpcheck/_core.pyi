from collections.abc import Callable, Iterable
from typing import Any

class Error(ValueError): ...
class InternalError(RuntimeError): ...

class ThreadLimit:
    def __init__(self, threads: int, /) -> None: ...

class Program:
    @staticmethod
    def load(path: bytes, /) -> Program: ...
    @staticmethod
    def parse(text: str, name: str, /) -> Program: ...
    def save(self, path: bytes, /) -> None: ...
    def text(self) -> str: ...
    def name(self) -> str: ...
    def states(self) -> list[str]: ...
    def neurons(self) -> list[str]: ...
    def rules(self, neuron: int, /) -> list[tuple[str, str]]: ...

class TraceOptions:
    def __init__(self, where: str | None, drop_missing: bool, decimal_mark: str | None, /) -> None: ...

class Trace:
    @staticmethod
    def from_files(paths: list[bytes], options: TraceOptions, /) -> Trace: ...
    @staticmethod
    def from_columns(columns: list[tuple[str, Any, bool, list[str]]], name: str, options: TraceOptions, /) -> Trace: ...
    @staticmethod
    def from_shards(count: int, run: Callable[[list[bytes]], Iterable[bytes]], options: TraceOptions, /) -> Trace: ...
    def files(self) -> list[str]: ...
    def run_job(self, job: bytes, /) -> bytes: ...

class NetworkOptions:
    def __init__(
        self,
        layer: str | None,
        action: str | None,
        state: str | None,
        observation: str | None,
        box: str | None,
        inputs: str | None,
        memory: str | None,
        action_scale: str | None,
        no_batch: bool,
        /,
    ) -> None: ...

class Network:
    @staticmethod
    def load(path: bytes, options: NetworkOptions, /) -> Network: ...
    @staticmethod
    def from_bytes(model: bytes, name: str, options: NetworkOptions, /) -> Network: ...

class Actor:
    inputs: list[tuple[str, int]]
    binding: str
    warnings: list[str]
    output_range: tuple[float, float] | None
    def __init__(self, network: Network, /) -> None: ...
    def reset(self) -> None: ...
    def step(self, observation: list[float], /) -> tuple[list[float], list[float]]: ...

class Result:
    exit_code: int
    formats: dict[str, str]
    program: Program | None
    warnings: list[str]

class ExtractOptions:
    def __init__(
        self,
        state: str,
        neurons: str,
        max_depth: int | None,
        min_leaf: float | None,
        ccp_alpha: float | None,
        relative_alpha: bool,
        ranges: bool,
        episodes: int | None,
        seed: int,
        timeout: float | None,
        /,
    ) -> None: ...

class CheckOptions:
    def __init__(
        self,
        trace: Trace | None,
        gates: dict[str, float],
        allow: list[str],
        baseline: bytes | None,
        config: bytes | None,
        top: int | None,
        seed: int,
        timeout: float | None,
        engine: str,
        /,
    ) -> None: ...

class MetricsOptions:
    def __init__(self, seed: int, timeout: float | None, engine: str, /) -> None: ...

class QueryOptions:
    def __init__(
        self,
        implies: str | None,
        trace: Trace | None,
        network: Network | None,
        witnesses: int,
        timeout: float | None,
        /,
    ) -> None: ...

class ExplainOptions:
    def __init__(
        self, response: str | None, at: str | None, trace: Trace | None, resolve: bool, timeout: float | None, /
    ) -> None: ...

class CertifyOptions:
    def __init__(
        self,
        trace: Trace | None,
        gap: float | None,
        timeout: float | None,
        max_conflict_volume: float | None,
        allow: list[str],
        top: int | None,
        /,
    ) -> None: ...

def version() -> str: ...
def extract(trace: Trace, options: ExtractOptions, /) -> Result: ...
def check(program: Program, options: CheckOptions, /) -> Result: ...
def report(program: Program, options: CheckOptions, network: Network | None, /) -> Result: ...
def metrics(program: Program, trace: Trace, options: MetricsOptions, /) -> Result: ...
def query(program: Program, formula: str, options: QueryOptions, /) -> Result: ...
def explain(program: Program, options: ExplainOptions, /) -> Result: ...
def certify(program: Program, network: Network, options: CertifyOptions, /) -> Result: ...
