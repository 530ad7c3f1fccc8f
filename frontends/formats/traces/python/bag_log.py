"""ROS 1 and ROS 2 bags, and MCAP files of ROS 2 messages. Each number in a topic's messages is a column."""

import dataclasses
import functools
import itertools
import math
import operator
import os
import statistics
import tempfile
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader, anyreader
from rosbags.typesys import Stores, TypesysError, get_typestore

Array = np.ndarray[Any, Any]
BLOCK_VALUES = 1 << 17
#: A longer array is an image or a map.
MOST_WIDTH = 4096
#: So many messages of each topic decide which columns it has.
SURVEYED_MESSAGES = 100
SUFFIXES = {b"#ROS": ".bag", b"\x89MCA": ".mcap", b"SQLi": ".db3"}
ZSTD_SIGNATURE = b"\x28\xb5\x2f\xfd"
EPISODE_TOPIC = "/episode"
#: ROS's own chatter.
UNREAD_TOPICS = {"/rosout", "/rosout_agg", "/parameter_events", "/diagnostics", "/events/write_split"}
#: Its frames are published once, and hold for good.
STATIC_TOPIC = "/tf_static"
UNREAD_FIELDS = ("header", "layout", "child_frame_id", "structure_needs_at_least_one_member")
#: Lists of strings that name the entries of the lists beside them.
NAME_LISTS = ("name", "names", "joint_names", "interface_names")
#: A sensor that has been silent for so many of its usual periods has probably stopped.
MOST_SILENT_PERIODS = 10


def tolerant(parse: Callable[..., Any]) -> Callable[..., Any]:
    """rosbags opens no bag with a definition that it cannot parse, such as a service's. Only that topic is lost."""

    def types_or_none(*definition: str) -> Any:
        try:
            return parse(*definition)
        except TypesysError:
            return {}

    return types_or_none


anyreader.get_types_from_msg = tolerant(anyreader.get_types_from_msg)
anyreader.get_types_from_idl = tolerant(anyreader.get_types_from_idl)


def with_usual_suffix(path: str, folder: str) -> Path:
    """rosbags goes by the name, and lpcheck by the content. The folder takes a link, if one is needed."""
    if os.path.isdir(path):
        return Path(path)
    with open(path, "rb") as file:
        suffix = SUFFIXES[file.read(4)]
    if path.endswith(suffix):
        return Path(path)
    link = Path(folder, "log" + suffix)
    link.symlink_to(os.path.abspath(path))
    return link


def name_of_entry(entry: Any) -> str:
    names = (getattr(entry, field, None) for field in ("child_frame_id", "name"))
    return next((name for name in names if name and isinstance(name, str)), "")


def frame_of(message: Any) -> str:
    return str(getattr(message, "child_frame_id", "") or getattr(getattr(message, "header", None), "frame_id", ""))


@functools.cache
def fields_of(kind: type) -> tuple[list[str], list[str]]:
    """Those to read, and those of them that may be lists of names. Constants are the fields that have defaults."""
    fields = [field.name for field in dataclasses.fields(kind) if field.default is dataclasses.MISSING]
    return [field for field in fields if field not in UNREAD_FIELDS], [field for field in NAME_LISTS if field in fields]


class Numbers:
    """Those of one message, by column. Joints and frames may come in another order in each, so their names count."""

    def __init__(self, message: Any, name: str) -> None:
        self.values: dict[str, Any] = {}
        #: The fields that lead to each column or array.
        self.paths: dict[str, tuple[str, ...]] = {}
        self.left_out: dict[str, str] = {}
        self._add_fields(message, name, (), [])

    def _add(self, value: Any, name: str, path: tuple[str, ...], labels: list[str]) -> None:
        if isinstance(value, (int, float, np.generic)):
            self.values[name], self.paths[name] = value, path
        elif isinstance(value, (list, np.ndarray)):
            self._add_list(value, name, path, labels)
        elif dataclasses.is_dataclass(value):
            self._add_fields(value, name, path, labels)
        else:
            self.left_out[name] = "it holds text"

    def _add_list(self, items: Any, name: str, path: tuple[str, ...], labels: list[str]) -> None:
        is_array = isinstance(items, np.ndarray)
        if len(items) > MOST_WIDTH or (is_array and items.dtype == np.uint8):
            self.left_out[name] = "it holds bytes" if len(items) <= MOST_WIDTH else "it is too long"
        elif not is_array and items and isinstance(items[0], str):
            self.left_out[name] = "it holds text"
        else:
            # The points of a trajectory are times, and each has an entry for each joint.
            is_labelled = len(items) == len(labels) and path[-1] != "points"
            names = labels if is_labelled else [] if is_array else list(map(name_of_entry, items))
            is_named = len(set(names) - {""}) == len(items)
            for index, item in enumerate(items):
                column = f"{name}/{names[index]}" if is_named else f"{name}[{index}]"
                self._add(item, column, path, [] if is_labelled else labels)

    def _add_fields(self, message: Any, name: str, path: tuple[str, ...], labels: list[str]) -> None:
        fields, name_lists = fields_of(message.__class__)
        for field in name_lists:
            names = getattr(message, field)
            if isinstance(names, list) and all(isinstance(each, str) for each in names):
                labels, fields = names, [other for other in fields if other != field]
        for field in fields:
            column = name if fields == ["data"] and not labels else f"{name}/{field}"
            self._add(getattr(message, field), column, (*path, field), labels)


