"""ablate --trace against NumPy."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, refusal, result, run
from support.networks import forward, random_relu_layers, save_recurrent, save_network, step_recurrent

EXAMPLES = ROOT / "examples/pendulum"


@pytest.fixture(scope="module")
def wide(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("wide"), np.random.default_rng(1)
    layers = random_relu_layers(random, [5, 9, 128, 14])
    states = pd.DataFrame(random.normal(size=(301, 5)), columns=[f"s{i}" for i in range(5)])
    states.to_csv(folder / "t.csv", index=False)
    return ["ablate", save_network(folder / "p.onnx", layers), "--trace", folder / "t.csv"], layers, states


def positions(ablation):
    return [int(name[1:]) for name in ablation["neurons"]]


@pytest.mark.parametrize(
    "options, layer, count",
    [
        ([], 1, 128),
        (["--at", "mean"], 1, 128),
        (["--layer", "h0"], 0, 9),
        (["--neurons", "z3,z7,z90", "--neurons", "z4", "--at", "mean"], 1, 2),
    ],
)
def test_shifts_are_those_of_numpy(options, layer, count, wide):
    command, layers, states = wide
    values, found = forward(layers, states), result(*command, *options)
    assert len(found["ablations"]) == count and found["action_deviations"] == pytest.approx(values[-1].std(axis=0))
    for ablation in found["ablations"]:
        responses = values[layer].copy()
        held = responses[:, positions(ablation)].mean(axis=0) * ("mean" in options)
        responses[:, positions(ablation)] = held
        shifts = abs(forward(layers[layer + 1 :], responses)[-1] - values[-1])
        assert ablation["held_at"] == pytest.approx(held) and ablation["effect"] == pytest.approx(shifts.mean())
        assert ablation["mean_shift"] == pytest.approx(shifts.mean(axis=0))
        assert ablation["max_shift"] == pytest.approx(shifts.max(axis=0))
    effects = [ablation["effect"] for ablation in found["ablations"]]
    assert effects == sorted(effects, reverse=True)


def test_text_fits_a_screen_and_shows_the_binding(wide):
    command = wide[0]
    text, leader = run(*command).stdout, result(*command)["ablations"][0]["neurons"][0]
    assert text.startswith(f"Silencing {leader} ") and len(text.splitlines()) <= 40 and "s0, s1, s2, s3, s4" in text
    verbose = run(*command, "--verbose").stdout
    assert all(f"\n  z{n} " in verbose for n in range(128)) and "\n  a13 " in verbose


def test_states_are_bound_as_the_flags_say(wide):
    command, layers, states = wide
    for flags, fed in [
        (["--state", "s4,s0,s1,s2,s3"], states.iloc[:, [4, 0, 1, 2, 3]]),
        (["--observation", "s0,2*s1,s2,s0,s0"], states.iloc[:, [0, 1, 2, 0, 0]] * [1, 2, 1, 1, 1]),
    ]:
        assert result(*command, *flags)["action_deviations"] == pytest.approx(forward(layers, fed)[-1].std(axis=0))
    assert "takes 5 inputs" in refusal(*command, "--state", "s0,s1")
    assert "does not go with --trace" in refusal(*command, "--env", "pendulum")


def test_a_recurrent_neuron_is_silent_in_the_memory_too(tmp_path):
    random = np.random.default_rng(2)
    weights, states = save_recurrent(tmp_path / "p.onnx", random), random.normal(size=(40, 3, 2))
    # The three episodes are interleaved.
    rows = [(episode, step, *states[step, episode]) for step in range(40) for episode in range(3)]
    pd.DataFrame(rows, columns=["episode", "step", "x", "y"]).to_csv(tmp_path / "t.csv", index=False)

    def actions(silenced):
        memory, all_steps = np.zeros((3, 4)), []
        for state in states:
            memory, action = step_recurrent(weights, state, memory, silenced)
            all_steps.append(action)
        return np.concatenate(all_steps)

    command = ["ablate", tmp_path / "p.onnx", "--trace", tmp_path / "t.csv"]
    ablations = result(*command)["ablations"]
    assert len(ablations) == 4
    for ablation in ablations:
        assert ablation["mean_shift"] == pytest.approx(abs(actions(positions(ablation)) - actions([])).mean(axis=0))
    assert "must see every step" in refusal(*command, "--where", "x > 0")


@pytest.mark.parametrize("architecture", ["fc", "gru", "lstm", "cfc", "odernn", "ncp"])
def test_each_architecture_reproduces_its_own_recording(architecture, tmp_path):
    policy = EXAMPLES / f"{architecture}.policy"
    run("record", policy, "--episodes", 2, "-o", tmp_path / "t.csv")
    steps = pd.read_csv(tmp_path / "t.csv")
    found = result("ablate", policy, "--trace", tmp_path / "t.csv", "--at", "mean")
    assert found["binding"]["warnings"] == [] and found["ablations"][0]["effect"] > 0.01
    assert found["action_deviations"] == pytest.approx([steps.a0.std(ddof=0)], rel=1e-3)
    for ablation in found["ablations"]:
        assert ablation["held_at"] == pytest.approx(steps[ablation["neurons"]].mean().tolist(), abs=1e-4)


def test_another_network_than_the_recorded_one_is_pointed_out():
    done = run("ablate", EXAMPLES / "fc.policy", "--trace", EXAMPLES / "test.csv")
    assert "does not reproduce the recorded responses" in done.stderr


def test_the_effect_on_a_choice_is_how_often_it_changes(wide):
    command, layers, states = wide
    responses, scores = forward(layers, states)[1:]
    ablations = result(*command, "--action", "argmax(y)")["ablations"]
    assert ablations[0]["max_shift"] == [1]
    for ablation in ablations:
        silenced = forward(layers[2:], responses * (np.arange(128) != positions(ablation)))[0]
        assert ablation["effect"] == pytest.approx((silenced.argmax(axis=1) != scores.argmax(axis=1)).mean())
