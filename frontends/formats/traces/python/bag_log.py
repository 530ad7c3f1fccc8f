"""ROS 1 and ROS 2 bags, and MCAP files of ROS 2 messages. Each number in a topic's messages is a column."""

import atexit
import dataclasses
import itertools
import math
import operator
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

Array = np.ndarray[Any, Any]
BLOCK_VALUES = 1 << 17
#: A longer array is an image or a map.
MOST_WIDTH = 4096
#: So many messages of each topic decide which columns it has.
SURVEYED_MESSAGES = 100
SUFFIXES = {b"#ROS": ".bag", b"\x89MCA": ".mcap", b"SQLi": ".db3"}
EPISODE_TOPIC = "/episode"
#: ROS's own chatter.
UNREAD_TOPICS = {"/rosout", "/rosout_agg", "/parameter_events", "/diagnostics", "/events/write_split"}


def with_usual_suffix(path: str) -> Path:
    """rosbags goes by the name, and lpcheck by the content."""
    if os.path.isdir(path):
        return Path(path)
    with open(path, "rb") as file:
        suffix = SUFFIXES[file.read(4)]
    if path.endswith(suffix):
        return Path(path)
    folder = tempfile.mkdtemp(prefix="lpcheck-")
    atexit.register(shutil.rmtree, folder)
    link = Path(folder, "log" + suffix)
    link.symlink_to(os.path.abspath(path))
    return link


def add_numbers(value: Any, name: str, found: dict[str, Any]) -> None:
    if isinstance(value, (int, float, np.generic)):
        found[name] = value
    elif isinstance(value, (list, np.ndarray)):
        if len(value) <= MOST_WIDTH and not (isinstance(value, np.ndarray) and value.dtype == np.uint8):
            for index, item in enumerate(value):
                add_numbers(item, f"{name}[{index}]", found)
    elif dataclasses.is_dataclass(value):
        add_fields(value, name, found)


def add_fields(message: Any, name: str, found: dict[str, Any]) -> None:
    # Constants are the fields that have defaults.
    fields = [field.name for field in dataclasses.fields(message) if field.default is dataclasses.MISSING]
    fields = [field for field in fields if field not in ("header", "layout", "structure_needs_at_least_one_member")]
    labels = getattr(message, "name", None)
    for field in fields:
        value = getattr(message, field)
        # Joints may come in another order in each message.
        if isinstance(labels, list) and isinstance(value, np.ndarray) and len(value) == len(labels):
            found.update((f"{name}/{field}/{label}", item) for label, item in zip(labels, value))
        else:
            add_numbers(value, name if fields == ["data"] else f"{name}/{field}", found)


def has_float32(store: Any, kind: str, path: list[str]) -> bool:
    """Whether the number at that path of fields is a float32, and so stands for its own shortest decimal."""
    fields = dict(store.fielddefs[kind][1])
    field = fields.get(path[0].split("[")[0] if path else "data")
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
        self._open(path)
        #: By column.
        self._topics: dict[str, str] = {}
        self._types: dict[str, Any] = {"time": np.float64, "episode": np.float64}
        for topic, info in self._reader.topics.items():
            if info.msgtype not in self._reader.typestore.fielddefs:
                self.notes.append(f"{topic} was not read, since the bag does not define one type for it.")
            elif topic not in UNREAD_TOPICS:
                self._survey(topic, info)
        self._choose_steps(options["steps_at"])
        has_episodes = EPISODE_TOPIC in self._topics or not options["has_episode_flags"]
        self.columns = ["time", "episode"] if has_episodes else ["time"]
        self.columns += [name for name in self._topics if name != EPISODE_TOPIC]

    def _open(self, path: str) -> None:
        # Bags from before ROS 2 Iron hold no definitions, and can be read as far as their types are standard.
        try:
            self._reader = AnyReader([with_usual_suffix(path)], default_typestore=get_typestore(Stores.LATEST))
            self._reader.open()
        except Exception as error:
            if "Profile is not ros2" in str(error):
                raise ValueError("only MCAP files of ROS 2 messages are read, and this has another profile") from error
            raise ValueError(
                f"the bag cannot be opened: {error} If the recording was cut short, mend it with rosbag reindex, "
                "ros2 bag reindex or mcap recover"
            ) from error

    def _numbers(self, connection: Any, data: bytes) -> dict[str, Any]:
        found: dict[str, Any] = {}
        add_fields(self._reader.deserialize(data, connection.msgtype), connection.topic, found)
        return found

    def _survey(self, topic: str, info: Any) -> None:
        for connection, _, data in itertools.islice(self._reader.messages(info.connections), SURVEYED_MESSAGES):
            for name in self._numbers(connection, data):
                if name not in self._topics:
                    fields = name.removeprefix(topic).split("/")[1:]
                    is_single = has_float32(self._reader.typestore, info.msgtype, fields)
                    self._topics[name], self._types[name] = topic, np.float32 if is_single else np.float64

    def _choose_steps(self, topic: str | None) -> None:
        topics = sorted(set(self._topics.values()) - {EPISODE_TOPIC})
        if not topics:
            raise ValueError("no topic holds numbers")
        if topic is not None and topic not in topics:
            raise ValueError(f"--steps-at: no topic {topic} holds numbers (those that do are {', '.join(topics)})")
        self._step_topics = set(topics) if topic is None else {topic}
        if topic is not None and len(topics) > 1:
            self.notes.append(f"a step is a message of {topic}, and other topics hold their last value.")
        elif len(topics) > 1:
            self.notes.append(
                f"each time of a message is a row, with gaps for the other topics. --steps-at {topics[0]}, say, makes "
                "a step of each message of that topic, at which the others hold their last value."
            )

    def _rows(self, topics: set[str]) -> Iterator[dict[str, Any]]:
        """Messages of one time share a row, unless a topic that makes steps comes twice."""
        connections = [each for each in self._reader.connections if each.topic in topics | self._step_topics]
        start = self._reader.start_time
        held: dict[str, Any] = {} if EPISODE_TOPIC in self._topics else {EPISODE_TOPIC: 0}
        for time, messages in itertools.groupby(self._reader.messages(connections), operator.itemgetter(1)):
            rows: list[dict[str, Any]] = []
            counts: dict[str, int] = {}
            for connection, _, data in messages:
                numbers = self._numbers(connection, data) if connection.topic in topics else {}
                if connection.topic not in self._step_topics:
                    held.update(numbers)
                    continue
                turn = counts[connection.topic] = counts.get(connection.topic, -1) + 1
                if turn == len(rows):
                    rows.append({"time": (time - start) / 1e9})
                rows[turn].update(numbers)
            yield from (held | row for row in rows)

    def blocks(self, wanted: list[int]) -> Iterator[list[Array]]:
        names = [self.columns[position] for position in wanted]
        keys = [EPISODE_TOPIC if name == "episode" else name for name in names]
        rows = self._rows({self._topics[key] for key in keys if key in self._topics})
        values = ([row.get(key, math.nan) for key in keys] for row in rows)
        while block := list(itertools.islice(values, max(1, min(8192, BLOCK_VALUES // len(keys))))):
            matrix = np.array(block, dtype=float)
            yield [matrix[:, c].astype(self._types[name]) for c, name in enumerate(names)]
