"""Parquet: one file, or the files of a LeRobot dataset."""

import glob
import math
import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

Array = np.ndarray[Any, Any]
BLOCK_VALUES = 1 << 19
#: A larger matrix is an image or a map.
MOST_WIDTH = 4096
SURVEYED_ROWS = 256
LEROBOT_NAMES = {"episode_index": "episode", "frame_index": "step", "next.reward": "reward"}
#: As in an `.npz` trace.
SHORT_NAMES = {"states": "s", "responses": "z", "actions": "a"}
ONE_FOR_A_STEP = {"episode", "step", "reward", "done", "terminated", "truncated", "next.done", *LEROBOT_NAMES}


class Leaf(NamedTuple):
    """A column, or a field within its structs. `shape` has the length of its lists at each depth."""

    path: tuple[str, ...]
    shape: tuple[int, ...] = ()


def plain(kind: Any) -> Any:
    """The type in which a dictionary's values or an extension, such as a tensor, are stored."""
    kind = kind.storage_type if isinstance(kind, pa.BaseExtensionType) else kind
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def stored(values: Any) -> Any:
    return values.storage if isinstance(values, pa.ExtensionArray) else values


def is_list(kind: Any) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def is_number(kind: Any) -> bool:
    tests = (pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal)
    return any(test(kind) for test in tests)


def is_text(kind: Any) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or str(kind) == "string_view")


def is_time(kind: Any) -> bool:
    return bool(pa.types.is_timestamp(kind) or pa.types.is_duration(kind))


def as_array(values: Any) -> Array:
    """A null is NaN or empty text, and a time is in seconds."""
    if pa.types.is_dictionary(values.type):
        values = values.dictionary_decode()
    if is_text(values.type):
        return np.array([(text or "").encode() for text in values.to_pylist()], dtype=bytes)
    if is_time(values.type):
        return as_array(values.cast(pa.int64())) / {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}[values.type.unit]
    if pa.types.is_decimal(values.type) or (values.null_count and not pa.types.is_floating(values.type)):
        values = values.cast(pa.float64(), safe=False)
    return np.asarray(values.to_numpy(zero_copy_only=False))


def values_at(batch: Any, path: tuple[str, ...]) -> Any:
    values = stored(batch.column(path[0]))
    for field in path[1:]:
        values = stored(pc.struct_field(values, field))
    return values


def as_matrix(batch: Any, leaf: Leaf, first_row: int) -> Array:
    values = values_at(batch, leaf.path)
    if not leaf.shape:
        return as_array(values)[:, None]
    name, rows = ".".join(leaf.path), np.arange(len(values))
    # An outermost list may be null or empty, and its numbers are then missing.
    is_present = as_array(pc.list_value_length(values).fill_null(0)) > 0
    for depth, length in enumerate(leaf.shape):
        lengths = as_array(pc.list_value_length(values).fill_null(0))
        for odd in np.flatnonzero((lengths != length) & (is_present if depth == 0 else True))[:1]:
            items = "numbers" if depth == len(leaf.shape) - 1 else "lists"
            raise ValueError(f"row {first_row + rows[odd]}: {name} holds {lengths[odd]} {items}, not {length}")
        values, rows = stored(values.flatten()), np.repeat(rows, lengths) if len(leaf.shape) > 1 else rows
    numbers = as_array(values).reshape(-1, math.prod(leaf.shape))
    if is_present.all():
        return numbers
    matrix = np.full((len(is_present), numbers.shape[1]), np.nan, np.result_type(numbers.dtype, np.float32))
    matrix[is_present] = numbers
    return matrix


