"""Logs as people save them, against what pandas and NumPy make of the same files."""

import os
import sys

import numpy as np
import pandas as pd
import pytest
from support import ROOT, refusal, result, run, write
from support.logs import ANY, rows_of

CASES = ROOT / "tests/data/cases"
DROP_ANY = ["--drop-missing", "--max-dropped-share", 1]
RANDOM = np.random.default_rng(0)


def returns_of(path, *options):
    found = result("metrics", ANY, "--trace", path, *options)
    return [episode["return"] for episode in found["episodes"]], " ".join(found["notes"])


def saved(path, **arrays):
    np.savez(path / "log.npz", **arrays)
    return path / "log.npz"


@pytest.mark.parametrize(
    "file, state, neurons, options, steps, states",
    [
        ("log-cut-last-line/cut.csv", "x", "z0", ["--drop-missing"], 40, 1),
        ("log-glob-brackets/px4.csv", "q[*]", "control[0]", [], 40, 2),
        ("log-glob-brackets/px4.csv", "q[[1-3]]", "control[?]", [], 40, 1),
        ("log-npy/plain.npy", "s0", "s1", [], 40, 1),
        ("log-npz-float16/f16.npz", "s0,s1", "z0", [], 40, 2),
        ("log-npz-metadata-array/obs_meta.npz", "obs*", "hidden*", [], 40, 2),
        ("log-npz-own-names/obs.npz", "obs*", "hidden*", [], 40, 2),
        ("log-nul-tail/nul.csv", "x", "z0", ["--drop-missing"], 40, 1),
        ("log-numbered-columns/intnames.csv", "0", "1", [], 40, 1),
        ("log-sparse-topics/sparse.csv", "/imu/pitch", "/policy/z0", ["--drop-missing", "--hold", "*"], 79, 1),
        ("log-sparse-topics/sparse.csv", "/imu/pitch", "/policy/z0", ["--drop-missing", "--hold", "/imu/*"], 40, 1),
        ("log-vector-cells/vec_list.csv", "obs*", "z0", [], 40, 2),
    ],
)
def test_cases(file, state, neurons, options, steps, states, tmp_path):
    program = tmp_path / "t.lp"
    run("extract", CASES / file, "--state", state, "--neurons", neurons, *options, "-o", program)
    assert program.read_text().count("\nstate ") + program.read_text().startswith("state ") == states
    assert result("check", program, "--trace", CASES / file, *options, code=None)["trace"]["steps"] == steps


@pytest.mark.parametrize(
    "file, columns, message",
    [
        ("log-cut-last-line/cut.csv", "x,v", "cut.csv:42: the last line is cut short"),
        ("log-nul-tail/nul.csv", "x,z0", "nul.csv:42: this line holds NUL bytes"),
        ("log-sparse-topics/sparse.csv", "/imu/pitch,/policy/z0", "--hold"),
    ],
)
def test_cases_name_their_remedy(file, columns, message, tmp_path):
    state, neuron = columns.split(",")
    text = refusal("extract", CASES / file, "--state", state, "--neurons", neuron, "-o", tmp_path / "t.lp")
    assert message in text and "--drop-missing" in text


def test_every_float16_is_read_as_numpy_reads_it(tmp_path):
    values = np.arange(2**16, dtype="u2").view("f2")
    np.save(tmp_path / "log.npy", np.asfortranarray(np.c_[values, values[::-1]].astype(">f2")))
    found = rows_of(tmp_path / "log.npy").s0.to_numpy("f4")
    assert (found[np.isfinite(values)] == values[np.isfinite(values)]).all()


@pytest.mark.parametrize("obs", ["obs", "joint_angles"])
def test_unrelated_arrays_and_a_last_observation_are_passed_over(obs, tmp_path):
    states, hidden = RANDOM.normal(size=(31, 1, 2)), RANDOM.normal(size=(30, 3))
    others = {"terrain": np.zeros((99, 99)), "low": [0, 0], "high": [1, 1], "dt": 0.02, "info": np.array({"a": 1})}
    path = saved(tmp_path, **{obs: states, obs + "_names": ["p", "q"]}, hidden=hidden, **others)
    found = rows_of(path)
    assert list(found) == ["p", "q", "hidden0", "hidden1", "hidden2"]
    assert (found.to_numpy() == np.c_[states[:-1, 0], hidden]).all()


