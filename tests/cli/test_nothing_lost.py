"""No command destroys what the user has, and none goes on beyond what it was told."""

import os
import shutil
import subprocess

import onnx
import pandas as pd
import pytest
from support import LPCHECK, ROOT, extract, refusal, result, run, trace, write

POLICY = ROOT / "examples/pendulum/policy.onnx"
RUN = ["run", ROOT / "examples/pendulum/fc.policy", "--episodes", 3, "-o"]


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


@pytest.mark.parametrize("name", ["train.csv", "test.csv", "program.lp", "check.json", "metrics.json", "report.html"])
def test_run_replaces_only_what_it_wrote(name, tmp_path):
    write(tmp_path / name, "mine")
    assert "it did not write" in refusal(*RUN, tmp_path) and contents(tmp_path) == {name: b"mine"}
    (tmp_path / name).unlink()
    run(*RUN, tmp_path)
    run(*RUN, tmp_path, "--seed", 7)
    write(tmp_path / name, "edited")
    before = contents(tmp_path)
    assert "has changed" in refusal(*RUN, tmp_path) and contents(tmp_path) == before


def test_run_goes_on_in_a_folder_of_the_first_release(tmp_path):
    run(*RUN, tmp_path)
    (tmp_path / ".lpcheck-run").unlink()
    first = (tmp_path / "train.csv").read_text()
    run(*RUN, tmp_path, "--seed", 7)
    assert (tmp_path / "train.csv").read_text() != first


def test_a_failed_run_leaves_no_old_verdict(tmp_path):
    old = write(tmp_path / "old.json", "{")
    run(*RUN, tmp_path / "out")
    refusal(*RUN, tmp_path / "out", "--seed", 7, "--baseline", old, "--max-increase", 0)
    assert not {"check.json", "metrics.json", "report.html"} & set(contents(tmp_path / "out"))
    run(*RUN, tmp_path / "out")


def test_record_keeps_the_other_columns(tmp_path):
    text = 'episode;step;note;theta;theta_dot;z9;reward;fell\n1;0;"a, b";0,5;1;7;-1,25;0\n1;1;=1+1;0,25;2;7;;1\n'
    run("record", RUN[1], "--trace", write(tmp_path / "t.csv", text), "-o", tmp_path / "out.csv")
    ours = pd.read_csv(tmp_path / "out.csv")
    assert list(ours.columns) == "episode step theta theta_dot z0 z1 z2 z3 a0 note reward fell".split()
    assert ours[["note", "reward", "fell"]].fillna("").values.tolist() == [["a, b", -1.25, 0], ["'=1+1", "", 1]]


@pytest.mark.parametrize("option", [["--proofs="], ["--proofs"], ["--baseline="], ["--allow="], ["--where"]])
def test_an_option_without_its_value_swallows_no_gate(option, tmp_path):
    check = ["check", extract(trace("pendulum", "train"), tmp_path / "p.lp"), "--trace", trace("pendulum", "test")]
    assert "has no value" in refusal(*check, *option, "--max-conflict-rate=0.01", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["p.lp"]
    assert result(*check, "--max-conflict-rate=0.01", code=1)["status"] == "fail"


def test_a_timeout_ends_a_wait_on_a_pipe():
    command = [LPCHECK, "check", ROOT / "tests/data/policies/pendulum.lp", "--trace", "-", "--timeout", "0.1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout.read().startswith("UNDECIDED") and process.wait() == 3
