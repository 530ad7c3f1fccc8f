import copy
import os
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np

from . import _core
from ._core import Error
from ._text import Names, listed

Array = np.ndarray[Any, Any]
DecimalMark = Literal["point", "comma"]
LastEpisode = Literal["whole", "cut"]
#: As in an `.npz` trace.
_PREFIXES = {"states": "s", "responses": "z", "actions": "a"}


def _named_arrays(table: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(table, np.ndarray):
        if table.dtype.names is None:
            raise Error("a bare array has no column names; give {'states': states, 'responses': responses}")
        return ((name, table[name]) for name in table.dtype.names)
    if not hasattr(table, "items"):
        raise TypeError(f"a trace is a path, a data frame or a mapping of arrays, not {type(table).__name__}")
    # Frames that were joined with keys, or indexed by episode and step, keep those in their index.
    levels = [name for name in getattr(getattr(table, "index", None), "names", []) if name and name not in table]
    named = [*((name, table.index.get_level_values(name)) for name in levels), *table.items()]
    return ((str(name), values) for name, values in named)


def _as_array(values: Any) -> Array:
    if hasattr(values, "detach"):
        values = values.detach().cpu()
    array = np.asarray(values)
    if array.dtype == object and hasattr(values, "isna"):
        array = np.where(values.isna(), np.array(None), array)
    if array.dtype == object and array.ndim == 1 and len(array) and np.ndim(array[0]) == 1:
        return np.stack(list(array))
    return array


def columns_of(table: Any, time_axis: int | None = None) -> list[tuple[str, Array]]:
    """A matrix `z` becomes the columns z0, z1, ..."""
    columns = []
    for name, values in _named_arrays(table):
        array = _as_array(values)
        if time_axis == 1 and array.ndim == 2:
            array = array.T
        if array.ndim == 1 or (array.shape[1:] == (1,) and name in ("episode", "step", "reward")):
            columns.append((name, array.reshape(-1)))
        elif array.ndim == 2:
            columns += [(f"{_PREFIXES.get(name, name)}{i}", array[:, i]) for i in range(array.shape[1])]
        else:
            raise Error(f"column {name!r} has the shape {array.shape}; it needs a value or a row for each step")
    return columns


def _has_long_integers(values: Array) -> bool:
    """A double cannot tell these apart."""
    if values.dtype == object:
        return any(isinstance(value, (int, np.integer)) and abs(int(value)) >= 2**53 for value in values)
    return values.dtype.kind in "iu" and bool((np.abs(values.astype(float)) >= 2**53).any())


def _native_column(name: str, values: Array, episode_column: str | None) -> tuple[str, Array, bool, list[str]]:
    is_label = name.lower() == "episode" or name.lower().endswith("id") or name == episode_column
    long_ids = is_label and _has_long_integers(values)
    if values.dtype.kind in "fiub" and not long_ids:
        return name, values, values.dtype in (np.float16, np.float32), []
    if values.dtype == object and not long_ids and not any(isinstance(value, (str, bytes)) for value in values):
        try:
            return name, values.astype(float), False, []
        except (TypeError, ValueError):
            pass
    labels, codes = np.unique(values.astype(str), return_inverse=True)
    missing = np.isin(labels, ["", "None", "nan", "NaT"])[codes]
    return name, np.where(missing, np.nan, codes), False, labels.tolist()


def is_path(source: Any) -> bool:
    return isinstance(source, (str, os.PathLike))


class Trace:
    """Steps of a policy, and how to read them. Every function also takes what `source` may be.

    `source` is a path or glob, a list of them, a data frame, a structured array, or a mapping of arrays.
    `state` and `neurons` are the columns that `extract` uses unless it is told others.
    """

    def __init__(
        self,
        source: Any,
        *,
        where: str | None = None,
        drop_missing: bool = False,
        decimal: DecimalMark | None = None,
        name: str = "trace",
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
        if decimal not in (None, "point", "comma"):
            raise Error(f"decimal is 'point' or 'comma', not {decimal!r}")
        source = list(source) if isinstance(source, Iterator) else source
        sources = source if isinstance(source, Sequence) and not is_path(source) else [source]
        self._paths = [os.fsencode(path) for path in sources] if all(map(is_path, sources)) else None
        self._columns = [] if self._paths is not None else columns_of(source, time_axis)
        self._where, self._drop_missing, self._decimal = where, drop_missing, decimal
        self._hold, self._episode_flags = (None if names is None else listed(names) for names in (hold, episode_flags))
        self._time_axis, self._steps_at = time_axis, steps_at
        self._episode_column, self._last_episode = episode_column, last_episode
        self._max_age, self._max_dropped_share = max_age, max_dropped_share
        self.name = name
        given: Any = getattr(source, "keys", list)()
        self.state = listed(state) if state is not None else "s[0-9]*" if "states" in given else None
        self.neurons = listed(neurons) if neurons is not None else "z[0-9]*"

    @property
    def columns(self) -> dict[str, Array]:
        """Of a trace in memory, before any filter. `pandas.DataFrame(trace.columns)` makes a frame of it."""
        if self._paths is not None:
            raise Error("this trace is read from files, and has no columns in memory")
        return dict(self._columns)

    def __getitem__(self, column: str) -> Array:
        return self.columns[column]

    def where(self, formula: str) -> "Trace":
        """The steps that satisfy a formula, such as `step >= 50`, and any earlier one."""
        narrowed = copy.copy(self)
        narrowed._where = formula if self._where is None else f"({self._where}) and ({formula})"
        return narrowed

    def _options(self) -> _core.TraceOptions:
        options = _core.TraceOptions()
        options.where, options.drop_missing = self._where, self._drop_missing
        options.decimal_mark = self._decimal and {"point": ".", "comma": ","}[self._decimal]
        options.hold, options.episode_flags, options.time_axis = self._hold, self._episode_flags, self._time_axis
        options.steps_at, options.episode_column = self._steps_at, self._episode_column
        options.max_age, options.max_dropped_share = self._max_age, self._max_dropped_share
        options.last_episode = self._last_episode
        return options

    def _native(self) -> _core.Trace:
        if self._paths is not None:
            return _core.Trace.from_files(self._paths, self._options())
        return _core.Trace.from_columns(
            [_native_column(*column, self._episode_column) for column in self._columns], self.name, self._options()
        )

    def __repr__(self) -> str:
        if self._paths is not None:
            contents = ", ".join(map(os.fsdecode, self._paths))
        else:
            steps = len(self._columns[0][1]) if self._columns else 0
            contents = f"{steps:,} steps with " + ", ".join(name for name, _ in self._columns)
        return f"<Trace of {contents}{f', where {self._where}' if self._where else ''}>"


def as_trace(source: Any) -> Trace:
    return source if isinstance(source, Trace) else Trace(source)
