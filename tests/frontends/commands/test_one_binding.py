"""Every command gets the same awkward policies and logs, and must bind, act and refuse alike. NumPy is the oracle."""

import json
import xml.etree.ElementTree as ElementTree

import numpy as np
import pandas as pd
import pytest
from support import run, write
from support.networks import forward, save_network, save_recurrent, step_recurrent

LAYERS = [([[1.5, 0.2], [-0.3, 0.9], [0.7, -1.1]], [0.1, 0, -0.2], "Tanh"), ([[1, -2, 0.5]], [0.1], None)]
EPISODES, STEPS = 40, 20

#: Each runs p.onnx on log.csv. rules.lp is calibrated on it, and none of the files says the order of the states.
COMMANDS = {
    "record": "record p.onnx --trace log.csv -o out.csv",
    "ablate": "ablate p.onnx --trace log.csv",
    "distill": "distill p.onnx --trace log.csv --leaves 2 -o out.lp",
    "init": "init --policy p.onnx --trace log.csv --ci none",
    "run": "run p.onnx --trace log.csv --coverage 0.8 --min-containment 0.1 -o results",
    "diff": "diff p.onnx p.onnx --trace log.csv --max-action-gap 0.1",
    "verify": "verify bare.lp --policy p.onnx --trace log.csv --box x=-1:1,v=-1:1",
    "repair": "repair p.onnx --trace log.csv --require bare.lp --box x=-1:1,v=-1:1 -o out.onnx",
    "monitor": "monitor rules.lp --policy p.onnx --trace log.csv",
    "explain": "explain rules.lp --policy p.onnx --trace log.csv --resolve",
    "report": "report rules.lp --policy p.onnx --trace log.csv -o out.html",
    "query": "query rules.lp a0>-50 --policy p.onnx --trace log.csv --box x=-1:1,v=-1:1",
}
JUDGES = ["run", "diff", "verify", "repair", "monitor"]
TAKE_MEMORY = ["record", "ablate", "run", "diff", "verify", "monitor", "explain", "report"]


