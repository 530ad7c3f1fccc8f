"""Every command is a function, with every option, and gives what the command line does."""

import ast
import inspect
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from support import POLICIES, ROOT, run, trace

import lpcheck

PROGRAM, STEPS = POLICIES / "pendulum.lp", trace("pendulum", "test")
POLICY = ROOT / "examples/pendulum/fc.policy"
REQUIREMENTS = ROOT / "examples/pendulum/requirements.lp"
COLUMNS = {"state": "theta,theta_dot", "neurons": "z*"}
SHORT_TRAINING = {"env": "pendulum", "steps": 3200, "episodes": 2}
CALLS = {
    "inspect": ([STEPS], {}),
    "init": ([], {"policy": POLICY, "trace": STEPS, "ci": "gitlab"}),
    "accept": ([POLICY], {"episodes": 3, "accepted": "reference"}),
    "extract": ([STEPS], {**COLUMNS, "episodes": 10, "output": "out.lp"}),
    "sweep": ([STEPS], {**COLUMNS, "refits": 0, "alphas": "0.01"}),
    "check": ([PROGRAM], {"trace": STEPS, "proofs": "proofs", "where": "step > 3"}),
    "metrics": ([PROGRAM], {"trace": STEPS, "threads": 1}),
    "report": ([PROGRAM], {"trace": STEPS, "output": "out.html"}),
    "monitor": ([PROGRAM], {"trace": STEPS, "policy": POLICY, "scores": "scores.csv", "output": "out.html"}),
    "verify": ([REQUIREMENTS], {"trace": STEPS, "violations": "v.csv", "output": "v.html"}),
    "certify": ([PROGRAM], {"policy": POLICY, "gap": 0.5, "box": "theta=0:0.1,theta_dot=0:0.1"}),
    "query": ([PROGRAM, "z0[0]"], {"trace": STEPS, "rows": "rows.csv"}),
    "explain": ([PROGRAM], {"at": "theta=0,theta_dot=1"}),
    "reduce": ([PROGRAM], {"digits": 1}),
    "diff": ([PROGRAM, PROGRAM], {}),
    "repair": ([POLICY], {"require": REQUIREMENTS, "episodes": 2, "rounds": 1, "output": "out.policy"}),
    "distill": ([POLICY], {"episodes": 2, "rounds": 2, "output": "out.lp"}),
    "export": ([ROOT / "examples/pendulum/rules.lp"], {"output": "out.c"}),
    "convert": ([PROGRAM], {"output": "out.lpb"}),
    "run": ([POLICY], {"episodes": 3, "output": "results", "min_return": -1}),
    "record": ([POLICY], {"sample": 5, "output": "out.csv"}),
    "ablate": ([POLICY], {"episodes": 2, "at": "mean"}),
    "train": ([], {**SHORT_TRAINING, "arch": "fc", "output": "out.policy"}),
    "study": ([], {**SHORT_TRAINING, "archs": "fc", "seeds": 1}),
}


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_no_command_is_left_out():
    listed = re.findall(r"^  (\w+)  ", run("--help").stdout, re.M)
    assert set(listed) - {"completion"} == set(CALLS)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", CALLS)
def test_a_function_does_what_its_command_does(name, tmp_path, monkeypatch):
    arguments, options = CALLS[name]
    for folder in ("command", "function"):
        (tmp_path / folder).mkdir()
    flags = [text for key, value in options.items() for text in ("--" + key.replace("_", "-"), value)]
    done = run(name, *arguments, *flags, "--format", "json", code=None, cwd=tmp_path / "command")
    monkeypatch.chdir(tmp_path / "function")
    found = getattr(lpcheck.commands, name)(*arguments, **options)
    found = found.extraction if name == "extract" else found

    assert found.json == done.stdout and files_in(tmp_path / "function") == files_in(tmp_path / "command")
    assert json.loads(done.stdout)["status"] == found.status == {0: "pass", 1: "fail", 3: "undecided"}[done.returncode]
    assert (getattr(lpcheck, name) is getattr(lpcheck.commands, name)) == (name != "record")