def rollout(steps=60, environments=3):
    """Time first, with episodes of many lengths. Also gives the returns of those that end."""
    dones, rewards = RANDOM.uniform(size=(steps, environments)) < 0.1, RANDOM.integers(9, size=(steps, environments))
    dones[-1] = False
    parts = [np.split(rewards[:, e], np.flatnonzero(dones[:, e]) + 1)[:-1] for e in range(environments)]
    walk = RANDOM.normal(size=(steps + 1, environments, 4)).cumsum(axis=0) + 50 * np.arange(environments)[:, None]
    arrays = {"obs": walk[:-1], "z": walk[:-1, :, :1], "rewards": rewards, "dones": dones}
    return arrays, walk, sorted(part.sum() for own in parts for part in own)


@pytest.mark.parametrize("environments_first", [False, True])
@pytest.mark.parametrize("last_observation", [False, True])
def test_a_vectorised_rollout_is_split_at_its_flags(environments_first, last_observation, tmp_path):
    arrays, walk, expected = rollout()
    states = arrays["obs"]
    arrays["obs"] = walk if last_observation else states
    order = {name: array.swapaxes(0, 1) if environments_first else array for name, array in arrays.items()}
    returns, notes = returns_of(path := saved(tmp_path, **order))
    assert sorted(one for one in returns if one is not None) == expected and "leaves out 3 of" in notes
    assert result("check", ANY, "--trace", path, "--min-return", 0)["gates"][0]["value"] == np.mean(expected)
    assert (rows_of(path).query("env == 1").filter(like="obs").to_numpy() == states[:, 1]).all()


def test_an_ambiguous_order_of_axes_is_asked_for(tmp_path):
    arrays, _, _ = rollout(steps=8, environments=50)
    del arrays["dones"]
    assert "--time-axis 0 or --time-axis 1" in refusal("metrics", ANY, "--trace", path := saved(tmp_path, **arrays))
    for axis in (0, 1):
        assert returns_of(path, "--time-axis", axis)[0] == list(arrays["rewards"].sum(axis=axis))


@pytest.mark.parametrize(
    "flags, options, expected",
    [
        ({"done": [0, 1, 0, 0, 1, 1]}, [], [3, 12, 6]),
        ({"Terminated": [False, True] + [False] * 4, "truncated": [0, 0, 0, 0, 1, 0]}, [], [3, 12, None]),
        ({"episode_starts": [1, 0, 1, 0, 0, 1]}, [], [3, 12, 6]),
        ({"episode_starts": [0, 0, 1, 0, 0, 1]}, [], [None, 12, 6]),
        ({"done": [0, 0, 1, 0, 0, 1], "env_id": list("ababab")}, [], [4, 12, None]),
        ({"done": [1] * 6, "reset": [0, 0, 1, 0, 0, 1]}, ["--episode-flags", "reset"], [6, 15]),
        ({"done": [1] * 6, "episode": [7] * 6}, [], [21]),
    ],
)
def test_episodes_come_from_flags(flags, options, expected, tmp_path):
    pd.DataFrame({"z0": 0, "reward": range(1, 7), **flags}).to_csv(tmp_path / "log.csv", index=False)
    assert returns_of(tmp_path / "log.csv", *options)[0] == expected


def test_flags_are_counted_across_blocks_and_can_be_turned_off(tmp_path):
    gate = ["check", ANY, "--min-return", 5, "--trace"]
    assert result(*gate, CASES / "log-done-column/done.csv")["gates"][0]["value"] == 10
    assert "no episode column" in refusal(*gate, CASES / "log-done-column/done.csv", "--episode-flags", "none")
    assert "from start to end" in refusal(*gate, write(tmp_path / "a.csv", "z0,reward,done\n0,9,0\n0,9,0\n"))
    done = np.arange(210_000) % 7000 == 6999
    pd.DataFrame({"z0": 0.5, "reward": 1, "done": done.astype(int)}).to_csv(tmp_path / "log.csv", index=False)
    assert returns_of(tmp_path / "log.csv")[0] == [7000] * 30
    assert list(rows_of(tmp_path / "log.csv", "--where", "episode == 29 and done == 1").episode) == [29]


@pytest.mark.parametrize(
    "spell",
    [list, lambda row: tuple(row), str, repr, lambda row: f"tensor([{list(row)}])", lambda row: [list(row)]]
    + [lambda row: "[" + ", ".join(f"np.float32({value})" for value in row) + "]"],
)
@pytest.mark.parametrize("separator", ",;\t")
def test_vectors_in_one_field(spell, separator, tmp_path):
    vectors = RANDOM.normal(size=(12, 20)).round(3)
    steps = pd.DataFrame({"obs": map(spell, vectors), "contacts": [[1] * n for n in range(12)], "z0": range(12)})
    steps.to_csv(tmp_path / "log.csv", sep=separator)
    found = rows_of(tmp_path / "log.csv")
    assert (found.filter(like="obs").to_numpy() == vectors).all() and list(found.z0) == list(range(12))


