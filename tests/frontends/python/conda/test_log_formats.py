"""HDF5, Parquet, bags and MCAP, as their own libraries write them, against the arrays that went in."""

import io
import json
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

import lpcheck

RANDOM = np.random.default_rng(0)
ANY = lpcheck.parse("neuron z0 {\n0: true\nwhen (-inf, inf) -> 0\n}\n")


def rows_of(path, tmp_path, **options):
    lpcheck.query(ANY, "true", trace=path, rows=tmp_path / "rows.csv", **options)
    return pd.read_csv(tmp_path / "rows.csv", float_precision="round_trip")


def as_printed(values):
    """A float32 stands for its shortest decimal."""
    return np.asarray(values).astype(str).astype(float)


def test_minari(tmp_path):
    (tmp_path / "walk-v0/data").mkdir(parents=True)
    lengths = [3 + episode for episode in range(12)]
    observations = [RANDOM.normal(size=(length + 1, 2)).astype(np.float32) for length in lengths]
    with h5py.File(tmp_path / "walk-v0/data/main_data.hdf5", "w") as file:
        for episode, length in enumerate(lengths):
            group = file.create_group(f"episode_{episode}")
            group["observations"], group["actions"] = observations[episode], np.arange(length)
            group["rewards"], group["terminations"] = np.full(length, 2.0), np.arange(length) == length - 1
            group["infos/speed"] = np.ones(length + 1)
    rows = rows_of(tmp_path / "walk-v0", tmp_path)
    assert list(rows.episode) == list(np.repeat(range(12), lengths)) and rows.step.equals(rows.a0)
    expected = np.vstack([each[:-1] for each in observations])
    assert (rows[["observations0", "observations1"]].to_numpy() == as_printed(expected)).all()
    found = lpcheck.inspect(tmp_path / "walk-v0/data/main_data.hdf5")
    assert found["return"] == 2 * np.mean(lengths) and "last row of" in found["notes"][0]


def test_robomimic(tmp_path):
    positions = RANDOM.normal(size=(3, 5, 3))
    with h5py.File(tmp_path / "demo.hdf5", "w") as file:
        for demo in range(3):
            group = file.create_group(f"data/demo_{demo}")
            group["obs/eef_pos"], group["obs/image"] = positions[demo], np.zeros((5, 8, 8, 3), np.uint8)
            group["actions"], group["rewards"], group["dones"] = np.zeros((5, 2)), np.ones(5), np.ones(5, int)
        file["mask/train"] = np.array([b"demo_0"])
    rows = rows_of(tmp_path / "demo.hdf5", tmp_path)
    assert (rows.filter(like="obs.").to_numpy() == positions.reshape(15, 3)).all() and rows.episode.nunique() == 3
    with h5py.File(tmp_path / "demo.hdf5", "a") as file:
        del file["data/demo_2/obs/eef_pos"]
        file["data/demo_2/obs/eef_pos"] = np.zeros((3, 3))
    with pytest.raises(lpcheck.Error, match=r"demo_2: obs.eef_pos has the shape \(3, 3\), not \(5, 3\)"):
        rows_of(tmp_path / "demo.hdf5", tmp_path)


def test_hdf5_arrays_of_steps(tmp_path):
    states = RANDOM.normal(size=(20_000, 2))
    with h5py.File(tmp_path / "log", "w") as file:
        file.create_dataset("states", data=states, compression="gzip")
        file["state_names"], file["limits"] = ["x", "θ"], np.zeros(2)
        file["rewards"], file["timeouts"] = np.ones(20_000), np.arange(20_000) % 50 == 49
        file["imu"] = np.rec.fromarrays([states[:, 0], np.arange(20_000)], names="pitch,count")
    rows = rows_of(tmp_path / "log", tmp_path)
    assert (rows[["x", "θ"]].to_numpy() == states).all() and rows["imu.pitch"].equals(rows.x)
    assert lpcheck.inspect(tmp_path / "log")["return"] == 50


@pytest.mark.parametrize("time_axis", [0, 1])
def test_hdf5_of_several_environments(time_axis, tmp_path):
    observations = RANDOM.normal(size=(3, 7, 2))
    with h5py.File(tmp_path / "log.h5", "w") as file:
        file["obs"] = observations if time_axis else observations.swapaxes(0, 1)
        file["rewards"] = np.ones((3, 7) if time_axis else (7, 3))
    with pytest.raises(lpcheck.Error, match="time_axis"):
        lpcheck.inspect(tmp_path / "log.h5")
    rows = rows_of(tmp_path / "log.h5", tmp_path, time_axis=time_axis)
    assert (rows[["obs0", "obs1"]].to_numpy() == observations.reshape(21, 2)).all()
    assert list(rows.groupby("episode").reward.sum()) == [7, 7, 7]


def test_parquet(tmp_path):
    x = RANDOM.normal(size=10_000).astype(np.float32)
    columns = {
        "episode": pa.array([f"run {row // 100}" for row in range(10_000)]).dictionary_encode(),
        "x": x,
        "z": pa.array([None if row == 9000 else [row, -row] for row in range(10_000)]),
        "arm": pa.array([{"grip": row % 2 == 0} for row in range(10_000)]),
        "stamp": pa.array(np.arange(10_000) * 20, pa.timestamp("ms")),
    }
    pq.write_table(pa.table(columns), tmp_path / "log.parquet", row_group_size=3000)
    rows = rows_of(tmp_path / "log.parquet", tmp_path)
    assert (rows.x == as_printed(x)).all() and rows.episode[9999] == "run 99" and rows.stamp[50] == 1
    assert list(rows["arm.grip"][:2]) == [1, 0] and rows.z1[9001] == -9001
    with pytest.raises(lpcheck.Error, match='row 9000: column "z0" is empty'):
        lpcheck.check(ANY, tmp_path / "log.parquet")
    with pytest.raises(lpcheck.Error, match='"episode" holds text'):
        lpcheck.check(ANY, tmp_path / "log.parquet", where="episode > 1")
    pq.write_table(pa.table({"z": [[1.0, 2.0], [3.0], [4.0, 5.0, 6.0]]}), tmp_path / "log.parquet")
    with pytest.raises(lpcheck.Error, match="row 1: z holds 1 numbers, not 2"):
        lpcheck.check(ANY, tmp_path / "log.parquet")


