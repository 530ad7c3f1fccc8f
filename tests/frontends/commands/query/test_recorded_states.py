"""A trace is evidence about a network."""

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, extract, refusal, result, run, trace, write
from support.networks import forward, save_network

PENDULUM = ["--policy", ROOT / "examples/pendulum/policy.onnx", "--observation", "cos(theta),sin(theta),theta_dot"]
ONE_RULE = "state x\nneuron z0 {\n0: true\nwhen (-inf, inf) -> 0\n}\n"
#: a0 = 3 tanh(x)
LAYERS = [([[1]], [0], "Tanh"), ([[3]], [0], None)]


@pytest.fixture
def ask(tmp_path):
    """Asks about LAYERS, beside a trace whose actions are `acted(the network's)`."""

    def ask_about(conclusion, acted, *options, runner=result, **settings):
        x = np.linspace(-2, 2, 41).round(2)
        steps = pd.DataFrame({"x": x} if acted is None else {"x": x, "a0": acted(forward(LAYERS, x[:, None])[1][:, 0])})
        steps.to_csv(tmp_path / "t.csv", index=False)
        files = ["--policy", save_network(tmp_path / "n.onnx", LAYERS), "--trace", tmp_path / "t.csv"]
        program = write(tmp_path / "p.lp", ONE_RULE)
        files += [] if "--box" in options else ["--box", "trace"]
        return runner("query", program, "true", "--implies", conclusion, *files, *options, **settings)

    return ask_about


@pytest.mark.parametrize(
    "acted, clipped",
    [(lambda a: a, []), (lambda a: a.round(4), []), (lambda a: a.clip(-2, 1), ["a0"]), (lambda a: a.clip(0), ["a0"])],
)
def test_actions_may_be_clipped(ask, acted, clipped):
    found = ask("a0 <= 3", acted)
    assert found["network"]["recorded_actions"]["clipped"] == clipped and found["verdict"] == "proved"


@pytest.mark.parametrize("acted", [lambda a: -a, lambda a: a / 3, lambda a: 0 * a, lambda a: a + 0.1 * np.sin(9 * a)])
def test_nothing_is_proved_of_actions_that_the_trace_does_not_have(ask, acted):
    assert "does not match the network's" in ask("a0 <= 4", acted, runner=refusal)
    about_responses = ask("z0 <= 1", acted, runner=run, code=3)
    assert "MISMATCH" in about_responses.stdout and "--action-scale" in about_responses.stderr


@pytest.mark.parametrize("acted", [None, lambda a: a])
def test_steps_beyond_the_box_contradict_a_proof(ask, acted):
    assert ask("a0 <= 2.5", acted, "--box", "x=-1:1", code=1)["verdict"] == "contradicted"
    assert ask("a0 <= 2.5", acted, "--box", "x=-1:1", "--where", "x <= 1")["verdict"] == "proved"


def test_clipped_steps_contradict_a_proof_about_the_raw_action(ask):
    found = ask("x < 1 or a0 > 2", lambda a: a.clip(-2, 2), code=1)
    assert (found["verdict"], found["trace"]["violating_steps"]) == ("contradicted", 11)


def test_steps_outside_a_programs_domain_contradict_a_proof(tmp_path):
    program = write(tmp_path / "p.lp", ONE_RULE.replace("state x", "state x in [0, 1]"))
    question = ["query", program, "true", "--implies", "x <= 1", "--trace"]
    assert run(*question, write(tmp_path / "t.csv", "x\n0.5\n2\n"), code=1).stdout.startswith("contradicted")
    run(*question, write(tmp_path / "t.csv", "x\n0.5\n-2\n"))


def test_the_verdict_says_when_the_box_is_only_the_traces_extent(ask):
    assert "only the trace's extent" in ask("a0 <= 3", None, runner=run).stdout.splitlines()[0]
    assert "extent" not in ask("a0 <= 3.1", None, "--box", "x=-9:9", runner=run).stdout
    assert ask("a0 <= 3", None)["network"]["ranges_from_trace"] == ["x"]


def test_a_broken_policys_trace_never_stands_beside_a_proof(tmp_path):
    program, broken = extract(trace("pendulum", "train"), tmp_path / "p.lp"), trace("pendulum_broken", "test")
    claim = ["query", program, "0.1 <= theta <= 0.3 and 0 < theta_dot <= 8", "--implies", "a0 < 0", *PENDULUM]
    assert "does not match" in refusal(*claim, "--trace", broken)
    assert result(*claim, "--trace", trace("pendulum", "test"), "--box", "trace")["verdict"] == "proved"
    certified = run("certify", program, *PENDULUM, "--trace", broken, "--gap", 0.5, code=3).stdout
    assert "MISMATCH" in certified and "only the trace's extent" in certified.splitlines()[0]


def test_a_recorded_choice_is_compared_with_the_highest_score(tmp_path):
    program = extract(trace("cartpole", "train"), tmp_path / "p.lp", task="cartpole")
    network = ["--policy", POLICIES / "cartpole.onnx", "--action", "/policy/action_net/Gemm_output_0"]
    found = result("query", program, "true", *network, "--trace", trace("cartpole", "test"))
    assert found["network"]["recorded_actions"]["as_choice"] and found["network"]["recorded_actions"]["match"]


def test_recorded_states_are_witnesses_that_no_search_would_find(tmp_path):
    """z0 is positive only within 1e-4 of one state in twelve dimensions, and z1 always is."""
    needle = np.random.default_rng(0).uniform(-1, 1, 12).round(2)
    eye = np.eye(12)
    distances = (np.r_[eye, -eye], np.r_[-needle, needle], "Relu")
    layers = [distances, ([[-1] * 24, [0] * 24], [1e-4, 1], "Relu"), ([[1, 0]], [0], None)]
    names = [f"s{i}" for i in range(12)]
    pd.DataFrame([[-1] * 12, needle, [1] * 12], columns=names).to_csv(tmp_path / "t.csv", index=False)
    rules = "neuron z0 {\n0: s0 <= 0\n1: s0 > 0\nwhen (-inf, 0] -> 0\nwhen (0, inf) -> 1\n}\n"
    rules += "neuron z1 {\n0: s0 <= 0\n1: s0 > 0\nwhen (-inf, inf) -> 0\n}\n"
    program = write(tmp_path / "p.lp", "".join(f"state {name}\n" for name in names) + rules)
    given = ["--policy", save_network(tmp_path / "n.onnx", layers), "--trace", tmp_path / "t.csv"]

    refuted = result("query", program, "true", "--implies", "a0 <= 0", *given, "--timeout", 0, code=1)
    assert refuted["witnesses"][0]["recorded_at"].endswith("t.csv:3")
    certified = result("certify", program, *given, "--timeout", 1, code=None)
    assert certified["conflict_free"] is False and certified["witness_recorded_at"].endswith("t.csv:3")
    assert refuted["witness"] == certified["witness"] == dict(zip(names, needle))