def states_log():
    values = np.random.default_rng(1).uniform(-1, 1, (EPISODES * STEPS, 2)).round(4)
    rows = np.arange(len(values))
    return pd.DataFrame({"episode": rows // STEPS, "step": rows % STEPS, "x": values[:, 0], "v": values[:, 1]})


def prepare(folder, log):
    write(folder / "bare.lp", "require bounded: x >= -1 and v >= -1 => a0 <= 50\n")
    log.to_csv(folder / "clean.csv", index=False)
    run(*"record p.onnx --trace clean.csv --state x,v -o recorded.csv".split(), cwd=folder)
    run(*"extract recorded.csv --state x,v --neurons z* --coverage 0.8 -o rules.lp".split(), cwd=folder)
    return pd.read_csv(folder / "recorded.csv")


@pytest.fixture
def log(tmp_path):
    save_network(tmp_path / "p.onnx", LAYERS)
    states = states_log()
    prepare(tmp_path, states)
    return states.assign(action=forward(LAYERS, states[["x", "v"]])[-1][:, 0])


@pytest.fixture
def recurrent_log(tmp_path):
    weights = save_recurrent(tmp_path / "p.onnx", np.random.default_rng(2))
    states = states_log()
    recorded = prepare(tmp_path, states)
    memory = np.zeros((EPISODES, 4))
    for step in range(STEPS):
        memory, actions = step_recurrent(weights, states[states.step == step][["x", "v"]].to_numpy(), memory)
        assert recorded[recorded.step == step][["a0", "a1"]].to_numpy() == pytest.approx(actions, abs=1e-5)
    return recorded


def attempt(folder, command, log, *more):
    log.to_csv(folder / "log.csv", index=False)
    arguments = COMMANDS[command].split()
    if command in ("explain", "report") and "z0" not in log:
        log.join(pd.read_csv(folder / "recorded.csv").filter(regex="^z")).to_csv(folder / "log.csv", index=False)
    return run(*arguments, *more, "--format", "json", cwd=folder, code=None)


def open_kinds(done):
    if done.args[1] == "explain":  # it prints a line for each step, and the rest on standard error
        return {line for line in done.stderr.splitlines() if "warning" in line}
    return {each["kind"] for each in json.loads(done.stdout)["assumptions"] if not each["settled"]}


def bound_states(document):
    if isinstance(document, dict) and "fed_by" in document:
        return [document["fed_by"]]
    parts = document.values() if isinstance(document, dict) else document if isinstance(document, list) else []
    return [states for part in parts for states in bound_states(part)]


@pytest.mark.parametrize("command", COMMANDS)
def test_a_clock_is_no_state_and_the_actions_settle_the_order(tmp_path, log, command):
    log.insert(2, "time", log.step * 0.02)
    done = attempt(tmp_path, command, log)
    assert done.returncode == 0, done.stdout + done.stderr
    assert open_kinds(done) == set()
    if command == "explain":
        assert '"x" = x, v' in done.stderr
    else:
        assert {tuple(states) for states in bound_states(json.loads(done.stdout))} == {("x", "v")}


@pytest.mark.parametrize("name", ["a0", "action", "action0", "actions[0]", "action_0", "Action", "act.0"])
@pytest.mark.parametrize("command", JUDGES)
def test_nothing_passes_on_actions_that_the_policy_does_not_give(tmp_path, log, command, name):
    done = attempt(tmp_path, command, log.assign(**{name: -log.pop("action")}), "--state", "x,v")
    assert done.returncode != 0
    assert "does not match" in done.stdout + done.stderr


@pytest.mark.parametrize("command", ["record", "ablate", "distill", "init", "run", "diff"])
def test_a_guessed_order_stays_open_without_actions(tmp_path, log, command):
    done = attempt(tmp_path, command, log[["episode", "v", "x"]])
    assert open_kinds(done) == {"state-order"}
    assert done.returncode == (3 if command in JUDGES else 0)


def test_what_is_made_from_a_guess_keeps_it_open(tmp_path, log):
    attempt(tmp_path, "record", log[["episode", "v", "x"]])
    run(*"extract out.csv --state x,v --neurons z* -o guessed.lp".split(), cwd=tmp_path)
    assert "--state" in run("check", "guessed.lp", cwd=tmp_path, code=3).stdout


@pytest.mark.parametrize("command", TAKE_MEMORY)
def test_a_recurrent_policy_follows_interleaved_episodes(tmp_path, recurrent_log, command):
    done = attempt(tmp_path, command, recurrent_log.sort_values(["step", "episode"]), "--state", "x,v")
    assert done.returncode == 0, done.stdout + done.stderr
    assert open_kinds(done) == set()


@pytest.mark.parametrize("damage", [lambda log: log[log.step != 7], lambda log: log[::-1]], ids=["gap", "reversed"])
@pytest.mark.parametrize("command", TAKE_MEMORY)
def test_a_recurrent_policy_must_see_every_step_in_order(tmp_path, recurrent_log, command, damage):
    done = attempt(tmp_path, command, damage(recurrent_log), "--state", "x,v")
    assert done.returncode == 2, done.stdout
    assert "log.csv:" in done.stderr and "every step" in done.stderr


@pytest.mark.parametrize("form", ["text", "json", "markdown", "junit", "sarif"])
@pytest.mark.parametrize("command", ["run", "diff", "verify"])
def test_every_format_shows_an_open_assumption(tmp_path, log, command, form):
    log[["episode", "v", "x"]].to_csv(tmp_path / "log.csv", index=False)
    arguments = [word for word in COMMANDS[command].split() if word not in ("--box", "x=-1:1,v=-1:1")]
    shown = run(*arguments, "--format", form, cwd=tmp_path, code=3).stdout
    assert "its inputs are taken to be v, x" in shown
    if form == "junit":
        assert ElementTree.fromstring(shown).findall(".//error")
    if command == "run":
        assert "its inputs are taken to be v, x" in (tmp_path / "results/report.html").read_text(encoding="utf-8")
