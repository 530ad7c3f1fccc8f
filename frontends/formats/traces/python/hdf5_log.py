"""HDF5: a group for each episode, as Minari and robomimic write them, or arrays with a row for each step."""

import collections
import os
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import h5py
import numpy as np

Array = np.ndarray[Any, Any]
BLOCK_VALUES = 1 << 19
#: A wider array is an image or a map.
MOST_WIDTH = 16384
SHORT_NAMES = {"states": "s", "responses": "z", "actions": "a"}
NAME_LISTS = {"states": "state_names", "responses": "neuron_names", "actions": "action_names"}
BOOKKEEPING = r"(episode|step|reward)s?"
FLAGS = r"(done|terminated|terminal|termination|truncated|truncation|timeout|time_out|episode_start)s?|is_(last|first)"
OBSERVATIONS = r"(state|response|ob|observation)s?(\..*)?"


class Stored(NamedTuple):
    """A dataset, or one field of a dataset of records."""

    dataset: Any
    field: str | None
    shape: tuple[int, ...]
    dtype: Any

    def read(self, where: tuple[Any, ...]) -> Array:
        source = self.dataset.fields(self.field) if self.field else self.dataset
        values: Array = source[where]
        if h5py.check_string_dtype(self.dtype):
            return values.astype(bytes)
        return values.astype(float) if values.dtype.itemsize > 8 else values


class Course(NamedTuple):
    """Consecutive steps: an episode's group, or one environment of a vectorised rollout."""

    number: int
    group: Any
    lane: int | None = None


