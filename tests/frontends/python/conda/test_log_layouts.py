"""No group, frame or column of HDF5, Parquet or a bag is dropped or mixed with another."""

import os

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rosbags import rosbag2
from rosbags.typesys import Stores, get_typestore
from support import refusal, result, write
from support.logs import assumed, rows_of, verified

RANDOM = np.random.default_rng(0)
STORE = get_typestore(Stores.ROS2_JAZZY)


def hdf5(tmp_path, arrays):
    with h5py.File(tmp_path / "log.h5", "w") as file:
        file.update(arrays)
    return tmp_path / "log.h5"


@pytest.mark.parametrize(
    "groups",
    [
        ["success/episode_0", "success/episode_1", "timeout/episode_2"],
        ["train/episode_0", "train/episode_1", "val/episode_0"],
        ["episode_0", "episode_1", "episode_2_fell"],
        ["trial_0", "trial_1", "trial_2"],
        ["run_0/ep0", "run_0/ep1", "run_1/ep0"],
        ["data/demo_0", "data/demo_1", "worst"],
    ],
)
def test_every_episode_of_hdf5_is_read(groups, tmp_path):
    arrays = {f"{group}/actions": np.full((5, 1), 9 * (group == groups[-1])) for group in groups}
    path = hdf5(tmp_path, arrays | {f"{group}/obs": np.zeros((5, 2)) for group in groups} | {"meta/gains": [1, 2]})
    rows = rows_of(path)
    assert list(rows.episode) == list(np.repeat(range(3), 5)) and list(rows.a0) == [0] * 10 + [9] * 5
    assert result("inspect", path)["left_out"] == ["meta/gains (it is in no episode)"]
    verified(path, "a0 <= 1", code=1)


def test_what_hdf5_leaves_out_is_listed(tmp_path):
    arrays = {f"episode_{n}/obs": np.zeros((5, 2)) for n in range(2)}
    others = {"episode_0/image": np.zeros((5, 8, 8), "u1"), "episode_0/seed": 1, "episode_1/force": np.zeros(5)}
    path = hdf5(tmp_path, arrays | others)
    assert sorted(part.split()[0] for part in result("inspect", path)["left_out"]) == ["force", "image", "seed"]
    verified(path, "obs0 <= 0")


def test_hdf5_with_a_column_for_each_step(tmp_path):
    q = np.linspace([0, 0, 0], [3, 1, 1], 200).T
    path = hdf5(tmp_path, {"q": q, "t": np.arange(200.0)[None]})
    assert verified(path, "q0 <= 2", code=1)["trace"]["steps"] == 200
    assert assumed(verified(path, "q0 <= 3", code=3)) == ["time-axis"]
    assert (rows_of(path, "--time-axis", 1).filter(like="q").to_numpy() == q.T).all()
    verified(hdf5(tmp_path, {"episode_0/q": q[:, :90], "episode_1/q": q}), "q0 <= 3")


def test_last_observations_of_hdf5(tmp_path):
    fell = np.array([[0], [0], [0], [0.5]])
    actions = {f"episode_{n}/actions": np.zeros((3, 1)) for n in range(2)}
    path = hdf5(tmp_path, actions | {"episode_0/obs": np.zeros((3, 1)), "episode_1/obs": fell})
    verified(path, "obs0 <= 0.2", code=1)
    verified(path, "obs0 <= 0.2", "--where", "episode == 0")
    verified(path, "obs0 + a0 <= 0.2")
    verified(hdf5(tmp_path, {"obs": fell, "actions": np.zeros((3, 1))}), "obs0 <= 0.2", code=1)
    lanes = {"obs": np.stack([0 * fell, fell], axis=1), "actions": np.zeros((3, 2, 1))}
    verified(hdf5(tmp_path, lanes), "obs0 <= 0.2", "--time-axis", 0, code=1)


@pytest.mark.parametrize("module_path", ["", ":", "."])
def test_nothing_is_imported_from_the_working_folder(module_path, tmp_path):
    path = hdf5(tmp_path, {"x": np.zeros(5)})
    for module in ("signal", "json", "typing", "re", "enum", "linecache", "sitecustomize", "h5py", "numpy"):
        write(tmp_path / f"{module}.py", "open('it_ran.txt', 'w').close()\n")
    assert result("inspect", path, cwd=tmp_path, env=os.environ | {"PYTHONPATH": module_path})["rows"] == 5
    assert not (tmp_path / "it_ran.txt").exists()


