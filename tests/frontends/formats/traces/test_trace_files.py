"""Each format of trace, whole and damaged."""

import gzip
import subprocess

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, refusal, result, run, trace

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
STEPS = pd.read_csv(TEST, float_precision="round_trip")
STATE, NEURONS = ["theta", "theta_dot"], ["z0", "z1", "z2", "z3"]


def figures(*sources, **options):
    found = result("metrics", PROGRAM, *[word for source in sources for word in ("--trace", source)], **options)
    return found["metrics"], found["intervals"], found["neurons"]


def save_npz(path, save=np.savez, dtype="<f4", order="C", shape=(-1,)):
    def array(columns):
        return np.asarray(STEPS[columns].to_numpy(dtype).reshape(*shape, len(columns)), order=order)

    extra = {"episode": STEPS.episode.to_numpy()} if len(shape) == 1 else {}
    with open(path, "wb") as file:
        save(
            file,
            states=array(STATE),
            responses=array(NEURONS),
            state_names=STATE,
            rewards=STEPS.reward.to_numpy().reshape(shape),
            **extra,
        )


@pytest.mark.parametrize(
    "save",
    [
        lambda path: STEPS.to_csv(path, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n"),
        lambda path: STEPS.to_csv(path, sep="\t", encoding="utf-16", compression="gzip"),
        lambda path: STEPS.rename(columns=str.upper).to_csv(path, quoting=1, encoding="utf-16"),
        lambda path: STEPS.assign(episode="run " + STEPS.episode.astype(str)).to_csv(path),
        lambda path: STEPS.sort_values(["step", "episode"]).to_csv(path),
        lambda path: np.savetxt(path, STEPS, header=" ".join(STEPS.columns)),
        lambda path: path.write_text("".join(f"{row}\n".replace("'", '"') for row in STEPS.to_dict("records"))),
        save_npz,
        lambda path: save_npz(path, np.savez_compressed, ">f8", "F"),
        lambda path: save_npz(path, shape=(50, 200)),
        lambda path: save_npz(path, np.savez_compressed, order="F", shape=(50, 200)),
    ],
)
def test_every_format_gives_the_same_figures(save, tmp_path):
    save(tmp_path / "trace")
    assert figures(tmp_path / "trace") == figures(TEST)
    rows = run("query", PROGRAM, "theta > 3.14", "--trace", tmp_path / "trace", "--rows", "-").stdout
    assert len(rows.splitlines()) == 1 + (STEPS.theta > 3.14).sum()
    with subprocess.Popen(["cat", tmp_path / "trace"], stdout=subprocess.PIPE) as pipe:
        assert figures("-", stdin=pipe.stdout) == figures(TEST)


def test_several_files_are_one_trace(tmp_path):
    for part, steps in STEPS.groupby(STEPS.episode // 10):
        steps.assign(episode=steps.episode % 10).sample(frac=1, axis=1, random_state=part).to_csv(
            tmp_path / f"{part}.csv"
        )
    assert figures(tmp_path / "*.csv") == figures(tmp_path / "0.csv", tmp_path / "[1-4].csv") == figures(TEST)
    assert result("check", PROGRAM, "--trace", *tmp_path.glob("*.csv"), "--top", 1)["trace"]["steps"] == 10000
    assert "given with --trace" in refusal("check", PROGRAM, TEST)
    assert "named twice" in refusal("check", PROGRAM, "--trace", tmp_path / "*.csv", "--trace", tmp_path / "0.csv")
    assert "no file matches" in refusal("check", PROGRAM, "--trace", tmp_path / "*.tsv")


@pytest.mark.parametrize(
    "save",
    [
        lambda path: path.write_bytes(gzip.compress(TEST.read_bytes())),
        save_npz,
        lambda path: save_npz(path, np.savez_compressed),
        lambda path: save_npz(path, order="F"),
    ],
)
def test_damage_is_never_a_shorter_result(save, tmp_path):
    path = tmp_path / "trace"
    save(path)
    whole = path.read_bytes()
    flips = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in (len(whole) // 9, len(whole) // 2)]
    for damaged in [whole[:-1], whole[:-8], whole[: len(whole) // 2], whole[:9], *flips]:
        path.write_bytes(damaged)
        assert str(path) in refusal("check", PROGRAM, "--trace", path)


def test_dropped_rows_are_counted(tmp_path):
    STEPS.assign(z1=STEPS.z1.where(STEPS.step != 3)).to_csv(tmp_path / "t.csv")
    found = result("check", PROGRAM, "--trace", tmp_path / "t.csv", "--drop-missing")["trace"]
    assert (found["steps"], found["dropped_rows"]) == (9950, 50)
