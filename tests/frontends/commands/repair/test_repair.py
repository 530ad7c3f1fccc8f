"""repair, judged by other commands on the file that it saved, and by NumPy on the saved weights."""

import signal
import subprocess

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx import numpy_helper
from support import LPCHECK, POLICIES, ROOT, refusal, result, run, trace, write
from support.networks import forward, random_relu_layers, save_network

PENDULUM = ROOT / "examples/pendulum/policy.onnx"
STATES = "state theta in [-3.1416, 3.1416]\nstate theta_dot in [-8, 8]\nobserve cos(theta), sin(theta), theta_dot\n"
BRAKES = STATES + "require brakes: theta_dot >= 7 => a0 <= 0\n"
QUICK = ["--env", "pendulum", "--episodes", 20]


def mean_return(policy, folder, env, episodes, seed):
    run("record", policy, "--env", env, "--episodes", episodes, "--seed", seed, "-o", folder / "steps.csv")
    return pd.read_csv(folder / "steps.csv").groupby("episode").reward.sum().mean()


def weights_of(path):
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load(path).graph.initializer}


def test_a_requirement_is_proved_on_the_saved_model_whose_graph_is_the_same(tmp_path):
    spec, output, original = write(tmp_path / "spec.lp", BRAKES), tmp_path / "out.onnx", PENDULUM.read_bytes()
    found = result("repair", PENDULUM, *QUICK, "--require", spec, "-o", output)
    assert [(r["verdict_before"], r["verdict"]) for r in found["requirements"]] == [("refuted", "proved")]
    run("verify", spec, "--policy", output)
    assert PENDULUM.read_bytes() == original
    for side, policy in (("before", PENDULUM), ("after", output)):
        assert found[side]["return"] == pytest.approx(mean_return(policy, tmp_path, "pendulum", 20, 1), abs=0.01)
    assert found["after"]["return"] > 1.05 * found["before"]["return"]

    old, new = onnx.load(PENDULUM), onnx.load(output)
    onnx.checker.check_model(new)
    for model in (old, new):
        for tensor in model.graph.initializer:
            tensor.ClearField("raw_data")
            tensor.ClearField("float_data")
    assert old == new


def test_the_seed_and_not_the_threads_decide_the_result(tmp_path):
    spec = write(tmp_path / "spec.lp", BRAKES)
    for name, options in {"a": ["--threads", 1], "b": ["--threads", 3], "c": ["--seed", 5]}.items():
        policy, output = ROOT / "examples/pendulum/fc.policy", tmp_path / f"{name}.policy"
        run("repair", policy, "--episodes", 4, "--rounds", 1, "--require", spec, *options, "-o", output, code=None)
    first, again, other = ((tmp_path / f"{name}.policy").read_bytes() for name in "abc")
    assert first == again != other


def test_a_choice_behind_a_softmax_is_repaired(tmp_path):
    text = "state x in [-2.4, 2.4]\nstate x_dot in [-2, 2]\nstate theta in [-0.21, 0.21]\nstate theta_dot in [-2, 2]\n"
    spec = write(tmp_path / "spec.lp", text + "require right: theta >= 0.05 and theta_dot >= 0 => a0 == 1\n")
    output = tmp_path / "out.onnx"
    options = ["--env", "cartpole", "--episodes", 10, "--require", spec, "-o", output]
    found = result("repair", POLICIES / "cartpole.onnx", *options)
    assert found["requirements"][0]["verdict_before"] == "refuted" and found["after"]["return"] >= 485
    run("verify", spec, "--policy", output)


def test_an_onnx_action_is_repaired_as_verify_sees_it_and_not_as_the_task_clips_it(tmp_path):
    spec, output = write(tmp_path / "spec.lp", STATES + "require limited: -2 <= a0 <= 2\n"), tmp_path / "out.onnx"
    run("verify", spec, "--policy", PENDULUM, code=1)
    run("repair", PENDULUM, *QUICK, "--rounds", 4, "--require", spec, "-o", output)
    run("verify", spec, "--policy", output)


