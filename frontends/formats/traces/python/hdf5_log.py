"""HDF5: a group for each episode, as Minari and robomimic write them, or arrays with a row for each step."""

import collections
import math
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
#: A larger matrix for each step is one too. A smaller one is a stack of frames, as a history is.
MOST_STACKED = 4096
SHORT_NAMES = {"states": "s", "responses": "z", "actions": "a"}
NAME_LISTS = {"states": "state_names", "responses": "neuron_names", "actions": "action_names"}
BOOKKEEPING = r"(episode|step|reward)s?"
FLAGS = r"(done|terminated|terminal|termination|truncated|truncation|timeout|time_out|episode_start)s?|is_(last|first)"
OBSERVATIONS = r"(state|response|ob|observation)s?(\..*)?"
EPISODE_GROUPS = r"(?:ep|eps|episode|demo|traj|trajectory|rollout|run|trial|seq|sequence|take)?[_ -]?(\d+)(?:[_ .-].*)?"
#: Arrays that show where episodes start or end.
MARKERS = rf"{FLAGS}|episodes?|(ep|traj).*(ends|starts|lengths|lens|indices|ids)"
LABELS = r"episodes?|(ep|traj|trial|rollout|run|demo).*(id|idx|index|num|number)"
ONE_EACH = f"{FLAGS}|{LABELS}"
#: What an array with a usual name counts for, as a sign of the number of steps.
WEIGHT_OF_USUAL_NAME = 4


class Stored(NamedTuple):
    """A dataset, or one field of a dataset of records."""

    dataset: Any
    field: str | None
    shape: tuple[int, ...]
    dtype: Any
    is_transposed: bool = False

    def transposed(self) -> "Stored":
        is_matrix = self.dataset.ndim == len(self.shape) == 2
        return self._replace(shape=self.shape[::-1], is_transposed=True) if is_matrix else self

    def read(self, where: tuple[Any, ...]) -> Array:
        source = self.dataset.fields(self.field) if self.field else self.dataset
        values: Array = source[(slice(None), *where)].T if self.is_transposed else source[where]
        if h5py.check_string_dtype(self.dtype):
            return values.astype(bytes)
        return values.astype(float) if values.dtype.itemsize > 8 else values


class Rollout(NamedTuple):
    """Consecutive steps: an episode's group, or one environment of a vectorised rollout."""

    number: int
    group: Any
    lane: int | None = None


def stored_in(group: Any) -> dict[str, Stored]:
    """By the path below the group, with dots. Links are not followed."""
    found = {}

    def add(path: str, item: Any) -> None:
        # MATLAB keeps the contents of its cells and objects in groups such as #refs#.
        if isinstance(item, h5py.Dataset) and item.shape and not path.startswith("#"):
            for field in item.dtype.names or [None]:
                dtype = item.dtype[field] if field else item.dtype
                name = path.replace("/", ".") + (f".{field}" if field else "")
                found[name] = Stored(item, field, item.shape + dtype.shape, dtype.base)

    group.visititems(add)
    return found


def unread_in(group: Any) -> list[str]:
    """Single values and links, which stored_in() passes over."""
    groups = {"": group}
    group.visititems(lambda path, item: groups.update({path + ".": item} if isinstance(item, h5py.Group) else {}))
    found = []
    for path, each in groups.items():
        for name in each:
            if not isinstance(each.get(name, getlink=True), h5py.HardLink):
                found.append(f"{path.replace('/', '.')}{name} (it is a link)")
            elif isinstance(each[name], h5py.Dataset) and not each[name].shape:
                found.append(f"{path.replace('/', '.')}{name} (it is a single value)")
    return found


def widths_in(group: Any) -> set[tuple[str, tuple[int, ...]]]:
    return {(name, array.shape[1:]) for name, array in stored_in(group).items()}


