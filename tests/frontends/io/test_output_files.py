"""No command destroys what the user has."""

import os
import resource
import shutil
import signal
import subprocess

import onnx
import pytest
from support import LPCHECK, POLICIES, ROOT, extract, refusal, run, trace, write

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
POLICY = ROOT / "examples/pendulum/policy.onnx"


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


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    "script",
    [
        "lpcheck record m.onnx --env pendulum -o m.data",
        "lpcheck record m.onnx --env pendulum -o m.onnx",
        "lpcheck query p.lp true --policy m.onnx --observation $ANGLE --trace t.csv --rows m.data",
        "lpcheck report p.lp --trace t.csv --config gates.toml -o gates.toml",
        "lpcheck report p.lp --trace t.csv --baseline old.json --max-increase 1 -o old.json",
        "lpcheck report p.lp --trace t.csv --config baseline.toml -o old.json",
        "lpcheck report p.lp --trace - -o t.csv < t.csv",
        "lpcheck report - --trace t.csv -o p.lp < p.lp",
        "lpcheck record m.onnx --observation $ANGLE --trace - -o link.csv < t.csv",
        "lpcheck query p.lp true --trace /dev/stdin --rows t.csv < t.csv",
        "lpcheck certify p.lp --policy m.onnx --observation $ANGLE --trace t.csv -o p.lp",
        "lpcheck explain p.lp --trace t.csv >> t.csv",
    ],
)
def test_no_output_replaces_an_input(script, shell, tmp_path):
    external = {"save_as_external_data": True, "location": "m.data", "size_threshold": 0}
    onnx.save(onnx.load(POLICY), str(tmp_path / "m.onnx"), **external)
    program = extract(shutil.copy(trace("pendulum", "test"), tmp_path / "t.csv"), tmp_path / "p.lp")
    (tmp_path / "link.csv").symlink_to("t.csv")
    write(tmp_path / "old.json", run("check", program, "--trace", tmp_path / "t.csv", "--format", "json").stdout)
    write(tmp_path / "gates.toml", "max-conflict-rate = 1\n")
    write(tmp_path / "baseline.toml", 'baseline = "old.json"\nmax-increase = 1\n')
    before = contents(tmp_path)
    done = shell(script, ANGLE="cos(theta),sin(theta),theta_dot")
    assert done.returncode == 2 and "would replace this input" in done.stderr and contents(tmp_path) == before


def test_reduce_and_convert_work_in_place(tmp_path):
    program = write(tmp_path / "p.lp", "neuron z0 {\n0: x <= 1 and x <= 2\n1: x > 1\n}\n")
    run("reduce", program, "-o", program)
    run("convert", program, "-o", program)
    assert "0: x <= 1\n" in program.read_text()
