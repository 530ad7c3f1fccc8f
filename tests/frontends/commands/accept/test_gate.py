"""`run` against an accepted policy. The copies are made with onnx, and share no code with the gate's own."""

import json
import shutil

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import numpy_helper
from support import POLICIES, ROOT, refusal, result, run, write
from support.networks import forward, save_network

EXAMPLES = ROOT / "examples/pendulum"
OBSERVATION = ["--observation", "cos(theta),sin(theta),theta_dot"]
INIT = ["init", "--policy", "policy.onnx", "--trace", "log.csv", "--ci", "none"]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "policy.onnx", ".")
    shutil.copy(EXAMPLES / "train.csv", "log.csv")


def alter(change, source=EXAMPLES / "policy.onnx"):
    model = onnx.load(source)
    for tensor in model.graph.initializer:
        weights = numpy_helper.to_array(tensor)
        if weights.dtype == np.float32:
            tensor.CopyFrom(numpy_helper.from_array(change(tensor.name, weights).astype("f4"), tensor.name))
    onnx.save(model, "policy.onnx")


def scale_actions(factor):
    return lambda name, weights: weights * factor if "action_net" in name else weights


def reverse_neurons(name, weights):
    return weights[::-1] if "policy_net.2" in name else weights[:, ::-1] if "action_net.weight" in name else weights


def standing(*options, code):
    found = result("run", *options, code=code)["accepted"]
    return found["status"], found["evidence"]


def drive(path, seed):
    run("record", "policy.onnx", "--config", "none", "--env", "pendulum", "--seed", seed, "-o", path)


BROKEN = {
    "negated": scale_actions(-1),
    "zeroed": scale_actions(0),
    "random": lambda _, weights: np.random.default_rng(1).normal(size=weights.shape),
}


@pytest.mark.parametrize("change", [lambda _, weights: weights.astype("f2"), reverse_neurons], ids=["half", "permuted"])
def test_the_same_function_passes(change):
    run(*INIT, *OBSERVATION)
    alter(change)
    assert standing(code=0) == ("pass", "actions")


@pytest.mark.parametrize("harm", BROKEN)
def test_a_broken_policy_is_undecided_without_evidence_and_fails_with_it(harm, tmp_path):
    run(*INIT, *OBSERVATION)
    before = {path.name: path.read_bytes() for path in tmp_path.glob("accepted/*")}
    alter(BROKEN[harm])
    assert standing(code=3) == ("undecided", "none")
    assert standing("--trace", "log.csv", "--env", "pendulum", code=1) == ("fail", "simulation")
    drive("driven.csv", 1)
    assert standing("--test", "driven.csv", code=1) == ("fail", "log")
    assert before == {path.name: path.read_bytes() for path in tmp_path.glob("accepted/*")}


def test_a_failure_says_where_in_every_format(tmp_path):
    run(*INIT, *OBSERVATION, "--env", "pendulum")
    alter(BROKEN["negated"])
    for form in ("text", "markdown", "junit", "sarif"):
        assert "in the simulator its mean return" in run("run", "--format", form, code=1).stdout
    assert "Where theta" in (tmp_path / "results/report.html").read_text(encoding="utf-8")
    stored = json.loads((tmp_path / "results/check.json").read_text())
    assert stored["status"] == "fail" and stored["accepted"]["action_gap"] > 1


def test_a_policy_that_does_as_well_passes_on_evidence_and_can_be_accepted():
    drive("log.csv", 0)
    run(*INIT, *OBSERVATION)
    alter(scale_actions(1.15))
    assert standing(code=3) == ("undecided", "none")
    assert standing("--trace", "log.csv", "--env", "pendulum", code=0) == ("pass", "simulation")
    drive("driven.csv", 0)
    assert standing("--test", "driven.csv", code=0) == ("pass", "log")
    run("accept")
    assert standing(code=0) == ("pass", "actions")
    alter(BROKEN["negated"])
    assert standing(code=3) == ("undecided", "none")


