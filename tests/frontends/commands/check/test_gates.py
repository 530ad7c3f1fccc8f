import json
import re
import xml.etree.ElementTree as xml

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, extract, refusal, result, run, trace, write

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
CHECK = ["check", PROGRAM, "--trace", TEST]
GATES = ROOT / "examples/ci/gates.toml"


def missed(document):
    return {gate["name"] for gate in document["gates"] if gate["status"] != "pass"}


@pytest.mark.parametrize(
    "task, expected", [("pendulum", set()), ("pendulum_retrained", set()), ("pendulum_broken", {"min-return"})]
)
def test_example_gates_on_real_policies(task, expected, tmp_path):
    program = extract(trace(task, "train"), tmp_path / "a.lp")
    found = result("check", program, "--trace", trace(task, "test"), "--config", GATES, code=len(expected))
    assert missed(found) == expected and not found["findings"] and not found["trace"]["stale"]


def test_example_gates_on_noise(tmp_path):
    for seed, part in enumerate(["train", "test"]):
        steps = pd.read_csv(trace("pendulum", part))
        steps[["z0", "z1", "z2", "z3"]] = np.random.default_rng(seed).uniform(-1, 1, (len(steps), 4))
        steps.to_csv(tmp_path / f"{part}.csv")
    program = extract(tmp_path / "train.csv", tmp_path / "a.lp")
    found = result("check", program, "--trace", tmp_path / "test.csv", "--config", GATES, code=1)
    assert missed(found) == {"min-r2", "min-informative"}
    assert [finding["kind"] for finding in found["findings"]] == ["vacuous"]


@pytest.mark.parametrize(
    "gate, equal, beyond",
    [
        ("--max-conflict-rate", 0.1328, 0.13279999),
        ("--min-path-accuracy", 0.9517125, 0.95171251),
        ("--max-pair-conflict-rate", 0.04093334, 0.04093333),
        ("--min-informative", 4, 5),
        ("--min-return", -158.89, -158.88),
    ],
)
def test_limits_are_exact(gate, equal, beyond):
    run(*CHECK, gate, equal)
    assert missed(result(*CHECK, gate, beyond, code=1)) == {gate[2:]}


def test_gates_that_cannot_be_evaluated_are_errors(tmp_path):
    steps = pd.read_csv(TEST)
    steps.filter(like="z").to_csv(tmp_path / "bare.csv")
    bare = ["check", PROGRAM, "--trace", tmp_path / "bare.csv"]
    assert result(*bare, "--max-conflict-rate", 0.2)["trace"]["resampled"] == "blocks"
    assert "no episode column" in refusal(*bare, "--min-return", -300)
    assert 'no column "theta"' in refusal(*bare, "--min-r2", 0)
    assert 'no column "theta"' in refusal(*bare, "--min-path-accuracy", 0)
    assert "without --trace" in refusal("check", PROGRAM, "--max-conflict-rate", 1)
    for changed, cause in [
        (steps.drop(columns="reward"), "no reward column"),
        (steps.assign(episode=steps.episode % 25), "repeats a step"),
        (steps.assign(reward=steps.reward.where(steps.index != 7)), "t.csv:9: the reward is missing"),
    ]:
        changed.to_csv(tmp_path / "t.csv")
        assert cause in refusal("check", PROGRAM, "--trace", tmp_path / "t.csv", "--min-return", -300, "--drop-missing")
    for limit in ["1.5", "-0.1", "nan", "20%", ""]:
        assert "max-conflict-rate" in refusal(*CHECK, "--max-conflict-rate", limit)


def test_configuration_files(tmp_path):
    config = write(tmp_path / "g.toml", "max_conflict_rate = 0.2\nwhere = 'step < 20'\n")
    assert result(*CHECK, "--config", config, code=1)["trace"]["steps"] == 1000
    run(*CHECK, "--config", config, "--max-conflict-rate", 0.9)
    for text, message in [
        ("\nmax-conflict-rat = 0.2", 'g.toml:2:1: unknown key "max-conflict-rat"; did you mean'),
        ("min-r2 = 20", "g.toml:1:10: min-r2 is a share"),
        ("min-r2 = true", "must be a number"),
        ("min-r2 = ", "g.toml:1:"),
        ("# nothing", "sets no gate"),
    ]:
        assert message in refusal(*CHECK, "--config", write(config, text))


def test_baselines(tmp_path):
    stored = ["--baseline", ROOT / "tests/data/formats/baseline-1.json"]
    assert result(*CHECK, *stored, "--max-increase", 0)["gates"][0]["within_noise"] is True
    stale = result(
        "check", PROGRAM, "--trace", trace("pendulum_retrained", "test"), *stored, "--max-increase", 0.5, code=1
    )
    assert stale["gates"][0]["within_noise"] is False
    assert "cannot be compared" in refusal(*CHECK, *stored, "--max-increase", 1, "--where", "step > 5")
    filtered = write(tmp_path / "b.json", json.dumps(result(*CHECK, "--where", "step>5")))
    run(*CHECK, "--baseline", filtered, "--max-increase", 0, "--where", "(5.0 < step)")
    lower = write(tmp_path / "b.json", '{"schema_version": 1, "trace": {"steps": 10, "conflicting_steps": 1}}')
    run(*CHECK, "--baseline", lower, "--max-increase", 0.0328)
    run(*CHECK, "--baseline", lower, "--max-increase", 0.0327, code=1)
    static = write(tmp_path / "b.json", json.dumps(result("check", PROGRAM)))
    assert "not the JSON result" in refusal(*CHECK, "--baseline", static, "--max-increase", 1)
    assert "go together" in refusal(*CHECK, *stored)


def test_other_weights_are_recognised(tmp_path):
    other = trace("pendulum_retrained", "test")
    pd.read_csv(other).filter(like="z").to_csv(tmp_path / "bare.csv")
    for program in [PROGRAM, extract(trace("pendulum", "train"), tmp_path / "a.lp")]:
        for source in [other, tmp_path / "bare.csv"]:
            assert "other weights" in run("check", program, "--trace", source).stdout
    pd.read_csv(trace("halfcheetah", "test")).filter(regex="^z").to_csv(tmp_path / "bare.csv")
    for source in [trace("halfcheetah", "test"), tmp_path / "bare.csv"]:
        assert not result("check", POLICIES / "halfcheetah.lp", "--trace", source)["trace"]["stale"]


def test_formats_for_ci_systems():
    command = [*CHECK, "--max-conflict-rate", 0.1, "--min-r2", 0.2, "--format"]
    suite = xml.fromstring(run(*command, "junit", code=1).stdout)
    assert [case.get("name") for case in suite.iter("testcase") if case.find("failure") is not None] == [
        "max-conflict-rate"
    ]
    assert run(*command, "markdown", code=1).stdout.startswith("## lpcheck: FAIL")
    log = json.loads(run("check", "examples/published/pendulum_fc.lp", "--format", "sarif", code=1, cwd=ROOT).stdout)
    places = [entry["locations"][0]["physicalLocation"] for entry in log["runs"][0]["results"]]
    assert log["version"] == "2.1.0" and [place["region"]["startLine"] for place in places] == [7, 25, 32]
    assert places[0]["artifactLocation"]["uri"] == "examples/published/pendulum_fc.lp"


def test_a_return_below_one_keeps_its_digits(tmp_path):
    source = write(tmp_path / "t.csv", "episode,reward,z0,z1,z2,z3\n0,0.96,0,0,0,0\n")
    assert re.search(
        r"return +0\.960", run("check", POLICIES / "pendulum.lp", "--trace", source, "--min-return", 0.9).stdout
    )
