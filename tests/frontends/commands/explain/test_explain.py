import io
import json
import select
import subprocess

import pandas as pd
import pytest
from support import LPCHECK, POLICIES, extract, result, run, trace

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")


def test_steps_agree_with_check_and_with_their_states(tmp_path):
    program = extract(trace("pendulum", "train"), tmp_path / "a.lp")
    checked = result("check", program, "--trace", TEST, "--top", 100)
    steps = pd.read_csv(TEST)
    lines = pd.read_csv(io.StringIO(run("explain", program, "--trace", TEST, code=1).stdout))
    conflicts = lines[lines.verdict == "conflict"]
    assert len(conflicts) == 1328 and conflicts.culprits.notna().all()
    assert lines.contains_state.mean() == checked["metrics"]["containment"]
    commonest = checked["conflicts"][0]
    first, second = commonest["rules"]
    both = steps[(lines[first["neuron"]] == int(first["label"])) & (lines[second["neuron"]] == int(second["label"]))]
    rule = next(n for n in checked["neurons"] if n["name"] == first["neuron"])["reduced"][first["label"]]
    assert (len(both), 1 - both.eval(rule).mean()) == (commonest["steps"], pytest.approx(first["culprit_share"]))

    output = run("explain", program, "--trace", TEST, "--resolve", "--format", "json").stdout
    resolved = pd.DataFrame(map(json.loads, output.splitlines()))
    assert list(resolved.verdict == "resolved") == list(lines.verdict == "conflict")
    for joint, group in resolved.groupby("joint"):
        assert list(steps.loc[group.index].eval(joint)) == list(group.contains_state)


def test_a_live_pipe_is_answered_line_by_line():
    command = [LPCHECK, "explain", PROGRAM, "--trace", "-", "--format", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b"z0,z1,z2,z3\n")
        for line, verdict in [(b"0,1,0,0.218\n", "consistent"), (b"1,1,0,0.218\n", "conflict")]:
            process.stdin.write(line)
            assert select.select([process.stdout], [], [], 60)[0], "no answer while the pipe is open"
            assert json.loads(process.stdout.readline())["verdict"] == verdict
        process.stdin.close()
        assert process.wait() == 1


def test_single_questions():
    at = result("explain", PROGRAM, "--at", "theta=0, theta_dot=-0.49554556608200073")
    assert [neuron["holding"] for neuron in at["neurons"]] == [["0"], ["0"], ["0"], ["0"]]
    clash = result("explain", PROGRAM, "--response", "z0=1,z1=1", "--at", "theta=0,theta_dot=1", code=1)
    assert [(part["neuron"], part["line"]) for part in clash["core"]] == [("z0", 5), ("z1", 15)]
    assert [rule["neuron"] for rule in clash["culprits"]] == ["z0"]
    assert 'did you mean "z1"' in run("explain", PROGRAM, "--response", "z11=1", code=2).stderr