def test_a_changed_observation_is_not_hidden_by_the_simulator(tmp_path):
    run(*INIT, *OBSERVATION, "--env", "pendulum")
    text = (tmp_path / "lpcheck.toml").read_text()
    write(tmp_path / "lpcheck.toml", text.replace("cos(theta),sin(theta)", "sin(theta),cos(theta)"))
    assert result("run", code=None)["accepted"]["status"] == "undecided"


def test_nothing_accepted_never_passes_on_rules_alone():
    run(*INIT, *OBSERVATION)
    shutil.rmtree("accepted")
    assert "lpcheck accept" in run("run", code=3).stdout
    run("accept")
    run("run")


def test_the_accepted_rules_judge_a_new_log(tmp_path):
    run(*INIT, *OBSERVATION)
    drive("new.csv", 5)
    assert result("run", "--trace", "new.csv")["trace"]["steps"] == 10_000
    assert (tmp_path / "results/program.lp").read_text() == (tmp_path / "accepted/program.lp").read_text()


def test_the_folder_is_guarded(tmp_path):
    run(*INIT, *OBSERVATION)
    assert "would replace" in refusal("record", "-o", "accepted/program.lp")
    refusal("run", "-o", "accepted")
    shutil.copy(EXAMPLES / "random.onnx", "accepted/policy.onnx")
    assert "not the file that was accepted" in refusal("run")
    (tmp_path / "mine").mkdir()
    write(tmp_path / "mine/program.lp", "mine")
    assert "other files" in refusal("accept", "--accepted", "mine")


def test_the_gate_tests_itself():
    found = result(*INIT, *OBSERVATION, "--env", "pendulum")["self_test"]
    assert {"float16", "negated", "zeroed", "random weights", "swapped inputs"} <= {each["copy"] for each in found}
    assert all((each["status"] == "pass") == each["should_pass"] for each in found)


def test_a_gate_that_passes_a_broken_copy_is_not_written(tmp_path):
    alter(scale_actions(0))
    pd.read_csv("log.csv")[["episode", "step", "theta", "theta_dot"]].to_csv("log.csv", index=False)
    assert "would pass a broken copy" in run(*INIT, *OBSERVATION, code=1).stdout
    assert sorted(path.name for path in tmp_path.iterdir()) == ["log.csv", "policy.onnx"]


def test_choices_are_compared_as_choices():
    options = [POLICIES / "cartpole.onnx", "--env", "cartpole", "--accepted", "reference"]
    assert [each["action_gap"] for each in result("accept", *options)["self_test"] if each["copy"] == "negated"] == [1]
    alter(scale_actions(3), options[0])
    assert standing("policy.onnx", *options[1:], "-o", "results", code=0) == ("pass", "actions")


def test_a_choice_between_opposite_scores_can_be_accepted():
    def oppose(name, weights):
        return np.stack([weights[0] - weights[1], weights[1] - weights[0]]) if "action_net" in name else weights

    alter(oppose, POLICIES / "cartpole.onnx")
    run("accept", "policy.onnx", "--env", "cartpole", "--accepted", "reference")


def test_a_rare_large_gap_is_not_close():
    """The second network differs only where x > 0.995."""
    states = np.random.default_rng(0).uniform(-1, 1, (4000, 2))
    hidden = ([[1, 0.5], [-0.5, 1], [1, 0]], [2, 2, -0.995], "Relu")
    old, new = ([hidden, ([[1, 1, spike]], [0], None)] for spike in (0, 2000))
    assert abs(forward(new, states)[-1] - forward(old, states)[-1]).mean() < 0.03 * forward(old, states)[-1].std()
    pd.DataFrame(states, columns=["x", "v"]).to_csv("log.csv", index=False)
    save_network("policy.onnx", old)
    run(*INIT, "--state", "x,v")
    save_network("policy.onnx", new)
    assert result("run", code=None)["accepted"]["status"] == "undecided"
