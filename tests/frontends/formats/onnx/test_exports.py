"""Policies as the exporters really write them, against PyTorch's and ONNX Runtime's own results."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from support import ROOT, result, run, write
from support.traces import recorded

CASES = ROOT / "tests/data/cases"
EXPORTS = ROOT / "tests/data/onnx/exports"
EXPECTED = {
    name: record
    for record in (json.loads(path.read_text()) for path in sorted(EXPORTS.glob("*.json")))
    for name in record["files"]
}
WITH_RESULTS = [*(path.name for path in sorted(CASES.glob("op-*"))), "float16-weights", "sb3-discrete-obs", "sb3-sde"]


def actions(tmp_path, *arguments):
    return recorded(tmp_path, *arguments).filter(regex=r"^a\d").to_numpy()


def case_actions(case, tmp_path, *options):
    return actions(tmp_path, CASES / case / "policy.onnx", "--trace", CASES / case / "states.csv", *options)


def runtime_results(case):
    lines = (CASES / case / "case.txt").read_text().split("input order):\n")[1].splitlines()
    return np.loadtxt(lines, ndmin=2)


def states_file(name, tmp_path):
    pd.DataFrame(EXPECTED[name]["states"]).add_prefix("x").to_csv(tmp_path / "states.csv", index=False)
    return tmp_path / "states.csv"


def verdicts(policy, text, tmp_path, *options):
    requirements = write(tmp_path / "r.lp", "format 2\n" + text)
    found = result("verify", requirements, "--policy", policy, *options, code=None)
    return [each["verdict"] for each in found["requirements"]]


@pytest.mark.parametrize("name", EXPECTED)
def test_exports_act_as_pytorch_does_without_noise(name, tmp_path):
    ours = actions(tmp_path, EXPORTS / name, "--trace", states_file(name, tmp_path))
    assert ours == pytest.approx(np.array(EXPECTED[name]["actions"]), abs=2e-5)


@pytest.mark.parametrize("case", [*WITH_RESULTS, "sampling-gaussian"])
def test_cases_agree_with_onnx_runtime(case, tmp_path):
    tolerance = 2e-3 if case == "float16-weights" else 1e-5
    assert case_actions(case, tmp_path) == pytest.approx(runtime_results(case), abs=tolerance)


def test_a_draw_among_choices_becomes_the_best_one(tmp_path):
    scores = runtime_results("sampling-categorical")
    assert list(case_actions("sampling-categorical", tmp_path)[:, 0]) == list(scores.argmax(1))
    named = case_actions("sampling-categorical", tmp_path, "--action", "/action_net/Gemm_output_0")
    assert named == pytest.approx(scores, abs=1e-5)


def test_sampling_is_noted_only_where_the_action_has_it(tmp_path):
    def warnings(name):
        return run("record", EXPORTS / name, "--trace", states_file(name, tmp_path), "-o", tmp_path / "out.csv").stderr

    assert "it samples (RandomNormalLike); results are about the policy without" in warnings("sb3_sac_script.onnx")
    assert "it samples (Multinomial)" in warnings("sb3_categorical_dynamo.onnx")
    assert "samples" not in warnings("ml_agents_script.onnx")


def test_an_open_batch_with_its_rows_in_a_constant(tmp_path):
    policy = CASES / "fixed-batch-rllib/policy.onnx"
    assert re.findall(r"  (\d+) neurons", run("record", policy, "--list-layers").stdout) == ["4", "3"]
    ours = actions(tmp_path, policy, "--trace", write(tmp_path / "t.csv", "u,v,w\n0.5,-1,2\n"))
    assert ours == pytest.approx(np.array([[0.140975, 0.417958]]), abs=1e-5)  # by ONNX Runtime, on 32 copies


def test_a_mean_joined_to_its_spread(tmp_path):
    arguments = [CASES / "mean-and-log-std-output/policy.onnx", "--env", "pendulum", "--episodes", 1]
    binding = result("record", *arguments, "-o", tmp_path / "out.csv")["binding"]
    assert "taken as a mean and its spread" in binding["warnings"][0]
    mean = actions(tmp_path, *arguments, "--action", "[0:1]")
    assert mean.shape == (200, 1) and (actions(tmp_path, *arguments) == mean).all()
    assert (actions(tmp_path, *arguments, "--action", "[1:2]") != mean).any()


@pytest.mark.parametrize(
    "family",
    "activations convolutions einsum history in_place logic norms reductions tables attention functions".split(),
)
def test_proofs_hold_the_true_action_and_no_other(family, tmp_path):
    name = f"{family}_script.onnx"
    state, action = EXPECTED[name]["states"][0], EXPECTED[name]["actions"][0][0]
    text = "".join(f"state x{i} in [{value - 1e-5:.5f}, {value + 1e-5:.5f}]\n" for i, value in enumerate(state))
    text += f"require near: {action - 0.01} <= a0 <= {action + 0.01}\nrequire beside: a0 >= {action + 0.01}\n"
    assert verdicts(EXPORTS / name, text, tmp_path) == ["proved", "refuted"]


def test_a_discrete_observation_is_proved_value_by_value(tmp_path):
    assert list(runtime_results("sb3-discrete-obs")[:, 0]) == [0, 0, 1]
    text = "state cell in [0, 4]\nrequire two: cell == 0 or cell == 1 => a0 < 0.5\n"
    text += "require third: cell == 2 => a0 < 0.5\n"
    assert verdicts(CASES / "sb3-discrete-obs/policy.onnx", text, tmp_path) == ["proved", "refuted"]