class Log:
    def __init__(self, path: str, options: dict[str, Any]) -> None:
        pattern = os.path.join(glob.escape(path), "data", "**", "*.parquet")
        self.files = sorted(glob.glob(pattern, recursive=True)) if os.path.isdir(path) else [path]
        if not self.files:
            raise ValueError("its folder data holds no Parquet file")
        self.columns: list[str] = []
        self.notes: list[str] = []
        self.left_out: list[str] = []
        self.late_columns: set[str] = set()
        self._sources: list[tuple[Leaf, int]] = []
        self._first = pq.ParquetFile(self.files[0])
        for field in self._first.schema_arrow:
            if field.name.startswith("__index_level_"):
                self.left_out.append(f"{field.name} (it is an index without a name)")
            else:
                self._add((field.name,), field.type)
        is_named = options["episode_column"] == "episode_index"
        if "episode_index" in self.columns and "episode" not in self.columns and not is_named:
            present = set(self.columns)
            renamed = {old: new for old, new in LEROBOT_NAMES.items() if old in present and new not in present}
            self.columns = [renamed.get(name, name) for name in self.columns]
            self.notes.append(", ".join(f"{old} is read as {new}" for old, new in renamed.items()) + ".")

    def _add(self, path: tuple[str, ...], kind: Any) -> None:
        name = ".".join(path)
        kind = plain(kind)
        if pa.types.is_struct(kind):
            for field in kind:
                self._add((*path, field.name), field.type)
        elif is_list(kind):
            self._add_lists(path, kind)
        elif is_number(kind) or is_text(kind) or is_time(kind):
            self.columns.append(name)
            self._sources.append((Leaf(path), 0))
        else:
            self.left_out.append(f"{name} (it holds {kind})")

    def _add_lists(self, path: tuple[str, ...], kind: Any) -> None:
        """A matrix gives its numbers row by row."""
        name, depth = ".".join(path), 0
        while is_list(kind):
            kind, depth = plain(kind.value_type), depth + 1
        if not is_number(kind):
            return self.left_out.append(f"{name} (it holds lists of {'structs' if pa.types.is_struct(kind) else kind})")
        shape = self._shape(path, depth)
        width = math.prod(shape)
        if width == 0 or (depth > 1 and width > MOST_WIDTH):
            return self.left_out.append(f"{name} (it has {width:,} numbers for each step)")
        if depth > 1 and self._is_ragged(Leaf(path, shape)):
            return self.left_out.append(f"{name} (its lists differ in length)")
        numbered = [f"{SHORT_NAMES.get(name, name)}{index}" for index in range(width)]
        self.columns += [name] if width == 1 and name in ONE_FOR_A_STEP else numbered
        self._sources += [(Leaf(path, shape), index) for index in range(width)]

    def _is_ragged(self, leaf: Leaf) -> bool:
        """As a list of contacts is, judged by the first rows."""
        try:
            as_matrix(next(self._first.iter_batches(SURVEYED_ROWS, columns=[leaf.path[0]])), leaf, 0)
        except ValueError:
            return True
        return False

    def _shape(self, path: tuple[str, ...], depth: int) -> tuple[int, ...]:
        """That of the first row that has numbers."""
        for batch in self._first.iter_batches(SURVEYED_ROWS, columns=[path[0]]):
            values, shape = values_at(batch, path), []
            for _ in range(depth):
                shape.append(next(filter(None, pc.list_value_length(values).to_pylist()), 0))
                values = stored(values.flatten())
            if all(shape):
                return tuple(shape)
        return (0,)

    def blocks(self, wanted: list[int]) -> Iterator[list[Array]]:
        sources = [self._sources[position] for position in wanted]
        leaves = {leaf for leaf, _ in sources}
        names = sorted({leaf.path[0] for leaf in leaves})
        block_rows = max(1, min(32768, BLOCK_VALUES // sum(math.prod(leaf.shape) for leaf in leaves)))
        first_row = 0
        for path in self.files:
            file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16, page_checksum_verification=True)
            for name in set(names) - set(file.schema_arrow.names):
                raise ValueError(f"{path} lacks the column {name}")
            self.late_columns |= set(file.schema_arrow.names) - set(self._first.schema_arrow.names)
            for batch in file.iter_batches(block_rows, columns=names, use_threads=False):
                values = {leaf: as_matrix(batch, leaf, first_row) for leaf in leaves}
                yield [values[leaf][:, index] for leaf, index in sources]
                first_row += len(batch)
