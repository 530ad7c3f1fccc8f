"""diff of two programs on traces: a real change, or the noise of refitting."""

import re

import pandas as pd
import pytest
from support import extract, refusal, result, trace, write


def changed(*arguments, code):
    found = result("diff", *arguments, code=code)
    return [neuron["old"] or neuron["new"] for neuron in found["neurons"] if neuron["verdict"] != "within_noise"]


@pytest.mark.parametrize("task", ["pendulum", "pendulum_retrained", "cartpole", "halfcheetah"])
def test_the_same_weights_refitted_have_not_changed(task, tmp_path):
    traces = trace(task, "train"), trace(task, "test")
    programs = [extract(steps, tmp_path / f"{i}.lp", task=task) for i, steps in enumerate(traces)]
    assert result("diff", *programs, code=1)["equivalent"] is False
    assert changed(*programs, "--trace", traces[0], "--trace", traces[1], code=0) == []
    assert changed(*programs, "--trace", traces[1], code=0) == []


def test_a_changed_neuron_is_named(tmp_path):
    train = trace("pendulum", "train")
    old = extract(train, tmp_path / "old.lp")
    for part, shift in ("test", 0.3), ("train", 0.03):
        steps = pd.read_csv(trace("pendulum", part))
        steps.assign(z3=steps.z3 + shift).to_csv(tmp_path / "new.csv", index=False)
        new = extract(tmp_path / "new.csv", tmp_path / "new.lp")
        assert changed(old, new, "--trace", train, "--new-trace", tmp_path / "new.csv", code=1) == ["z3"]


def test_other_weights_and_edited_rules_show_on_one_trace(tmp_path):
    train = trace("pendulum", "train")
    old = extract(train, tmp_path / "old.lp")
    retrained = extract(trace("pendulum_retrained", "train"), tmp_path / "new.lp")
    assert len(changed(old, retrained, "--trace", train, code=1)) >= 3
    edited = write(tmp_path / "new.lp", re.sub(r"-0\.478\d*", "2", old.read_text()))
    assert changed(old, edited, "--trace", train, code=1) == ["z2"]
    fewer = write(tmp_path / "new.lp", old.read_text().split("neuron z3")[0])
    assert changed(old, fewer, "--trace", train, code=1) == ["z3"]

    pd.read_csv(train)[["theta", "theta_dot"]].to_csv(tmp_path / "states.csv")
    assert "lacks the neurons' responses" in refusal("diff", old, old, "--trace", tmp_path / "states.csv")