def stored_in(group: Any) -> dict[str, Stored]:
    """By the path below the group, with dots. Links are not followed."""
    found = {}

    def add(path: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.shape:
            for field in item.dtype.names or [None]:
                dtype = item.dtype[field] if field else item.dtype
                name = path.replace("/", ".") + (f".{field}" if field else "")
                found[name] = Stored(item, field, item.shape + dtype.shape, dtype.base)

    group.visititems(add)
    return found


def episode_groups(file: Any) -> list[Course]:
    """Groups named as episode_0 or demo_12 are, at the top or one level down."""
    for parent in [file, *(item for item in file.values() if isinstance(item, h5py.Group))]:
        groups = [name for name in parent if parent.get(name, getclass=True) is h5py.Group]
        matches = [re.fullmatch(r"(?:ep|episode|demo|traj|trajectory|rollout|run)?[_-]?(\d+)", g, re.I) for g in groups]
        numbered = sorted((int(match[1]), match[0]) for match in matches if match)
        if len(dict(numbered)) < len(numbered):
            raise ValueError(f"two groups in {parent.name} have the same episode number")
        if numbered:
            return [Course(number, parent[name]) for number, name in numbered]
    return []


def steps_in(lengths: dict[str, int]) -> int:
    """The length of the actions or rewards, since observations may have one more; or else the commonest."""
    for pattern in (rf"actions?|{BOOKKEEPING}|{FLAGS}", OBSERVATIONS):
        usual = [length for name, length in lengths.items() if re.fullmatch(pattern, name, re.I)]
        if usual:
            return min(usual)
    counts = collections.Counter(lengths.values())
    return max(counts, key=lambda length: (counts[length] > 1, length))


class Log:
    def __init__(self, path: str, options: dict[str, Any]) -> None:
        self.files = [os.path.join(path, "data", "main_data.hdf5") if os.path.isdir(path) else path]
        self.columns: list[str] = []
        self.notes: list[str] = []
        #: For each column, its array and its place in a row. The counting columns have no array.
        self._sources: list[tuple[str | None, int]] = []
        self._widths: dict[str, int] = {}
        file = h5py.File(self.files[0], "r")
        episodes = episode_groups(file)
        self._time_axis = None if episodes else options["time_axis"]
        self._courses = episodes or [Course(0, file)]
        arrays = stored_in(self._courses[0].group)
        if not episodes:
            self._find_lanes(arrays)
        self._add_columns(arrays)
        resets = not episodes and any(re.fullmatch(FLAGS, name, re.I) for name in self.columns)
        counting = ["env"] if resets else ["episode", "step"]
        for name in counting if episodes or self._time_axis is not None else []:
            if name not in self.columns:
                self.columns.append(name)
                self._sources.append((None, 0))

    def _find_lanes(self, arrays: dict[str, Stored]) -> None:
        shapes = [a.shape for name, a in arrays.items() if len(a.shape) == 3 and re.fullmatch(OBSERVATIONS, name, re.I)]
        if self._time_axis is None:
            has_rows = any(len(a.shape) == 2 and re.fullmatch(OBSERVATIONS, name, re.I) for name, a in arrays.items())
            if shapes and shapes[0][1] > 1 and not has_rows:
                raise ValueError("its arrays have three axes; say which is time with --time-axis 0 or --time-axis 1")
            return
        shapes = shapes or [array.shape for array in arrays.values() if len(array.shape) == 3]
        if not shapes:
            raise ValueError("--time-axis is for arrays of T×E×D or E×T×D, and it has none")
        self._courses = [Course(e, self._courses[0].group, e) for e in range(shapes[0][1 - self._time_axis])]

    def _step_shape(self, array: Stored) -> tuple[int, ...]:
        """With time first, and without the axis of environments. Empty if it does not have that axis."""
        if self._time_axis is None:
            return array.shape
        has_lanes = len(array.shape) > 1 and array.shape[1 - self._time_axis] == len(self._courses)
        return (array.shape[self._time_axis], *array.shape[2:]) if has_lanes else ()

    def _add_columns(self, arrays: dict[str, Stored]) -> None:
        is_text = {name: bool(h5py.check_string_dtype(array.dtype)) for name, array in arrays.items()}
        shapes = {name: self._step_shape(array) for name, array in arrays.items()}
        lengths = {name: shape[0] for name, shape in shapes.items() if shape and arrays[name].dtype.kind in "fiub"}
        if not lengths:
            raise ValueError("no dataset holds numbers for each step")
        steps = steps_in(lengths)
        passed_over = []
        for name, shape in shapes.items():
            width = int(np.prod(shape[1:]))
            is_row = width == max(shape[1:], default=1) and width <= MOST_WIDTH
            is_readable = name in lengths or (is_text[name] and name == "episode" and bool(shape))
            if is_readable and shape[0] in (steps, steps + 1) and is_row:
                self._widths[name] = width
                self.columns += self._names(name, width, len(shape) > 1, arrays)
                self._sources += [(name, index) for index in range(width)]
            elif not is_text[name]:
                passed_over.append(name)
        longer = [name for name in self._widths if shapes[name][0] > steps]
        if longer:
            self.notes.append(f"the last row of {', '.join(longer)} was left out, since other arrays have one fewer.")
        if passed_over:
            self.notes.append(f"{', '.join(passed_over[:8])}: not read, for want of a row of numbers for each step.")

    @staticmethod
    def _names(name: str, width: int, is_matrix: bool, arrays: dict[str, Stored]) -> list[str]:
        names = arrays.get(NAME_LISTS.get(name, name + "_names"))
        if names and names.shape == (width,) and h5py.check_string_dtype(names.dtype):
            return [text.decode() for text in names.read((slice(None),))]
        if width == 1 and re.fullmatch(BOOKKEEPING, name):
            return [name.removesuffix("s")]
        if (not is_matrix and name not in SHORT_NAMES) or (width == 1 and re.fullmatch(FLAGS, name, re.I)):
            return [name]
        return [f"{SHORT_NAMES.get(name, name)}{index}" for index in range(width)]

    def _steps_of(self, course: Course, arrays: dict[str, Stored], used: set[str]) -> int:
        shapes = {name: self._step_shape(arrays[name]) for name in self._widths if name in arrays}
        if not shapes or used - set(shapes):
            raise ValueError(f"{course.group.name} lacks {min((used or set(self._widths)) - set(shapes))}")
        steps = steps_in({name: shape[0] for name, shape in shapes.items()})
        for name in used:
            if shapes[name][0] not in (steps, steps + 1) or np.prod(shapes[name][1:]) != self._widths[name]:
                raise ValueError(
                    f"{course.group.name}: {name} has the shape {shapes[name]}, not ({steps}, {self._widths[name]})"
                )
        return steps

    def blocks(self, wanted: list[int]) -> Iterator[list[Array]]:
        sources = [(self.columns[position], *self._sources[position]) for position in wanted]
        used = {name for _, name, _ in sources if name}
        block_rows = max(1, min(8192, BLOCK_VALUES // max(1, sum(self._widths[name] for name in used))))
        for course in self._courses:
            arrays = stored_in(course.group)
            steps = self._steps_of(course, arrays, used)
            for begin in range(0, steps, block_rows):
                rows = np.arange(begin, min(steps, begin + block_rows))
                where: tuple[Any, ...] = (slice(begin, begin + len(rows)),)
                if course.lane is not None:
                    where = (*where, course.lane) if self._time_axis == 0 else (course.lane, *where)
                values = {name: arrays[name].read(where).reshape(len(rows), -1) for name in used}
                label = np.full(len(rows), course.number)
                yield [values[name][:, i] if name else rows if title == "step" else label for title, name, i in sources]
