"""Formats, damaged files, and failures to write."""

import gzip
import os
import resource
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest
from support import LPCHECK, POLICIES, PUBLISHED, ROOT, extract, refusal, result, run, trace, write

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
FORMATS = ROOT / "tests/data/formats"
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
        lambda path: STEPS.rename(columns=str.upper).to_csv(path, quoting=1, encoding="utf-16-be"),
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


@pytest.mark.parametrize(
    "text, cause",
    [
        (None, "cannot open"),
        ("x,y\n1,2\n", 'no column matches "z*"'),
        ("x,z0\n1,2\n3,NaN\n", 't.csv:3: column "z0"'),
        ("x,z0\n", "no rows"),
        ("x,z0\n1,2\n1e39,2\n", "float32"),
        ("\0\1\2\3\4", "not a trace"),
        ("x,z0\n1," + "9" * 20_000_000, "t.csv"),
        (",".join(["x"] * 70000) + "\n" + ",".join(["1"] * 70000), "65536 columns"),
    ],
    ids=range(8),
)
def test_bad_input_leaves_earlier_output_untouched(text, cause, tmp_path):
    if text is not None:
        write(tmp_path / "t.csv", text)
    output = write(tmp_path / "a.lp", "earlier")
    assert cause in refusal("extract", tmp_path / "t.csv", "--state", "x", "--neurons", "z*", "-o", output)
    assert output.read_text() == "earlier" and {path.name for path in tmp_path.iterdir()} <= {"a.lp", "t.csv"}


def test_bad_programs(tmp_path):
    output = write(tmp_path / "a.lpb", "earlier")
    assert "b.lp:2:7: expected" in refusal("convert", write(tmp_path / "b.lp", "neuron z {\n0: x <\n}"), "-o", output)
    assert output.read_text() == "earlier"
    assert "no neurons" in refusal("check", write(tmp_path / "b.lp", "# nothing\n"))
    assert "not an lpcheck program" in refusal("check", output)
    assert 'no "when" lines' in refusal("check", PUBLISHED[0], "--trace", TEST)
    assert 'no column "z4"' in refusal("check", POLICIES / "cartpole.lp", "--trace", TEST)
    assert 'did you mean "--max-conflict-rate"' in refusal("check", PROGRAM, "--max-conflict", 1)
    assert "would replace this input" in refusal("report", PROGRAM, "--trace", output, "-o", output)


def test_dropped_rows_are_counted(tmp_path):
    STEPS.assign(z1=STEPS.z1.where(STEPS.step != 3)).to_csv(tmp_path / "t.csv")
    found = result("check", PROGRAM, "--trace", tmp_path / "t.csv", "--drop-missing")["trace"]
    assert (found["steps"], found["dropped_rows"]) == (9950, 50)


def test_stored_programs_of_each_version_open_whole(tmp_path):
    for stored in ["program-1.lp", "program-1.lpb"]:
        assert run("convert", FORMATS / stored, "-o", "-").stdout == (FORMATS / "program-1.lp").read_text(
            encoding="utf-8"
        )
    text, binary = (extract(trace("pendulum", "train"), tmp_path / name) for name in ("a.lp", "a.lpb"))
    first, second = (result("check", path, "--trace", TEST) | {"program": ""} for path in (text, binary))
    assert first == second
    (tmp_path / "wide.lp").write_text(text.read_text(), encoding="utf-16")
    assert run("convert", tmp_path / "wide.lp", "-o", "-").stdout == text.read_text()


def test_a_failed_write_is_an_error_and_leaves_nothing(tmp_path):
    output = write(tmp_path / "a.html", "earlier")
    message = refusal(
        "report",
        PROGRAM,
        "--trace",
        TEST,
        "-o",
        output,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096)),
    )
    assert "cannot write" in message and output.read_text() == "earlier" and list(tmp_path.iterdir()) == [output]
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full, os.fdopen(writer, "w") as closed:
        assert [subprocess.run([LPCHECK, "check", PROGRAM], stdout=sink).returncode for sink in (full, closed)] == [
            2,
            2,
        ]


def test_an_interrupt_leaves_nothing(tmp_path):
    command = [LPCHECK, "query", PROGRAM, "true", "--trace", "-", "--rows", tmp_path / "rows.csv"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write(TEST.read_bytes() + TEST.read_bytes().split(b"\n", 1)[1] * 4)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait() == -signal.SIGINT
    assert list(tmp_path.iterdir()) == []