class EpisodeSearch:
    """Finds the groups that are named as episode_0 or demo_12 are, at any depth, and others with the same arrays."""

    def __init__(self, file: Any) -> None:
        self._numbered: list[Rollout] = []
        self._others: list[Any] = []
        self._seen = {file.id}
        self._datasets: list[str] = []
        self._has_own_arrays = any(getattr(file.get(name), "shape", None) for name in file)
        self._walk(file, 0)
        self._numbered.sort(key=lambda rollout: rollout.number)
        groups = [rollout.group for rollout in self._numbered]
        groups += self._alike(groups[0]) if groups else []
        self.is_renumbered = len({rollout.number for rollout in self._numbered}) < len(groups)
        if self.is_renumbered:
            groups.sort(key=lambda group: [int(x) if x.isdigit() else x for x in re.split(r"(\d+)", group.name)])
        self.rollouts = [Rollout(*entry) for entry in enumerate(groups)] if self.is_renumbered else self._numbered
        inside = tuple(f"{group.name}/" for group in groups)
        #: The datasets that belong to no episode.
        self.outside = [path[1:] for path in self._datasets if groups and not path.startswith(inside)]

    def _walk(self, parent: Any, depth: int) -> bool:
        """Whether it holds episodes."""
        known = len(self._numbered)
        for name in parent:
            group = parent.get(name)
            if not isinstance(group, h5py.Group):
                self._datasets.append(f"{parent.name.rstrip('/')}/{name}")
            elif group.id not in self._seen:
                self._seen.add(group.id)
                # Deep in a file that has arrays of its own, a bare number is a leg's or a camera's.
                is_part = depth > 1 and name[0].isdigit() and self._has_own_arrays
                match = None if is_part else re.fullmatch(EPISODE_GROUPS, name, re.I)
                if match and not self._holds_episodes(group):
                    self._numbered.append(Rollout(int(match[1]), group))
                elif not self._walk(group, depth + 1):
                    self._others.append(group)
        return len(self._numbered) > known

    def _alike(self, episode: Any) -> list[Any]:
        """The other groups that have one of its matrices, or most of its arrays. The outermost come first."""
        usual = widths_in(episode)
        found: list[Any] = []
        for group in reversed(self._others):
            shared = widths_in(group) & usual
            is_alike = 2 * len(shared) > len(usual) or any(width for _, width in shared)
            if is_alike and not any(group.name.startswith(f"{outer.name}/") for outer in found):
                found.append(group)
        return found

    @staticmethod
    def _holds_episodes(group: Any) -> bool:
        """As run_0 does if it has the groups episode_0 and episode_1."""
        return any(
            not name.isdigit() and re.fullmatch(EPISODE_GROUPS, name, re.I) and isinstance(group.get(name), h5py.Group)
            for name in group
        )


def guess_matrix_time_axis(arrays: dict[str, Stored]) -> tuple[int, bool]:
    """Whether a step is a row of each matrix (0) or a column (1), and whether the shapes show it."""
    numeric = {name: array.shape for name, array in arrays.items() if array.dtype.kind in "fiub"}
    wide = [name for name, shape in numeric.items() if len(shape) == 2 and shape[1] > shape[0]]
    if not wide:
        return 0, True
    widest = max(wide, key=lambda name: math.prod(numeric[name]))
    rows, columns = numeric[widest]
    votes = [0, 0]
    for name, array in arrays.items():
        shape = array.shape
        if name == widest or math.prod(shape) <= 1 or len(shape) > 2:
            continue
        if name in numeric and (shape[0] >= columns if len(shape) == 2 else shape[0] > columns + 1):
            return 0, True
        has_rows, has_columns = abs(shape[0] - rows) <= 1, abs(shape[-1] - columns) <= 1
        if has_rows and has_columns:
            has_rows, has_columns = shape[0] == rows, shape[-1] == columns
        if has_rows != has_columns:
            is_usual = re.fullmatch(rf"actions?|t|time.*|.*_names|{BOOKKEEPING}|{FLAGS}|{OBSERVATIONS}", name, re.I)
            # A list of names is as long as the axis that is not time.
            votes[has_columns != name.endswith("_names")] += WEIGHT_OF_USUAL_NAME if is_usual else len(shape)
    # One vector as long as a row may as well hold limits or means.
    return int(votes[1] > max(votes[0], 1)), votes[0] > votes[1]


