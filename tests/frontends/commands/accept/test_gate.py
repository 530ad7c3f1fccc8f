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


def test_short_episodes_do_not_save_a_broken_policy_its_costs():
    run(*INIT, *OBSERVATION)
    alter(BROKEN["random"])
    drive("driven.csv", 1)
    pd.read_csv("driven.csv").query("step < 10").to_csv("cut.csv", index=False)
    found = result("run", "--test", "cut.csv", code=None)["accepted"]
    assert found["status"] == "undecided"
    assert found["return"]["now"] > found["return"]["accepted"] and "0.05 times as long" in found["reason"]


def test_only_the_log_that_was_there_at_the_acceptance_may_have_another_driver():
    drive("log.csv", 0)
    run(*INIT, *OBSERVATION)
    alter(scale_actions(1.15))
    run("accept")
    run("run")
    run("accept")
    run("run")
    pd.read_csv("log.csv").eval("a0 = -a0").to_csv("negated.csv", index=False)
    assert "does not match" in run("run", "--trace", "negated.csv", code=1).stdout


def test_rules_over_exchanged_states_are_another_policy(tmp_path):
    rules = "state x\nstate y\npolicy {\naction a0 in [-9, 9]\nif x <= 0\na0 = 1 - x\nelse\na0 = 0.1 * y\n}\n"
    write(tmp_path / "rules.lp", rules)
    states = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 2)), columns=["x", "y"])
    states.assign(episode=states.index // 50).to_csv("states.csv", index=False)
    run("init", "--policy", "rules.lp", "--trace", "states.csv", "--ci", "none")
    assert standing(code=0) == ("pass", "actions")
    write(tmp_path / "rules.lp", rules.translate(str.maketrans("xy", "yx")).replace("policx", "policy"))
    assert standing(code=None) == ("undecided", "none")


@pytest.mark.parametrize(
    "name, damage, cause",
    [
        ("program.lp", lambda text: "<<<<<<< HEAD\n" + text, "program.lp:1"),
        ("program.lp", lambda _: "", "no neurons"),
        ("accepted.json", lambda text: text.replace('"measures": {', '"measures": {"lost": null,'), "damaged"),
        ("policy.onnx", lambda _: "version https://git-lfs.github.com/spec/v1\nsize 9\n", "git lfs pull"),
    ],
)
def test_a_damaged_folder_is_named_and_does_not_crash(name, damage, cause, tmp_path):
    run(*INIT, *OBSERVATION)
    path = tmp_path / "accepted" / name
    write(path, damage(path.read_text(errors="replace")))
    assert cause in refusal("run")


def test_what_run_and_record_write_keeps_a_guess_open(tmp_path):
    drive("log.csv", 0)
    run("record", "policy.onnx", "--trace", "log.csv", "--observation", "sin(theta),cos(theta),theta_dot", "-o", "o")
    assert "assumed_driver" in pd.read_csv("o")
    save_network("squashed.onnx", [(np.eye(3), np.zeros(3), "Tanh"), (np.ones((1, 3)), [0], "Tanh")])
    run("run", "squashed.onnx", "--env", "pendulum", "--episodes", 5, "-o", "results", code=3)
    assert "assumed_action_scale" in pd.read_csv("results/test.csv")
