"""explain --policy against NumPy, and explain on wide layers."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, refusal, result, run, trace, write
from support.networks import forward, record_wide_layer, save_recurrent, step_recurrent


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wide")
    layers = record_wide_layer(folder, 40)
    run("extract", folder / "t.csv", "--state", "s?", "--neurons", "z*", "--max-depth", 2, "-o", folder / "a.lp")
    return folder, layers, pd.read_csv(folder / "t.csv")


def assignments(row, pattern):
    return ",".join(f"{name}={value}" for name, value in row.filter(regex=pattern).items())


def json_lines(*arguments, **options):
    return [json.loads(line) for line in run("explain", *arguments, "--format", "jsonl", **options).stdout.splitlines()]


def contributions(layers, responses):
    """By neuron and action, for a linear last layer."""
    return np.asarray(responses)[:, None] * layers[-1][0].T


@pytest.mark.parametrize("flag, pattern", [("--at", r"^s\d"), ("--response", r"^z\d")])
def test_drivers_of_one_step(flag, pattern, wide):
    folder, layers, steps = wide
    row = steps.iloc[7]
    command = ["explain", folder / "a.lp", "--policy", folder / "p.onnx", flag, assignments(row, pattern)]
    found = result(*command, code=None)
    responses, action = forward(layers, row.filter(regex=r"^s\d"))
    expected = contributions(layers, responses)
    assert found["action"] == pytest.approx(action, abs=1e-5) and found["binding"]["layer"] == "h"
    assert [driver["neuron"] for driver in found["drivers"]] == [f"z{n}" for n in np.argsort(-abs(expected).mean(1))]
    plain = result("explain", folder / "a.lp", "--response", assignments(row, r"^z\d"), code=None)
    assert found["verdict"] == plain["verdict"]
    for driver in found["drivers"]:
        n = int(driver["neuron"][1:])
        assert driver["shifts"] == pytest.approx(expected[n], abs=1e-5)
        assert driver["rule"] == plain["neurons"][n]["rule"]

    text, leader = run(*command, code=None).stdout, found["drivers"][0]
    assert len(text.splitlines()) <= 40 and f"{leader['neuron']}[{leader['rule']}]: " in text and "p.onnx" in text
    verbose = run(*command, "--verbose", code=None).stdout
    assert all(verbose.count(f"  z{n} = ") == 2 for n in range(40))


def test_a_choice_is_driven_through_its_scores(wide):
    folder, layers, steps = wide
    network = ["--policy", folder / "p.onnx", "--action", "argmax(y)"]
    found = result("explain", folder / "a.lp", *network, "--at", assignments(steps.iloc[0], r"^s\d"), code=None)
    responses, scores = forward(layers, steps.iloc[0].filter(regex=r"^s\d"))
    assert found["action"] == [scores.argmax()] and found["output"] == pytest.approx(scores, abs=1e-5)
    assert found["drivers"][0]["effect"] == pytest.approx(abs(contributions(layers, responses)).mean(1).max())


def test_a_given_response_replaces_the_network_s(wide):
    folder, layers, steps = wide
    command = ["explain", folder / "a.lp", "--policy", folder / "p.onnx", "--response", "z3=5"]
    responses = forward(layers, steps.iloc[0].filter(regex=r"^s\d"))[0]
    responses[3] = 5
    found = result(*command, "--at", assignments(steps.iloc[0], r"^s\d"), code=None)
    assert found["action"] == pytest.approx(forward(layers[1:], responses)[0], abs=1e-5)
    assert "the action also needs z0, z1, z2, z4" in refusal(*command)


@pytest.mark.parametrize("columns", [".", r"^z\d"], ids=["states", "responses alone"])
def test_drivers_of_each_step(columns, wide, tmp_path):
    folder, layers, steps = wide
    steps[:70].filter(regex=columns).to_csv(tmp_path / "t.csv", index=False)
    command = [folder / "a.lp", "--policy", folder / "p.onnx", "--trace", tmp_path / "t.csv", "--top", 2]
    done = run("explain", *command, code=None)
    table, lines = pd.read_csv(io.StringIO(done.stdout)), json_lines(*command, code=None)
    assert len(lines) == 70 and "p.onnx" in done.stderr and "warning" not in done.stderr
    assert table[["a0", "a1", "a2"]].to_numpy() == pytest.approx(steps[["a0", "a1", "a2"]][:70].to_numpy(), abs=1e-5)
    for line, named, responses in zip(lines, table.drivers, steps.filter(regex=r"^z\d").to_numpy()):
        leaders = [f"z{n}" for n in np.argsort(-abs(contributions(layers, responses)).mean(1))[:2]]
        assert [(d["neuron"], d["rule"]) for d in line["drivers"]] == [(n, line["rules"][n]) for n in leaders]
        assert named == " ".join(f"{n}[{line['rules'][n]}]" for n in leaders)
    swapped = run("explain", *command, "--state", "s1,s0,s2,s3,s4,s5", code=None).stderr
    assert ("does not reproduce" if columns == "." else "s1") in swapped


def test_a_recurrent_step_starts_from_the_intact_memory(tmp_path):
    random = np.random.default_rng(3)
    weights, states = save_recurrent(tmp_path / "p.onnx", random), random.normal(size=(12, 2))
    pd.DataFrame(states, columns=["x", "y"]).assign(episode=[0] * 6 + [1] * 6).to_csv(tmp_path / "s.csv", index=False)
    run("record", tmp_path / "p.onnx", "--trace", tmp_path / "s.csv", "--state", "x,y", "-o", tmp_path / "t.csv")
    neurons = "".join(f"neuron z{n} {{\n0: true\nwhen (-inf, inf) -> 0\n}}\n" for n in range(4))
    command = [write(tmp_path / "a.lp", "state x\nstate y\n" + neurons), "--policy", tmp_path / "p.onnx"]
    lines = json_lines(*command, "--trace", tmp_path / "t.csv")
    assert len(lines) == 12
    for t, (line, state) in enumerate(zip(lines, states)):
        if t % 6 == 0:
            memory = np.zeros(4)
        following, action = step_recurrent(weights, state, memory)
        for driver in line["drivers"]:
            silenced = step_recurrent(weights, state, memory, [int(driver["neuron"][1:])])[1]
            assert driver["shifts"] == pytest.approx(action - silenced, abs=1e-5)
        memory = following
    assert "depends on more than the responses" in refusal("explain", *command, "--response", "z0=0,z1=0,z2=0,z3=0")
    assert "first step of an episode" in run("explain", *command, "--at", "x=1,y=0").stderr


def test_the_observation_feeds_the_network():
    row = pd.read_csv(trace("pendulum", "test")).iloc[3]
    network = ["--policy", ROOT / "examples/pendulum/policy.onnx", "--observation", "cos(theta),sin(theta),theta_dot"]
    found = result("explain", POLICIES / "pendulum.lp", *network, "--at", assignments(row, "^theta"), code=None)
    assert [neuron["response"] for neuron in found["neurons"]] == pytest.approx(list(row.filter(like="z")), abs=1e-4)


def test_an_action_infers_its_own_rule(tmp_path):
    program = tmp_path / "a.lp"
    run("extract", trace("pendulum", "train"), "--state", "theta,theta_dot", "--neurons", "z*,a*", "-o", program)
    network = ["--policy", ROOT / "examples/pendulum/policy.onnx", "--observation", "cos(theta),sin(theta),theta_dot"]
    found = result("explain", program, *network, "--at", "theta=0.3,theta_dot=0", code=1)
    assert [(one["name"], [one["response"]], one["rule"]) for one in found["neurons"][4:]] == [
        ("a0", found["action"], "0")
    ]


def test_conflicting_pairs_add_up_to_the_pair_rate(wide, tmp_path):
    folder = wide[0]
    whens = "when (-inf, 0] -> 0\nwhen (0, 0.5) -> 1"
    empty = "".join(f"neuron z{n} {{\n0: false\n1: {n} < s0 < {n + 1}\n{whens}\n}}\n" for n in range(4))
    for program, neurons in [(folder / "a.lp", 40), (write(tmp_path / "empty.lp", empty), 4)]:
        command = [program, "--trace", folder / "t.csv"]
        table = pd.read_csv(io.StringIO(run("explain", *command, code=1).stdout))
        rate = result("check", *command, code=None)["metrics"]["pair_conflict_rate"]
        assert table.columns[-1] == "conflicting_pairs" and rate > 0
        assert table.conflicting_pairs.mean() / (neurons * (neurons - 1) / 2) == pytest.approx(rate)
        assert [line["conflicting_pairs"] for line in json_lines(*command, code=1)] == list(table.conflicting_pairs)


def test_a_state_outside_the_domain_is_no_witness(tmp_path):
    rules = "neuron z0 {\n0: x > 2\nwhen (-inf, inf) -> 0\n}\n"
    program, steps = write(tmp_path / "a.lp", "state x in [0, 1]\n" + rules), write(tmp_path / "t.csv", "x,z0\n3,0\n")
    assert json_lines(program, "--trace", steps, code=1)[0]["verdict"] == "conflict"
    assert result("explain", program, "--response", "z0=0", "--at", "x=3", code=1)["verdict"] == "conflict"


@pytest.mark.parametrize("shape", ["boxes", "slabs"])
def test_calibrated_programs(shape, wide, tmp_path):
    folder, _, steps = wide
    program, calibrated = tmp_path / "a.lp", ["--coverage", 0.9, "--shape", shape]
    run("extract", folder / "t.csv", "--state", "s?", "--neurons", "z*", *calibrated, "-o", program)
    steps[:100].to_csv(tmp_path / "t.csv", index=False)
    lines = json_lines(program, "--trace", tmp_path / "t.csv", code=None)
    metrics = result("check", program, "--trace", tmp_path / "t.csv", code=None)["metrics"]
    assert np.mean([line["contains_state"] for line in lines]) == metrics["containment"]
    assert np.mean([line["verdict"] == "conflict" for line in lines]) == metrics["conflict_rate"]
    inside = next(line for line in lines if line["contains_state"])
    if shape == "slabs":
        assert inside["joint"] == " and ".join(f"{neuron}[{label}]" for neuron, label in inside["rules"].items())
    else:
        assert steps.eval(inside["joint"])[inside["row"]]
    state = assignments(steps.iloc[inside["row"]], r"^s\d")
    for network in [[], ["--policy", folder / "p.onnx"]]:
        text = run("explain", program, "--at", state, *network).stdout.splitlines()
        assert len(text) <= 40 and max(len(line) for line in text if "p.onnx" not in line) <= 160


def test_three_slabs_conflict_though_no_two_do(tmp_path):
    rules = ["x + y >= 1", "x - y >= 1", "x + 0.5*y <= 0", *(f"x + {n}*y <= 99" for n in range(27))]
    neurons = "".join(f"neuron z{n} {{\n0: {rule}\nwhen (-inf, inf) -> 0\n}}\n" for n, rule in enumerate(rules))
    program = write(tmp_path / "a.lp", 'meta coverage = 0.9\nmeta shape = "slabs"\nstate x\nstate y\n' + neurons)
    responses = pd.DataFrame({f"z{n}": [0] for n in range(30)})
    responses.to_csv(tmp_path / "t.csv", index=False)
    (line,) = json_lines(program, "--trace", tmp_path / "t.csv", code=1)
    assert (line["core"], line["conflicting_pairs"]) == ("z0[0] and z1[0] and z2[0]", 0)
    text = run("explain", program, "--response", assignments(responses.iloc[0], "z"), code=1).stdout
    assert text.startswith("Conflict: these cannot all hold\n  x + y >= 1 ") and "and 24 more" in text
