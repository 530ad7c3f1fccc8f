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
    where: str | None
    drop_missing: bool
    decimal_mark: str | None
    hold: str | None
    episode_flags: str | None
    time_axis: int | None
    steps_at: str | None
    episode_column: str | None
    max_age: int | None
    max_dropped_share: float | None
    last_episode: str | None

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
    layer: str | None
    action: str | None
    state: str | None
    observation: str | None
    box: str | None
    inputs: str | None
    memory: str | None
    action_scale: str | None
    no_batch: bool

class Network:
    @staticmethod
    def load(path: bytes, options: NetworkOptions, /) -> Network: ...
    @staticmethod
    def from_bytes(model: bytes, name: str, options: NetworkOptions, /) -> Network: ...

class Step:
    def __init__(self, state: list[float], observation: list[float], reward: float, ends_episode: bool, /) -> None: ...

class Environment:
    def __init__(
        self,
        name: str,
        states: list[str],
        observations: int,
        choices: int,
        low: list[float],
        high: list[float],
        reset: Callable[[int], Step],
        step: Callable[[list[float]], Step],
        /,
    ) -> None: ...

class Cluster:
    def __init__(self, run: Callable[[list[bytes]], Iterable[bytes]], /) -> None: ...
    @staticmethod
    def run_job(job: bytes, /) -> bytes: ...

class Actor:
    states: list[str]
    state_names: list[str]
    inputs: list[tuple[str, int]]
    binding: str
    warnings: list[str]
    open_assumptions: list[str]
    output_range: tuple[float, float] | None
    def __init__(self, network: Network, /) -> None: ...
    def reset(self) -> None: ...
    def step(self, observation: list[float], /) -> tuple[list[float], list[float]]: ...

class Result:
    exit_code: int
    formats: dict[str, str]
    program: Program | None
    warnings: list[str]

def version() -> str: ...
def commands() -> list[dict[str, Any]]: ...
def run_command(
    command: str, arguments: list[tuple[str, Any]], progress: Callable[[str], None] | None = None, /
) -> Result: ...
