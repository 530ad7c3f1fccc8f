"""`run` on a log must give what `record`, `extract` and `check` give on the same steps."""

import json
import xml.etree.ElementTree as ElementTree

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, extract, refusal, result, run, trace, write

EXAMPLES = ROOT / "examples/pendulum"
ONNX = [EXAMPLES / "policy.onnx", "--observation", "cos(theta),sin(theta),theta_dot"]
LOG = pd.read_csv(EXAMPLES / "train.csv").query("episode < 12")[["episode", "step", "theta", "theta_dot", "reward"]]


def saved(frame, path):
    frame.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("policy", [ONNX, [EXAMPLES / "gru.policy"]], ids=["feed-forward", "recurrent"])
@pytest.mark.parametrize(
    "steps, held_out", [(LOG, "episode % 4 == 3"), (LOG.query("episode < 2"), "step >= 150")], ids=["many", "few"]
)
def test_run_is_record_extract_and_check(policy, steps, held_out, tmp_path):
    log = saved(steps.sort_values(["step", "episode"]), tmp_path / "log.csv")
    gate = ["--min-return", -1000, "--action-columns", "unlogged"]
    found = result("run", *policy, "--trace", log, "-o", tmp_path / "out", *gate)
    run("record", *policy, "--trace", log, "-o", tmp_path / "all.csv")
    recorded = pd.read_csv(tmp_path / "all.csv", float_precision="round_trip")
    program = extract(saved(recorded.query(f"not ({held_out})"), tmp_path / "train.csv"), tmp_path / "p.lp")
    assert (tmp_path / "out/program.lp").read_text() == program.read_text()
    expected = result("check", program, "--trace", saved(recorded.query(held_out), tmp_path / "test.csv"))["trace"]
    assert [found["trace"][key] for key in ("steps", "conflict_rate")] == [expected["steps"], expected["conflict_rate"]]
    assert found["gates"][0]["value"] == pytest.approx(steps.groupby("episode").reward.sum().mean())


def test_the_log_s_own_faults_reach_the_gates(tmp_path):
    options = [*ONNX, "--trace", EXAMPLES / "train.csv", "-o", tmp_path, "--test", tmp_path / "t.csv"]
    saved(LOG.assign(theta=LOG.theta.mask(LOG.step % 2 == 0)), tmp_path / "t.csv")
    assert "t.csv:2" in refusal("run", *options)
    assert result("run", *options, "--drop-missing", "--max-dropped-share", 0.4, code=1)["gates"][0]["value"] == 0.5
    assert "is recurrent" in refusal("run", EXAMPLES / "gru.policy", *options[3:], "--drop-missing")
    saved(LOG.query("step % 10 == 0"), tmp_path / "t.csv")
    assert "min-return cannot be evaluated" in refusal("run", *options, "--min-return", -300)
    assert "does not follow" in refusal("run", EXAMPLES / "gru.policy", *options[3:])
    assert "other steps" in refusal("run", *options, "--test", EXAMPLES / "train.csv")
    assert "--episodes is for an environment" in refusal("run", *options, "--episodes", 3)


def test_states_are_guessed_aloud_and_checked_against_the_log_s_actions(tmp_path):
    inputs = pd.read_csv(EXAMPLES / "train.csv").query("episode < 4")
    inputs = inputs.assign(time=inputs.step / 20, c=np.cos(inputs.theta), s=np.sin(inputs.theta), fell=0)
    log = saved(inputs[["time", "c", "s", "theta_dot", "fell", "a0"]], tmp_path / "log.csv")
    options = ["run", ONNX[0], "--trace", log, "-o", tmp_path]
    found = result(*options)
    assert found["binding"]["inputs"][0]["fed_by"] == ["c", "s", "theta_dot"]
    assert ("state-order", True) in [(each["kind"], each["settled"]) for each in found["assumptions"]]
    assert "does not match" in run(*options, "--state", "s,c,theta_dot", code=1).stdout
    bounded = ["--requirements", write(tmp_path / "r.lp", "require bounded: -5 <= a0 <= 5\n"), "--box", "trace"]
    assert result(*options, *bounded)["verify"]["status"] == "pass"
    # Without the actions, the order is only a guess.
    saved(inputs[["time", "c", "s", "theta_dot", "fell"]], log)
    assert "--state c,s,theta_dot" in run(*options, *bounded, code=3).stdout
    assert result(*options, *bounded, "--state", "c,s,theta_*")["verify"]["status"] == "pass"


def test_a_refuted_requirement_fails_the_run_in_every_format(tmp_path):
    log = saved(LOG, tmp_path / "log.csv")
    options = ["run", *ONNX, "--trace", log, "--requirements", EXAMPLES / "requirements.lp", "-o", tmp_path]
    found = result(*options, code=1)
    assert (found["status"], found["rules_status"]) == ("fail", "pass")
    stored = json.loads((tmp_path / "verify.json").read_text())
    assert [each["verdict"] for each in stored["requirements"]] == ["proved", "proved", "refuted"]
    assert run(*options, code=1).stdout.startswith("FAIL")
    assert run(*options, "--format", "markdown", code=1).stdout.startswith("## lpcheck: FAIL")
    suite = ElementTree.fromstring(run(*options, "--format", "junit", code=1).stdout)
    assert [case.get("name") for case in suite.findall(".//testcase[failure]")] == ["require gentle_at_rest"]
    (log,) = json.loads(run(*options, "--format", "sarif", code=1).stdout)["runs"]
    assert [alert["ruleId"] for alert in log["results"] if alert["level"] == "error"] == ["refuted"]
    assert {alert["ruleId"] for alert in log["results"]} <= {kind["id"] for kind in log["tool"]["driver"]["rules"]}


def test_monitor_takes_a_log_without_responses(tmp_path):
    log = saved(LOG, tmp_path / "log.csv")
    run("record", *ONNX, "--trace", log, "-o", tmp_path / "all.csv")
    watch = ["monitor", POLICIES / "pendulum.lp", "--policy", *ONNX, "--scores", "-", "--trace"]
    assert run(*watch, log, code=3).stdout == run(*watch, tmp_path / "all.csv", code=3).stdout
    assert run(*watch, "-", code=3, input=log.read_text()).stdout == run(*watch, log, code=3).stdout
    other = extract(trace("pendulum", "train"), tmp_path / "p.lp")
    layer = result("inspect", ONNX[0])["layers"][0]["name"]
    assert "--layer" in refusal("monitor", other, "--policy", *ONNX, "--layer", layer, "--trace", log)