def test_lerobot(tmp_path):
    for folder in ("set/meta", "set/data/chunk-000"):
        (tmp_path / folder).mkdir(parents=True)
    (tmp_path / "set/meta/info.json").write_text("{}")
    states = RANDOM.normal(size=(3, 4, 2))
    for episode in range(3):
        frame = pd.DataFrame({"observation.state": list(states[episode]), "frame_index": range(4), "next.reward": 0.5})
        frame.assign(episode_index=episode).to_parquet(tmp_path / f"set/data/chunk-000/episode_{episode:06}.parquet")
    rows = rows_of(tmp_path / "set", tmp_path)
    assert (rows.filter(like="observation.state").to_numpy() == states.reshape(12, 2)).all()
    assert lpcheck.inspect(tmp_path / "set")["return"] == 2
    with pytest.raises(lpcheck.Error, match="would replace"):
        lpcheck.query(ANY, "true", trace=tmp_path / "set", rows=tmp_path / "set/data/chunk-000/episode_000001.parquet")


def write_bag(path, kind):
    """Joints every 20 ms, whose order alternates, and a type of the robot's own every 50 ms."""
    store = get_typestore(Stores.ROS1_NOETIC if kind == "ros1" else Stores.ROS2_JAZZY)
    store.register(get_types_from_msg("uint8 STANDING=1\nfloat32 pitch\nfloat64[2] feet", "robot/msg/Body"))
    types = store.types
    header = types["std_msgs/msg/Header"](
        **({"seq": 0} if kind == "ros1" else {}), stamp=types["builtin_interfaces/msg/Time"](0, 0), frame_id=""
    )
    messages = [(10 + 50 * k, "/body", types["robot/msg/Body"](k / 10, np.array([k, -k], float))) for k in range(4)]
    for k in range(10):
        names, position = (["hip", "knee"], [k, 100 + k]) if k % 2 else (["knee", "hip"], [100 + k, k])
        joints = types["sensor_msgs/msg/JointState"](header, names, np.array(position, float), np.zeros(0), np.zeros(0))
        messages.append((20 * k, "/joint_states", joints))
    plugin = rosbag2.StoragePlugin.MCAP if kind == "mcap" else rosbag2.StoragePlugin.SQLITE3
    serialize = store.serialize_ros1 if kind == "ros1" else store.serialize_cdr
    with rosbag1.Writer(path) if kind == "ros1" else rosbag2.Writer(path, version=9, storage_plugin=plugin) as writer:
        kinds = {topic: message.__msgtype__ for _, topic, message in messages}
        topics = {topic: writer.add_connection(topic, name, typestore=store) for topic, name in kinds.items()}
        for time, topic, message in sorted(messages, key=lambda entry: entry[0]):
            writer.write(topics[topic], 10**18 + time * 10**6, serialize(message, message.__msgtype__))


@pytest.mark.parametrize("kind, inside", [("ros1", None), ("db3", None), ("db3", "*.db3"), ("mcap", "*.mcap")])
def test_bags(kind, inside, tmp_path):
    path = tmp_path / "walk"
    write_bag(path, kind)
    path = next(path.glob(inside)) if inside else path
    rows = rows_of(path, tmp_path, steps_at="/joint_states")
    joints = ["/joint_states/position/knee", "/joint_states/position/hip"]
    assert list(rows) == ["time", "episode", "/body/pitch", "/body/feet[0]", "/body/feet[1]", *joints]
    assert rows[joints].to_numpy().tolist() == [[100 + k, k] for k in range(10)]
    assert list(rows["/body/pitch"].fillna(-1)) == [-1, 0, 0, 0.1, 0.1, 0.1, 0.2, 0.2, 0.3, 0.3]
    assert list(rows.time) == [k * 20 / 1000 for k in range(10)]
    # The two topics meet at 60 and 160 ms.
    found = lpcheck.inspect(path)
    assert found["rows"] == 12 and "--steps-at" in found["notes"][0]
    with pytest.raises(lpcheck.Error, match="those that do are /body, /joint_states"):
        lpcheck.inspect(path, steps_at="/joints")


@pytest.mark.parametrize("kind", ["hdf5", "parquet", "ros1", "mcap"])
def test_a_file_that_is_cut_short_is_refused(kind, tmp_path):
    path = tmp_path / "log"
    if kind == "hdf5":
        with h5py.File(path, "w") as file:
            file["z0"] = np.zeros(5000)
    elif kind == "parquet":
        pd.DataFrame({"z0": RANDOM.normal(size=5000)}).to_parquet(path)
    else:
        write_bag(path, kind)
        path = next(path.glob("*.mcap")) if kind == "mcap" else path
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(lpcheck.Error, match="log"):
        lpcheck.inspect(path)


def test_the_installed_command_reads_them_without_an_active_environment(tmp_path):
    pd.read_csv(io.StringIO("x,z0\n1,2\n3,4\n")).to_parquet(tmp_path / "log.parquet")
    command = [Path(sys.executable).with_name("lpcheck"), "inspect", tmp_path / "log.parquet", "--format", "json"]
    assert json.loads(subprocess.run(command, capture_output=True, check=True, env={"PATH": ""}).stdout)["rows"] == 2