def stacks_frames(arrays: dict[str, Stored]) -> bool:
    """Whether the actions show that the second of an observation's three axes is neither environments nor time."""
    seen = [a.shape for name, a in arrays.items() if len(a.shape) == 3 and re.fullmatch(OBSERVATIONS, name, re.I)]
    done = [a.shape for name, a in arrays.items() if re.fullmatch("actions?", name, re.I)]
    return bool(seen and done) and all(
        len(action) <= 2 and steps - action[0] in (0, 1) and action[1:] not in ((frames,), (frames - 1,))
        for steps, frames, _ in seen
        for action in done
    )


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
        self.assumptions: list[str] = []
        self.late_columns: set[str] = set()
        self._options = options
        file = h5py.File(self.files[0], "r")
        search = EpisodeSearch(file)
        episodes = search.rollouts
        self._rollouts = episodes or [Rollout(0, file)]
        self.left_out = unread_in(self._rollouts[0].group)
        self.left_out += [f"{name} (it is in no episode)" for name in search.outside]
        if search.is_renumbered:
            names = ", ".join(rollout.group.name for rollout in episodes[:3])
            self.notes.append(f"its groups have no distinct numbers, so episodes are counted from 0: {names}, ...")
        self._is_transposed = False
        self._time_axis: int | None = None
        self._find_time_axis(bool(episodes))
        arrays = self._arrays_of(self._rollouts[0])
        self._known = set(arrays)
        self._add_columns(arrays)
        resets = not episodes and any(re.fullmatch(FLAGS, name, re.I) for name in self.columns)
        counting = ["env"] if resets else ["episode", "step"]
        for name in counting if episodes or self._time_axis is not None else []:
            if name not in self.columns:
                self.columns.append(name)
                self._sources.append((None, 0))
        if not (options["names_episodes"] or resets or "episode" in self.columns):
            self._doubt_episodes(arrays)
        self.traits = ["last observations"] if self._longer_in(arrays) or len(episodes) > 1 else []
        if options["last"]:
            self._keep_last_observations()

    def _arrays_of(self, rollout: Rollout) -> dict[str, Stored]:
        arrays = stored_in(rollout.group)
        return {name: array.transposed() for name, array in arrays.items()} if self._is_transposed else arrays

    def _find_time_axis(self, has_groups: bool) -> None:
        given = self._options["time_axis"]
        arrays = stored_in(self._rollouts[0].group)
        if given != 1 and stacks_frames(arrays):
            return
        if not has_groups and any(len(array.shape) == 3 for array in arrays.values()):
            self._time_axis = given
            return self._find_lanes(arrays)
        axis, is_evident = guess_matrix_time_axis(arrays) if given is None else (given, True)
        if not is_evident and has_groups:
            # Episodes differ in their length, and not in their width.
            last = stored_in(self._rollouts[-1].group)
            pairs = [(a.shape, last[n].shape) for n, a in arrays.items() if n in last and len(a.shape) == 2]
            differing = {k for one, other in pairs for k in (0, -1) if one[k] != other[k]}
            if len(differing) == 1:
                axis, is_evident = -differing.pop(), True
        self._is_transposed = axis == 1
        if not is_evident:
            self.assumptions.append(
                f"time-axis: each {'column' if axis else 'row'} of its arrays was taken for a step; confirm it with "
                f"--time-axis {axis}, or give --time-axis {1 - axis}"
            )

    def _doubt_episodes(self, arrays: dict[str, Stored]) -> None:
        for name, array in arrays.items():
            is_marker = re.fullmatch(MARKERS, name.split(".")[-1], re.I) and math.prod(array.shape) > 1
            if is_marker and name not in self._widths:
                return self.assumptions.append(
                    f'episodes: {name} may mark episodes, but does not fit the steps; save an array "episode" with a '
                    "label for each step, or go without with --episode-column none"
                )

    def _longer_in(self, arrays: dict[str, Stored]) -> set[str]:
        lengths = {name: self._step_shape(arrays[name])[0] for name in self._widths if name in arrays}
        steps = steps_in(lengths) if lengths else 0
        return {name for name, length in lengths.items() if length == steps + 1}

    def _keep_last_observations(self) -> None:
        """Each rollout that has any then gives one row: the last of each array."""
        longer = [self._longer_in(self._arrays_of(rollout)) for rollout in self._rollouts]
        self._rollouts = [rollout for rollout, names in zip(self._rollouts, longer) if names]
        observed = set().union(*longer)
        self.repeated_columns = [
            column for column, source in zip(self.columns, self._sources) if source[0] not in observed
        ]
        self.columns, self.traits = self.columns if observed else [], []

    def _find_lanes(self, arrays: dict[str, Stored]) -> None:
        shapes = [a.shape for name, a in arrays.items() if len(a.shape) == 3 and re.fullmatch(OBSERVATIONS, name, re.I)]
        if self._time_axis is None:
            has_rows = any(len(a.shape) == 2 and re.fullmatch(OBSERVATIONS, name, re.I) for name, a in arrays.items())
            if shapes and shapes[0][1] > 1 and not has_rows:
                raise ValueError("its arrays have three axes; say which is time with --time-axis 0 or --time-axis 1")
            return
        shapes = shapes or [array.shape for array in arrays.values() if len(array.shape) == 3]
        self._rollouts = [Rollout(e, self._rollouts[0].group, e) for e in range(shapes[0][1 - self._time_axis])]

    def _step_shape(self, array: Stored) -> tuple[int, ...]:
        """With time first, and without the axis of environments. Empty if it does not have that axis."""
        if self._time_axis is None:
            return array.shape
        has_lanes = len(array.shape) > 1 and array.shape[1 - self._time_axis] == len(self._rollouts)
        return (array.shape[self._time_axis], *array.shape[2:]) if has_lanes else ()

    def _add_columns(self, arrays: dict[str, Stored]) -> None:
        is_text = {name: bool(h5py.check_string_dtype(array.dtype)) for name, array in arrays.items()}
        shapes = {name: self._step_shape(array) for name, array in arrays.items()}
        lengths = {name: shape[0] for name, shape in shapes.items() if shape and arrays[name].dtype.kind in "fiub"}
        if not lengths:
            raise ValueError("no dataset holds numbers for each step")
        steps = steps_in(lengths)
        passed_over = []
        labels = self._options["episode_column"]
        axes = {name: sum(extent != 1 for extent in shape[1:]) for name, shape in shapes.items()}
        # If the actions are stacked too, the stack may be of environments.
        may_stack = not self._is_transposed and all(axes[name] < 2 for name in shapes if re.match("act", name, re.I))
        for name, shape in shapes.items():
            width = int(np.prod(shape[1:]))
            is_stack = may_stack and axes[name] == 2 and width <= MOST_STACKED and arrays[name].dtype != np.uint8
            is_row = is_stack or (axes[name] < 2 and 0 < width <= MOST_WIDTH)
            is_label = name == labels or re.fullmatch(LABELS, name, re.I)
            is_readable = bool(shape) and (name in lengths or (is_text[name] and is_label))
            if is_readable and shape[0] in (steps, steps + 1) and is_row:
                self._widths[name] = width
                # To MATLAB every vector is a matrix.
                is_vector = len(shape) == 1 or (width == 1 and "MATLAB_class" in arrays[name].dataset.attrs)
                self.columns += self._names(name, width, not is_vector, arrays)
                self._sources += [(name, index) for index in range(width)]
            elif not is_text[name]:
                passed_over.append(name)
                self.left_out.append(f"{name} (its shape, {arrays[name].shape}, is no row of numbers for each step)")
            elif not name.endswith("_names"):
                self.left_out.append(f"{name} (it holds text)")
        longer = [name for name in self._widths if shapes[name][0] > steps]
        if longer:
            self.notes.append(
                f"the last row of {', '.join(longer)} follows the last action, so it is a last observation and no step."
            )
        if usual := [name for name in passed_over if re.fullmatch(rf"act.*|{BOOKKEEPING}|{FLAGS}", name, re.I)]:
            self.notes.append(f"{', '.join(usual)}: not read, for want of a row of numbers for each step.")

    @staticmethod
    def _names(name: str, width: int, is_matrix: bool, arrays: dict[str, Stored]) -> list[str]:
        names = arrays.get(NAME_LISTS.get(name, name + "_names"))
        if names and names.shape == (width,) and h5py.check_string_dtype(names.dtype):
            return [text.decode() for text in names.read((slice(None),))]
        if width == 1 and re.fullmatch(BOOKKEEPING, name):
            return [name.removesuffix("s")]
        if (not is_matrix and name not in SHORT_NAMES) or (width == 1 and re.fullmatch(ONE_EACH, name, re.I)):
            return [name]
        return [f"{SHORT_NAMES.get(name, name)}{index}" for index in range(width)]

    def _steps_of(self, rollout: Rollout, arrays: dict[str, Stored], used: set[str]) -> int:
        shapes = {name: self._step_shape(arrays[name]) for name in self._widths if name in arrays}
        if not shapes or used - set(shapes):
            raise ValueError(f"{rollout.group.name} lacks {min((used or set(self._widths)) - set(shapes))}")
        steps = steps_in({name: shape[0] for name, shape in shapes.items()})
        for name in used:
            if shapes[name][0] not in (steps, steps + 1) or np.prod(shapes[name][1:]) != self._widths[name]:
                raise ValueError(
                    f"{rollout.group.name}: {name} has the shape {shapes[name]}, not ({steps}, {self._widths[name]})"
                )
        return steps

    def blocks(self, wanted: list[int]) -> Iterator[list[Array]]:
        sources = [(self.columns[position], *self._sources[position]) for position in wanted]
        used = {name for _, name, _ in sources if name}
        block_rows = max(1, min(32768, BLOCK_VALUES // max(1, sum(self._widths[name] for name in used))))
        for rollout in self._rollouts:
            arrays = self._arrays_of(rollout)
            self.late_columns |= set(arrays) - self._known
            steps = self._steps_of(rollout, arrays, used)
            is_last = self._options["last"]
            for begin in [steps - 1] if is_last else range(0, steps, block_rows):
                rows = np.arange(begin, min(steps, begin + block_rows))
                where: tuple[Any, ...] = (slice(-1, None) if is_last else slice(begin, begin + len(rows)),)
                if rollout.lane is not None:
                    where = (*where, rollout.lane) if self._time_axis == 0 else (rollout.lane, *where)
                values = {name: arrays[name].read(where).reshape(len(rows), -1) for name in used}
                label = np.full(len(rows), rollout.number)
                yield [values[name][:, i] if name else rows if title == "step" else label for title, name, i in sources]
