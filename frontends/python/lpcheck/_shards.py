from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from . import _core
from ._text import Names
from ._trace import DecimalMark, LastEpisode, Trace, is_path


def _run_job(shard: Any, number: int, job: bytes, reading: dict[str, Any]) -> bytes:
    return Trace(shard, name=f"shard {number}", **reading)._native().run_job(job)


def _run_scenarios(job: bytes) -> bytes:
    return _core.Cluster.run_job(job)


def _answers(client: Any, function: Callable[..., bytes], arguments: list[Any]) -> Iterator[bytes]:
    """Dask runs the jobs of a lost worker again. Each answer is taken once, so nothing is counted twice."""
    import dask

    task = dask.delayed(function, pure=False)
    futures = client.compute([task(*each) for each in arguments])
    futures.reverse()
    try:
        while futures:
            yield futures.pop().result()
    finally:
        client.cancel(futures)


@contextmanager
def cluster(client: Any = None) -> Iterator[None]:
    """Within it, `verify` has Dask's workers do the runs that measure a simulated robot. The results are the same.

    The workers must find the robot's model at the same path. `client` is by default the current one.
    """
    import distributed

    workers = client or distributed.get_client()
    scope = _core.Cluster(lambda jobs: _answers(workers, _run_scenarios, [(job,) for job in jobs]))
    try:
        yield
    finally:
        del scope


class Shards(Trace):
    """A trace that the workers of a Dask cluster read, for `extract`, `check` and `metrics`.

    `parts` are paths or globs that the workers can open, a Dask data frame, or futures or delayed data frames.
    As with several files, no episode spans two parts. `client` is a `distributed.Client`; by default, the current one.
    """

    def __init__(
        self,
        parts: Any,
        client: Any = None,
        *,
        where: str | None = None,
        drop_missing: bool = False,
        decimal: DecimalMark | None = None,
        state: Names | None = None,
        neurons: Names | None = None,
        hold: Names | None = None,
        episode_flags: Names | None = None,
        time_axis: int | None = None,
        steps_at: str | None = None,
        episode_column: str | None = None,
        max_age: int | None = None,
        max_dropped_share: float | None = None,
        last_episode: LastEpisode | None = None,
    ) -> None:
        import distributed

        super().__init__([], where=where, drop_missing=drop_missing, decimal=decimal, state=state, neurons=neurons)
        self._max_dropped_share = max_dropped_share
        self._reading = dict(
            drop_missing=drop_missing,
            decimal=decimal,
            hold=hold,
            episode_flags=episode_flags,
            time_axis=time_axis,
            steps_at=steps_at,
            episode_column=episode_column,
            max_age=max_age,
            last_episode=last_episode,
        )
        self._client = client or distributed.get_client()
        given: Iterable[Any] = (
            [parts] if is_path(parts) else parts.to_delayed() if hasattr(parts, "to_delayed") else parts
        )
        self._parts = list(given)
        if all(map(is_path, self._parts)):
            self._parts = Trace(self._parts)._native().files()

    def _run(self, jobs: list[bytes]) -> Iterator[bytes]:
        arguments = [(part, n, jobs[n], self._reading) for n, part in enumerate(self._parts)]
        return _answers(self._client, _run_job, arguments)

    def _native(self) -> _core.Trace:
        return _core.Trace.from_shards(len(self._parts), self._run, self._options())

    def __repr__(self) -> str:
        return f"<Shards: {len(self._parts):,} parts>"