def test_matrices_and_tensors_of_parquet(tmp_path):
    joints, imu = RANDOM.normal(size=(5, 2, 3)), RANDOM.normal(size=(5, 3))
    columns = {
        "joints": [*joints[:4].tolist(), None],
        "imu": pa.FixedShapeTensorArray.from_numpy_ndarray(imu),
        "ragged": [[[1.0], [2.0]]] * 4 + [[[1.0], [2.0, 3.0]]],
        "image": [b"PNG"] * 5,
    }
    pq.write_table(pa.table(columns), path := tmp_path / "log.parquet")
    rows = rows_of(path)
    assert (rows.filter(like="imu").to_numpy() == imu).all() and rows.joints5.isna().sum() == 1
    assert (rows.filter(like="joints").to_numpy()[:4] == joints[:4].reshape(4, 6)).all()
    assert result("inspect", path)["left_out"] == ["ragged (its lists differ in length)", "image (it holds binary)"]
    pq.write_table(pa.table({"late": [[[1.0], [2.0]]] * 300 + [[[1.0], [2.0, 3.0]]]}), path)
    assert "row 300: late holds 2 numbers, not 1" in refusal("inspect", path)


def message(kind, *fields):
    return STORE.types[kind.replace("/", "/msg/")](*fields)


def header(frame=""):
    return message("std_msgs/Header", message("builtin_interfaces/Time", 0, 0), frame)


def number(value):
    return message("std_msgs/Float64", value)


def bag(tmp_path, messages):
    """Takes the time in milliseconds, the topic and the message."""
    with rosbag2.Writer(tmp_path / "bag", version=9, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        kinds = {topic: each.__msgtype__ for _, topic, each in messages}
        topics = {topic: writer.add_connection(topic, kind, typestore=STORE) for topic, kind in kinds.items()}
        for time, topic, each in sorted(messages, key=lambda entry: entry[0]):
            writer.write(topics[topic], time * 10**6, STORE.serialize_cdr(each, each.__msgtype__))
    return tmp_path / "bag"


def ranges_in(path):
    return {column["name"]: (column["low"], column["high"]) for column in result("inspect", path)["columns"]}


def test_frames_have_columns_of_their_own(tmp_path):
    def transforms(frame, x):
        rotation = message("geometry_msgs/Quaternion", 0, 0, 0, 1)
        transform = message("geometry_msgs/Transform", message("geometry_msgs/Vector3", x, 0, 0), rotation)
        return message("tf2_msgs/TFMessage", [message("geometry_msgs/TransformStamped", header(), frame, transform)])

    turns = [("odom", 40) if k % 2 else ("base_link", k) for k in range(12)]
    heat = [(k, "/heat", message("sensor_msgs/Temperature", header(name), x, 0)) for k, (name, x) in enumerate(turns)]
    path = bag(tmp_path, [(k, "/tf", transforms(*turn)) for k, turn in enumerate(turns)] + heat)
    found = ranges_in(path)
    for column in ("/tf/transforms/{}/transform/translation/x", "/heat/{}/temperature"):
        assert (found[column.format("base_link")], found[column.format("odom")]) == ((0, 10), (40, 40))
    held = rows_of(path, "--steps-at", "/tf")["/tf/transforms/base_link/transform/translation/x"]
    assert list(held) == [k - k % 2 for k in range(12)]


def test_the_joints_of_a_trajectory_follow_their_names(tmp_path):
    def command(joints):
        others = [np.zeros(0)] * 3 + [message("builtin_interfaces/Duration", 0, 0)]
        point = message("trajectory_msgs/JointTrajectoryPoint", np.array(list(joints.values())), *others)
        return message("trajectory_msgs/JointTrajectory", header(), list(joints), [point, point])

    orders = [{"hip": 0.1, "knee": 2.0}, {"knee": 2.0, "hip": 0.1}]
    found = ranges_in(bag(tmp_path, [(k, "/cmd", command(joints)) for k, joints in enumerate(orders)]))
    assert (found["/cmd/points[1]/positions/hip"], found["/cmd/points[0]/positions/knee"]) == ((0.1, 0.1), (2, 2))


@pytest.mark.parametrize("options", [["--steps-at", "/speed"], ["--hold", "*"]])
def test_an_entry_that_the_last_message_lacks_is_not_held(options, tmp_path):
    layout = message("std_msgs/MultiArrayLayout", [], 0)
    arrays = [message("std_msgs/Float64MultiArray", layout, np.array([1.0, 7.0][: 1 + (k < 3)])) for k in range(8)]
    speeds = [(k, "/speed", number(k)) for k in range(8)]
    path = bag(tmp_path, [(k, "/obstacles", arrays[k]) for k in range(8)] + speeds)
    assert verified(path, '"/obstacles[1]" <= 7', *options, "--drop-missing", code=3)["trace"]["steps"] == 3


def test_a_topic_that_stops_is_not_held_unasked(tmp_path):
    topics = {"/cmd": range(0, 3000, 10), "/slow": range(0, 3000, 500), "/tilt": range(0, 60, 10)}
    path = bag(tmp_path, [(time, topic, number(0.01)) for topic, times in topics.items() for time in times])
    steps = ["--steps-at", "/cmd"]
    verified(path, '"/slow" <= 0.1', *steps)
    assert "--max-age 295" in verified(path, '"/tilt" <= 0.1', *steps, code=3)["assumptions"][0]["message"]
    verified(path, '"/tilt" <= 0.1', *steps, "--max-age", 295)
    assert rows_of(path, *steps)["/tilt"].count() < 20
