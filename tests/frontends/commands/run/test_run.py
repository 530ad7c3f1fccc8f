import json

import pandas as pd
import pytest
from support import ROOT, refusal, result, run, write
from support.traces import recorded

RUN = ["run", ROOT / "examples/pendulum/fc.policy", "--episodes", 3, "-o"]
EXAMPLES = ROOT / "examples/pendulum"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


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


def test_a_failed_run_leaves_no_old_verdict(tmp_path):
    run(*RUN, tmp_path / "out")
    refusal(*RUN, tmp_path / "out", "--seed", 7, "--coverage", 0.999)
    assert not {"check.json", "metrics.json", "report.html"} & set(contents(tmp_path / "out"))
    run(*RUN, tmp_path / "out")


@pytest.mark.parametrize("architecture", ["fc", "gru", "lstm", "odernn", "cfc", "ncp"])
def test_bundled_policies_run_end_to_end(architecture, tmp_path):
    policy = EXAMPLES / f"{architecture}.policy"
    found = result("run", policy, "-o", tmp_path.name, "--episodes", 100, "--min-return", -250, cwd=tmp_path.parent)
    stored = [f"{tmp_path.name}/program.lp", "--trace", f"{tmp_path.name}/test.csv"]
    again = result("metrics", *stored, cwd=tmp_path.parent)
    assert again == json.loads((tmp_path / "metrics.json").read_text()) and again["trace"] == found["trace"]
    train, test = (pd.read_csv(tmp_path / name) for name in ("train.csv", "test.csv"))
    assert not set(train[train.step == 0].theta) & set(test[test.step == 0].theta)
    replayed = recorded(tmp_path, policy, "--trace", tmp_path / "test.csv")
    assert (replayed - test).abs().max().max() < 1e-3


def test_run_calibrates(tmp_path):
    options = ["--episodes", 30, "--coverage", 0.9, "--shape", "slabs", "--min-containment", 0.8, "-o", tmp_path]
    found = result("run", ROOT / "examples/pendulum/fc.policy", *options)
    assert found["coverage"] == 0.9 and 'meta shape = "slabs"' in (tmp_path / "program.lp").read_text()
    assert "no trees" in refusal("run", ROOT / "examples/pendulum/fc.policy", *options, "--max-depth", 2)


def test_run_verifies_requirements_in_its_environment(tmp_path):
    spec = write(tmp_path / "r.lp", "require slow: always [0, 2] theta_dot <= 0.5\n")
    options = ["--env", "pendulum", "--episodes", 3, "--requirements", spec, "-o", tmp_path]
    found = result("run", EXAMPLES / "policy.onnx", *options, code=1)
    assert found["rules_status"] == "pass" and found["verify"]["requirements"][0]["verdict"] == "refuted"
    run(*RUN, tmp_path)
    assert not (tmp_path / "verify.json").exists()
