"""Extracted programs and their figures, against scikit-learn and z3py."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, STATES, extract, result, run, trace


def test_relative_alpha_ignores_scale(tmp_path):
    steps, rules = pd.read_csv(trace("cartpole", "train")), []
    for scale in [1, 1 / 8, 8, 1e-9]:
        steps.assign(**steps.filter(like="z") * scale).to_csv(tmp_path / "t.csv")
        command = ["extract", tmp_path / "t.csv", "--state", "x*,theta*", "--neurons", "z*", "-o", tmp_path / "a.lp"]
        assert ("--relative-alpha" in run(*command).stderr) == (scale != 1)
        found = result(*command, "--relative-alpha")
        rules.append([[rule["formula"] for rule in neuron["rules"]] for neuron in found["neurons"]])
    assert len(rules[0][0]) > 1 and all(other == rules[0] for other in rules)


def assert_same_program(ours, theirs):
    def statements(path):
        return "\n".join(line for line in path.read_text().splitlines() if re.match(r"neuron|  \d|  when", line))

    number = r"(?<=[(,=>] )-?\d[\d.e+-]*(?=[\])])|(?<=\()-?\d[\d.e+-]*"
    assert re.sub(number, "#", statements(ours)) == re.sub(number, "#", statements(theirs))
    values = [[float(text) for text in re.findall(number, statements(path))] for path in (ours, theirs)]
    assert values[0] == pytest.approx(values[1], abs=1e-9)


@pytest.mark.parametrize("task", STATES)
def test_real_policies(task, tmp_path):
    expected = json.loads((POLICIES / f"{task}.expected.json").read_text())
    alpha = 0.001 if task == "halfcheetah" else 0.003
    ours = extract(trace(task, "train"), tmp_path / "a.lp", "--ccp-alpha", alpha, task=task)
    assert_same_program(ours, POLICIES / f"{task}.lp")
    for program, engine in [(ours, "auto"), (POLICIES / f"{task}.lp", "z3")]:
        found = result("check", program, "--trace", trace(task, "test"), "--engine", engine)["trace"]
        assert {key: found[key] for key in expected["trace"]} == pytest.approx(expected["trace"], abs=1e-12)
    measures = result("metrics", POLICIES / f"{task}.lp", "--trace", trace(task, "test"))["metrics"]
    assert {key: measures[key] for key in expected["metrics"]} == pytest.approx(expected["metrics"], abs=1e-9)


def test_saturated_neurons_are_split_in_float32(tmp_path):
    program = extract(trace("pendulum_broken", "train"), tmp_path / "a.lp")
    assert result("check", program, "--trace", trace("pendulum_broken", "test"))["trace"]["conflict_rate"] == 0.0638


@pytest.mark.parametrize(
    "seed, options",
    [(0, []), (1, ["--max-depth", "5", "--min-leaf", "0.02", "--ccp-alpha", "0.0002"]), (2, ["--ccp-alpha", "0"])],
)
def test_other_traces(seed, options, tmp_path):
    random = np.random.default_rng(seed)
    states = random.normal(size=(30011, 4)) * [1, 100, 0.01, 1]
    states[:, 3] = states[:, 3].round()
    drive = states / states.std(0) @ random.normal(size=(4, 4)) + random.normal(size=states.shape) * 0.2
    responses = [np.tanh(3 * drive[:, 0]), np.maximum(drive[:, 1], 0), drive[:, 2] + 50, random.normal(size=len(drive))]
    source = tmp_path / "t.csv"
    pd.DataFrame(np.c_[states, np.transpose(responses)], columns=[*"abcd", "z0", "z1", "z2", "z3"]).to_csv(source)
    columns = ["--state", "a,b,c,d", "--neurons", "z*", *options]
    oracle = [sys.executable, ROOT / "tests/bench/reference.py", "run", source, "--exact", "--lp", tmp_path / "b.lp"]
    expected = json.loads(subprocess.run(oracle + columns, capture_output=True, check=True).stdout)
    run("extract", source, "-o", tmp_path / "a.lp", *columns)
    assert_same_program(tmp_path / "a.lp", tmp_path / "b.lp")
    found = result("metrics", tmp_path / "a.lp", "--trace", source)
    assert found["trace"]["conflicting_steps"] == expected["trace"]["conflicting_steps"]
    assert {key: found["metrics"][key] for key in expected["metrics"]} == pytest.approx(expected["metrics"], abs=1e-9)


def test_results_do_not_depend_on_threads(tmp_path):
    programs = [
        extract(trace("halfcheetah", "train"), tmp_path / f"{n}.lp", "--threads", n, task="halfcheetah") for n in (1, 2)
    ]
    assert programs[0].read_text() == programs[1].read_text()
    one, two = (result("metrics", programs[0], "--trace", trace("halfcheetah", "test"), "--threads", n) for n in (1, 2))
    assert one == two


def test_dead_and_unexplained_neurons_are_told_apart(tmp_path):
    x = np.linspace(0, 1, 4000)
    pd.DataFrame({"x": x, "z0": x, "z1": 0.1, "z2": np.arange(4000) % 2}).to_csv(tmp_path / "t.csv")
    found = result(
        "extract", tmp_path / "t.csv", "--state", "x", "--neurons", "z*", "-o", tmp_path / "a.lp", "--ranges"
    )
    assert [(n["kind"], n["r2"]) for n in found["neurons"][1:]] == [("dead", None), ("unexplained", 0)]
    assert result("check", tmp_path / "a.lp", "--trace", tmp_path / "t.csv")["trace"]["out_of_domain_steps"] == 0