def test_on_a_trace_the_saved_weights_meet_the_requirement_in_numpy(tmp_path):
    random = np.random.default_rng(3)
    layers = random_relu_layers(random, [2, 12, 12, 2])
    policy, output = save_network(tmp_path / "net.onnx", layers), tmp_path / "out.onnx"
    steps = pd.DataFrame(random.uniform(-1, 1, (2000, 2)), columns=["x", "y"]).assign(episode=np.arange(2000) // 100)
    steps.to_csv(tmp_path / "steps.csv", index=False)
    corner = np.column_stack([random.uniform(0.7, 1, 20000), random.uniform(-1, 1, 20000)])
    limit = round(float(np.median(forward(layers, corner)[-1] @ [1, -1])), 3)
    text = f"state x in [-1, 1]\nstate y in [-1, 1]\nrequire apart: x >= 0.7 => a0 - a1 <= {limit}\n"
    options = ["--trace", tmp_path / "steps.csv", "--require", write(tmp_path / "spec.lp", text), "-o", output]
    found = result("repair", policy, *options)

    saved = weights_of(output)
    repaired = [(saved[f"w{i}"], saved[f"b{i}"], layer[2]) for i, layer in enumerate(layers)]
    assert (forward(repaired, corner)[-1] @ [1, -1]).max() <= limit
    held_out = steps[steps.episode % 5 == 4][["x", "y"]]
    gaps = np.abs(forward(repaired, held_out)[-1] - forward(layers, held_out)[-1]).max(axis=1)
    assert found["after"]["action_gap"] == pytest.approx({"largest": gaps.max(), "mean": gaps.mean()}, abs=1e-6)
    assert found["after"]["return"] is None and np.median(gaps[held_out.x < 0.5]) < 0.05


def test_a_model_with_external_weights_is_saved_as_one_file(tmp_path):
    spec, output = write(tmp_path / "spec.lp", BRAKES), tmp_path / "out.onnx"
    run("repair", POLICIES / "pendulum_dynamo_default.onnx", *QUICK, "--require", spec, "-o", output)
    run("verify", spec, "--policy", output)


def test_fewer_conflicts_hold_in_a_run_with_other_episodes(tmp_path):
    output = tmp_path / "out.onnx"
    found = result("repair", PENDULUM, "--env", "pendulum", "--max-conflict-rate", 0.03, "-o", output)
    before, after = found["before"], found["after"]
    assert before["conflict_rate"] > 0.1 and after["r2"] >= before["r2"] and after["informative_neurons"] == 4
    assert after["conflict_volume"]["upper"] < before["conflict_volume"]["lower"]
    gates = ["--max-conflict-rate", 0.04, "--min-return", -200]
    run("run", output, "--env", "pendulum", "--seed", 77, *gates, "-o", tmp_path / "results")


def test_a_goal_that_is_missed_fails_and_the_best_round_is_kept(tmp_path):
    spec, output = write(tmp_path / "spec.lp", BRAKES), tmp_path / "out.onnx"
    options = ["--require", spec, "--min-return", -1, "--rounds", 2, "-o", output]
    found = result("repair", PENDULUM, *QUICK, *options, code=1)
    assert [goal["name"] for goal in found["goals"] if goal["status"] == "fail"] == ["min_return"]
    assert found["rounds"] == 2 and output.exists()
    options = ["--require", spec, "--rounds", 1, "--learning-rate", 1e-9, "-o", output]
    assert result("repair", PENDULUM, *QUICK, *options, code=1)["requirements"][0]["verdict"] == "refuted"


def test_a_contradiction_is_caught_with_its_core_before_training(tmp_path):
    text = BRAKES + "require bounded: a0 <= 5\nrequire drives: theta_dot >= 6 and theta > 1 => a0 >= 0.5\n"
    output = tmp_path / "out.onnx"
    found = result("repair", PENDULUM, *QUICK, "--require", write(tmp_path / "spec.lp", text), "-o", output, code=1)
    witness = found["contradiction"]["witness"]
    assert found["contradiction"]["core"] == ["brakes", "drives"] and witness["theta_dot"] >= 7 and witness["theta"] > 1
    assert not output.exists()


def test_ctrl_c_leaves_the_best_round_so_far(tmp_path):
    spec, output = write(tmp_path / "spec.lp", BRAKES), tmp_path / "out.onnx"
    options = [*QUICK, "--require", spec, "--min-return", -1, "--rounds", 1000, "-o", output]
    with subprocess.Popen(list(map(str, [LPCHECK, "repair", PENDULUM, *options])), stderr=subprocess.PIPE) as job:
        assert job.stderr.readline().endswith(b"(saved)\n")
        job.send_signal(signal.SIGINT)
    assert job.returncode != 0 and output.read_bytes() != PENDULUM.read_bytes()
    assert weights_of(output).keys() == weights_of(PENDULUM).keys()


@pytest.mark.parametrize(
    "policy, text, options, message",
    [
        (PENDULUM, None, QUICK, "give a goal"),
        (PENDULUM, BRAKES, [], "does not say its task"),
        (PENDULUM, BRAKES, ["--trace", trace("pendulum", "test"), "--min-return", 0], "--min-return needs --env"),
        (PENDULUM, BRAKES, [*QUICK, "--max-conflict-rate", 2], "is a share"),
        (PENDULUM, STATES + "require never: theta > 9 => a0 < 0\n", QUICK, "spec.lp:4: no state meets the premise"),
        (PENDULUM, BRAKES.replace("cos(theta)", "theta"), QUICK, "observes something else"),
        (PENDULUM, (ROOT / "examples/pendulum/closed_loop.lp").read_text(), QUICK, "is about trajectories"),
        (ROOT / "examples/pendulum/gru.policy", BRAKES, [], "is recurrent"),
        (ROOT / "examples/pendulum/fc.policy", BRAKES, [], "must end in .policy"),
    ],
)
def test_refusals(policy, text, options, message, tmp_path):
    goal = ["--require", write(tmp_path / "spec.lp", text)] if text else []
    assert message in refusal("repair", policy, *goal, *options, "-o", tmp_path / "out.onnx")
    assert not (tmp_path / "out.onnx").exists()


def test_the_input_is_never_the_output(tmp_path):
    policy = tmp_path / "policy.onnx"
    policy.write_bytes(PENDULUM.read_bytes())
    refusal("repair", policy, *QUICK, "--max-conflict-rate", 0.1, "-o", policy)
    assert policy.read_bytes() == PENDULUM.read_bytes()


@pytest.mark.parametrize(
    "claim",
    [
        "require r: near(0.05) abs(a) <= 1.5",
        "twin noisy within 0.1\nrequire r: near(0) abs(noisy.a - a) <= 0.2",
        "twin mirrored {\n  [x, y] = -[x, y]\n}\nrequire r: abs(mirrored.a + a) <= 0.3",
    ],
    ids=["near", "noise", "symmetry"],
)
def test_near_and_twins_are_repaired(tmp_path, claim):
    random = np.random.default_rng(4)
    layers = [(2 * w, b, kind) for w, b, kind in random_relu_layers(random, [2, 12, 1])]
    policy, output = save_network(tmp_path / "policy.onnx", layers), tmp_path / "out.onnx"
    pd.DataFrame(random.uniform(-1, 1, (300, 2)), columns=["x", "y"]).to_csv(log := tmp_path / "log.csv", index=False)
    spec = write(tmp_path / "spec.lp", f"state x in [-1, 1]\nstate y in [-1, 1]\n{claim}\n")
    found = result("repair", policy, "--trace", log, "--require", spec, "-o", output)
    assert [(r["verdict_before"], r["verdict"]) for r in found["requirements"]] == [("refuted", "proved")]
    run("verify", spec, "--policy", output, "--trace", log)


def test_near_takes_the_states_of_a_simulator_or_of_a_log_beside_it(tmp_path):
    spec = write(tmp_path / "spec.lp", STATES + "require r: near(0.01) abs(a0) <= 2.5\n")
    for log, states in (([], 20 * 200), (["--trace", trace("pendulum", "train")], 10_000)):
        found = result("repair", PENDULUM, *QUICK, *log, "--require", spec, "-o", tmp_path / "out.onnx")
        assert found["requirements"][0]["near"]["proved_states"] == states and found["after"]["episodes"] == 20


def test_a_shield_is_suggested_where_a_proof_is_lacking(tmp_path):
    spec = write(tmp_path / "spec.lp", STATES + "require torque: abs(a0) <= 5\n")
    options = ["--require", spec, "--rounds", 1, "--timeout", 0, "-o", tmp_path / "out.onnx"]
    assert "--shield would make torque true" in run("repair", PENDULUM, *QUICK, *options, code=3).stdout