@pytest.mark.parametrize("name", CALLS)
def test_every_flag_is_a_keyword_and_is_in_the_stub(name):
    flags = set(re.findall(r"^  (?:-o,)?--([\w-]+)", run(name, "--help").stdout, re.M)) - {"format"}
    keywords = set(inspect.signature(getattr(lpcheck.commands, name)).parameters)
    assert {"network" if flag == "policy" else flag.replace("-", "_") for flag in flags} <= keywords
    stub = ast.parse((Path(lpcheck.__file__).parent / "commands.pyi").read_text("utf-8"))
    declared = next(node.args for node in stub.body if getattr(node, "name", "") == name)
    assert {argument.arg for argument in declared.args + declared.kwonlyargs} == keywords


def test_objects_stand_in_for_files(tmp_path):
    program, steps = lpcheck.load(PROGRAM), pd.read_csv(STEPS)
    assert lpcheck.diff(program, lpcheck.reduce(program).program)["equivalent"]
    in_memory, of_file = (lpcheck.sweep(source, refits=0, **COLUMNS)["groups"][0] for source in (steps, STEPS))
    assert in_memory["by_setting"] == of_file["by_setting"]
    driver = lpcheck.Network(POLICY.with_name("policy.onnx"), observation="cos(theta),sin(theta),theta_dot")
    lpcheck.commands.record(driver, trace=steps, output=tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").reward.equals(steps.reward)
    silenced = lpcheck.ablate(POLICY, episodes=2, neurons=[["z0", "z1"], "z2"])["ablations"]
    assert [entry["neurons"] for entry in silenced] == [["z0", "z1"], ["z2"]]
    effects = lpcheck.ablate(POLICY, trace=steps[["theta", "theta_dot"]])["ablations"]
    with pytest.warns(UserWarning, match="recorded action does not match"):
        assert lpcheck.ablate(POLICY, trace=steps)["ablations"] == effects
    drivers = lpcheck.explain(program, at={"theta": 0.1, "theta_dot": 0}, policy=lpcheck.Network(POLICY))["drivers"]
    assert sorted(driver["neuron"] for driver in drivers) == ["z0", "z1", "z2", "z3"]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: lpcheck.check(PROGRAM, STEPS, max_conflict_rate=2), "^max_conflict_rate is a share"),
        (lambda: lpcheck.check(PROGRAM, STEPS, max_conflict_rate=None), "^max_conflict_rate: expected a number"),
        (lambda: lpcheck.check(PROGRAM, STEPS, max_increase=0), "^baseline and max_increase go together"),
        (lambda: lpcheck.extract(STEPS, max_depth=0, **COLUMNS), "^max_depth must be"),
        (lambda: lpcheck.query(PROGRAM, "true", layer="h"), "need network$"),
        (lambda: lpcheck.check(PROGRAM, allow="--top"), 'unknown kind "--top"'),
    ],
)
def test_messages_name_keywords(call, message):
    with pytest.raises(lpcheck.Error, match=message):
        call()


def test_diff_takes_networks_and_steps_in_memory():
    other = lpcheck.Network((ROOT / "examples/pendulum/policy.onnx").read_bytes())
    found = lpcheck.diff(POLICY, other, trace=pd.read_csv(STEPS), max_action_gap=0.01)
    assert not found.passed and found["recorded_gap"] == lpcheck.diff(other, POLICY, trace=STEPS)["recorded_gap"]
    assert lpcheck.diff(other, other, env="pendulum", box={"theta": (0, 1)})["identical"]


@pytest.mark.filterwarnings("ignore:.*the recorded action")
def test_run_takes_a_project_or_a_log_in_memory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lpcheck.init(policy=POLICY, trace=STEPS, ci="none")
    of_project = lpcheck.run(config="lpcheck.toml")
    in_memory = lpcheck.run(POLICY, trace=pd.read_csv(STEPS), coverage=0.9, output="other")
    assert len(of_project["gates"]) == 2 and in_memory["gates"] == [] and in_memory["metrics"] == of_project["metrics"]