def has_float32(store: Any, kind: str, path: tuple[str, ...]) -> bool:
    """Whether the number at that path of fields is a float32, and so stands for its own shortest decimal."""
    fields = dict(store.fielddefs[kind][1])
    field = fields.get(path[0])
    if field is None:
        return False
    detail = field[1]
    if isinstance(detail, tuple) and isinstance(detail[0], tuple):
        detail = detail[0][1]
    return has_float32(store, detail, path[1:]) if isinstance(detail, str) else bool(detail[0] == "float32")


class Log:
    def __init__(self, path: str, options: dict[str, Any]) -> None:
        self.files = [str(file) for file in Path(path).iterdir()] if os.path.isdir(path) else [path]
        self.notes: list[str] = []
        self.left_out: list[str] = []
        self.traits: list[str] = []
        self.late_columns: set[str] = set()
        self.late_assumptions: list[str] = []
        self._options = options
        #: What stands for a value that a message lacks. --hold fills a NaN, but not an infinity.
        self._absent = math.inf if options["fills_gaps"] else math.nan
        self._open(path)
        #: By column.
        self._topics: dict[str, str] = {}
        self._types: dict[str, Any] = {"time": np.float64, "episode": np.float64}
        self._periods: dict[str, float] = {}
        #: By topic.
        self._frames: dict[str, set[str]] = {}
        for topic, info in self._reader.topics.items():
            if info.msgtype not in self._reader.typestore.fielddefs:
                self.notes.append(f"{topic} was not read, since the bag does not define one type of message for it.")
                self.left_out.append(f"{topic} (the bag does not define one type of message for it)")
            elif topic in UNREAD_TOPICS:
                self.left_out.append(f"{topic} (it is ROS's own)")
            else:
                self._survey(topic, info)
        self._choose_steps(options["steps_at"])
        has_episodes = EPISODE_TOPIC in self._topics or not options["has_episode_flags"]
        self.columns = ["time", "episode"] if has_episodes else ["time"]
        self.columns += [name for name in self._topics if name != EPISODE_TOPIC]

    def _open(self, path: str) -> None:
        # Bags from before ROS 2 Iron hold no definitions, and can be read as far as their types are standard.
        try:
            with tempfile.TemporaryDirectory(prefix="lpcheck-") as folder:
                file = with_usual_suffix(path, folder)
                self._reader = AnyReader([file], default_typestore=get_typestore(Stores.LATEST))
                self._reader.open()
        except TypesysError as error:
            raise ValueError(f"the bag's definitions of its types cannot be used: {error}") from error
        except Exception as error:
            if "Profile is not ros2" in str(error):
                raise ValueError("only MCAP files of ROS 2 messages are read, and this has another profile") from error
            raise ValueError(
                f"the bag cannot be opened: {error} If the recording was cut short, mend it with rosbag reindex, "
                "ros2 bag reindex or mcap recover"
            ) from error
        weakref.finalize(self, self._reader.close)

    def _numbers(self, message: Any, topic: str) -> Numbers:
        """Where several frames share a topic, each has columns of its own."""
        frame, frames = frame_of(message), self._frames[topic]
        is_only_frame = len(frames) == 1 and frame in frames
        return Numbers(message, topic if is_only_frame or not frame else f"{topic}/{frame}")

    def _survey(self, topic: str, info: Any) -> None:
        def messages() -> Iterator[tuple[int, Any]]:
            for connection, time, data in itertools.islice(self._reader.messages(info.connections), SURVEYED_MESSAGES):
                if bytes(data[:4]) == ZSTD_SIGNATURE:
                    raise ValueError("its messages are compressed with zstd; give the bag's folder, with metadata.yaml")
                yield time, self._reader.deserialize(data, connection.msgtype)

        fields = dict(self._reader.typestore.fielddefs[info.msgtype][1])
        has_frames = "header" in fields or "child_frame_id" in fields
        self._frames[topic] = {frame_of(message) for _, message in messages()} if has_frames else {""}
        times: dict[str, list[int]] = {}
        left_out: dict[str, str] = {}
        for time, message in messages():
            numbers = self._numbers(message, topic)
            left_out |= numbers.left_out
            for name, path in numbers.paths.items():
                times.setdefault(name, []).append(time)
                if name not in self._topics:
                    is_single = has_float32(self._reader.typestore, info.msgtype, path)
                    self._topics[name], self._types[name] = topic, np.float32 if is_single else np.float64
        self.left_out += [f"{name} ({reason})" for name, reason in left_out.items()]
        if not times and not left_out:
            self.left_out.append(f"{topic} (it holds no numbers)")
        for name, own in times.items():
            # The longest silence is the one in doubt, so it does not count towards what is usual.
            self._periods[name] = statistics.fmean(sorted(np.diff(own).tolist())[:-1] or [0])

    def _choose_steps(self, topic: str | None) -> None:
        topics = sorted(set(self._topics.values()) - {EPISODE_TOPIC})
        if not topics:
            raise ValueError("no topic holds numbers")
        if topic is not None and topic not in topics:
            raise ValueError(f"--steps-at: no topic {topic} holds numbers (those that do are {', '.join(topics)})")
        self._step_topics = set(topics) if topic is None else {topic}
        self.traits += [] if topic is None else ["holds values"]
        if topic is not None and len(topics) > 1:
            self.notes.append(f"a step is a message of {topic}, and other topics hold their last value.")
        elif len(topics) > 1:
            self.notes.append(
                f"each time of a message is a row, with gaps for the other topics. --steps-at {topics[0]}, say, makes "
                "a step of each message of that topic, at which the others hold their last value."
            )

    def _values(self, connection: Any, data: bytes, positional: list[str]) -> dict[str, Any]:
        """An entry that is known only by its position is gone once a message lacks it. One with a name is not."""
        values = self._numbers(self._reader.deserialize(data, connection.msgtype), connection.topic).values
        if not values.keys() <= self._topics.keys():
            self.late_columns |= values.keys() - self._topics.keys()
        if self._options["fills_gaps"]:
            values = {key: self._absent if value != value else value for key, value in values.items()}
        return dict.fromkeys(positional, self._absent) | values if positional else values

    def _messages(self, keys: list[str]) -> Iterator[tuple[int, dict[str, Any], list[dict[str, Any]]]]:
        """At each time, the values of topics that make no steps, and a row for each turn of those that do."""
        positional: dict[str, list[str]] = {self._topics[key]: [] for key in keys}
        for key in keys:
            positional[self._topics[key]] += [key] if "[" in key else []
        connections = [each for each in self._reader.connections if each.topic in {*positional, *self._step_topics}]
        for time, messages in itertools.groupby(self._reader.messages(connections), operator.itemgetter(1)):
            others: dict[str, Any] = {}
            rows: list[dict[str, Any]] = []
            counts: dict[str, int] = {}
            for connection, _, data in messages:
                topic = connection.topic
                values = self._values(connection, data, positional[topic]) if topic in positional else {}
                if topic not in self._step_topics:
                    others.update(values)
                    continue
                turn = counts[topic] = counts.get(topic, -1) + 1
                if turn == len(rows):
                    rows.append({})
                rows[turn].update(values)
            yield time, others, rows

    def _rows(self, keys: list[str], judged: set[str]) -> Iterator[dict[str, Any]]:
        start, max_age = self._reader.start_time, self._options["max_age"]
        lasting = {key for key in keys if self._topics[key] in (EPISODE_TOPIC, STATIC_TOPIC)}
        holdable = set(keys) if self._options["steps_at"] else {EPISODE_TOPIC}
        #: By column: the last value, with its time and step.
        held: dict[str, tuple[Any, int, int]] = {}
        #: By topic: the most steps for which a value was held, if that was too long.
        stale: dict[str, int] = {}
        step = 0
        for time, others, rows in self._messages(keys):
            for key in others.keys() & holdable:
                held[key] = others[key], time, step - 1
            for row in rows:
                for key in row.keys() & holdable:
                    held[key] = row[key], time, step
                for key in held.keys() - row.keys():
                    row[key], last_time, last_step = held[key]
                    if key in lasting or not math.isfinite(row[key]):
                        continue
                    age, patience = step - last_step, MOST_SILENT_PERIODS * self._periods[key]
                    is_silent = age > MOST_SILENT_PERIODS and time - last_time > patience
                    if max_age is None and is_silent and key in judged:
                        stale[self._topics[key]] = max(age, stale.get(self._topics[key], 0))
                    elif is_silent if max_age is None else age > max_age:
                        row[key] = self._absent
                row["time"] = (time - start) / 1e9
                yield row
                step += 1
        self.late_assumptions += [
            f"held-value: a value of {topic} was held for {age:,} steps, far longer than its usual period; accept that "
            f"with --max-age {age}, or give a lower limit, past which it is missing"
            for topic, age in stale.items()
        ]

    def blocks(self, wanted: list[int]) -> Iterator[list[Array]]:
        names = [self.columns[position] for position in wanted]
        keys = [EPISODE_TOPIC if name == "episode" else name for name in names]
        judged = {self.columns[position] for position in self._options.get("judged", wanted)}
        rows = self._rows([key for key in keys if key in self._topics], judged)
        defaults = [0 if key == EPISODE_TOPIC and key not in self._topics else math.nan for key in keys]
        values = (list(map(row.get, keys, defaults)) for row in rows)
        while block := list(itertools.islice(values, max(1, min(8192, BLOCK_VALUES // len(keys))))):
            matrix = np.array(block, dtype=float)
            yield [matrix[:, c].astype(self._types[name]) for c, name in enumerate(names)]