@pytest.mark.parametrize("odd, message", [("[1, 2, 3]", "same count"), ("7", "same count"), ("[1 ... 2]", "abridged")])
def test_a_vector_of_another_length_is_refused(odd, message, tmp_path):
    path = write(tmp_path / "log.csv", f'z\n"[1, 2]"\n"[3, 4]"\n"{odd}"\n')
    assert "log.csv:4" in (text := refusal("metrics", ANY, "--trace", path)) and message in text


def test_rows_may_lack_unused_columns_only(tmp_path):
    path = write(tmp_path / "log.csv", "x,z0,note\n1,2,start\n3,4\n5,6\n7,8,end\n")
    assert rows_of(path)[["x", "z0"]].equals(pd.read_csv(path)[["x", "z0"]])
    path = write(tmp_path / "log.csv", "x,z0,note\n1,2,start\n3\n5,6,\n7,8,end\n")
    assert "log.csv:3: 1 field, expected 3" in refusal("metrics", ANY, "--trace", path)
    assert list(rows_of(path, *DROP_ANY, "--where", "z0 > 0").z0) == [2, 6, 8]


LINES = {
    "csv": ["episode,reward,z0,v\n"] + [f"{n // 2},-1,{n}.25,1\n" for n in range(6)],
    "jsonl": [f'{{"episode": {n // 2}, "reward": -1, "z0": {n}.25}}\n' for n in range(6)],
}


@pytest.mark.parametrize("form", LINES)
@pytest.mark.parametrize("tail", ["", "\0" * 5000], ids=["bare", "nul"])
def test_a_line_that_a_power_loss_cut_is_never_a_step_or_part_of_a_return(form, tail, tmp_path):
    whole = "".join(LINES[form])
    path = write(tmp_path / "log", whole[: whole.rindex(".25") + 2] + tail)
    assert f"log:{len(LINES[form])}: " in refusal("metrics", ANY, "--trace", path)
    returns, notes = returns_of(path, *DROP_ANY)
    assert returns == [-2, -2, None] and f"log:{len(LINES[form])}: " in notes

    path = write(tmp_path / "log", whole.replace("2.25", "2\0\0\0"))
    assert result("check", ANY, "--trace", path, *DROP_ANY)["trace"]["dropped_rows"] == 1
    assert "rewards may be missing" in refusal("check", ANY, "--trace", path, "--drop-missing", "--min-return", -9)


def test_held_values_are_those_of_pandas(tmp_path):
    steps = pd.DataFrame(RANDOM.normal(size=(30_000, 2)).round(3), columns=["x", "z0"])
    steps = steps.where(RANDOM.uniform(size=steps.shape) < [0.02, 0.5]).assign(episode=steps.index // 1000, reward=1)
    steps.to_csv(path := tmp_path / "log.csv", index=False)
    for hold, columns in {"*": ["x", "z0"], "x": ["x"]}.items():
        expected = steps.assign(**steps.groupby("episode")[columns].ffill()).dropna().query("x > z0")
        found = result("query", ANY, "true", "--trace", path, "--hold", hold, *DROP_ANY, "--where", "x > z0")
        assert found["trace"]["steps"] == len(expected)
    assert "count twice" in refusal("metrics", ANY, "--trace", path, "--hold", "x,reward")


@pytest.mark.parametrize(
    "start, library",
    [(b"\x89HDF\r\n", "h5py"), (b"PAR1\x15", "pyarrow"), (b"#ROSBAG V2.0\n", "rosbags"), (b"\x89MCAP0", "rosbags")],
)
def test_a_missing_library_is_named(start, library, tmp_path):
    (tmp_path / "log").write_bytes(start + bytes(64))
    bare = write(tmp_path / "python", f'#!/bin/sh\nexec "{sys.executable}" -S -E "$@"\n')
    bare.chmod(0o755)
    for python, cause in [(bare, "No module named"), (tmp_path / "absent", "cannot be run")]:
        message = refusal("inspect", tmp_path / "log", env=os.environ | {"LPCHECK_PYTHON": str(python)})
        assert f"pip install {library}" in message and cause in message
