"""Saved proofs are accepted for what they prove, and for nothing else."""

import json

import numpy as np
import pytest
from support import ROOT, refusal, result, run, write
from support.networks import forward, random_relu_layers, save_network

PENDULUM = ["verify", ROOT / "examples/pendulum/requirements.lp", "--policy", ROOT / "examples/pendulum/policy.onnx"]
SQUARE = "state s0 in [-1, 1]\nstate s1 in [-1, 1]\n"
LAYERS = random_relu_layers(np.random.default_rng(1), [2, 12, 12, 1])
GRID = np.stack(np.meshgrid(*[np.linspace(-1, 1, 301)] * 2), -1).reshape(-1, 2)
ACTIONS = forward(LAYERS, GRID)[-1]
JUST_ABOVE, JUST_BELOW = (f"{ACTIONS.max() + sign * 0.01 * np.ptp(ACTIONS):.5f}" for sign in (1, -1))


class Saved:
    def __init__(self, folder):
        self.spec = write(folder / "spec.lp", f"{SQUARE}require low: a0 <= {JUST_ABOVE}\n")
        self.policy, self.proofs = save_network(folder / "n.onnx", LAYERS), folder / "proofs.jsonl"
        self.made = result("verify", self.spec, "--policy", self.policy, "--proofs", self.proofs)["requirements"][0]
        self.lines = self.proofs.read_text().splitlines(keepends=True)

    def command(self):
        return ["verify", self.spec, "--policy", self.policy, "--check-proofs", self.proofs]

    def check(self, *options, code):
        return result(*self.command(), *options, code=code)["requirements"][0]


@pytest.fixture
def saved(tmp_path):
    return Saved(tmp_path)


def test_a_saved_proof_is_accepted(saved):
    leaves = sum("split" not in json.loads(line) for line in saved.lines[2:])
    assert leaves > 3 and saved.made["proof"] == {"outcome": "saved", "leaves": leaves, "reason": None}
    entry = saved.check(code=0)
    assert entry["verdict"] == "proved" and entry["proof"] == {"outcome": "checked", "leaves": leaves, "reason": None}


def test_a_proof_of_the_first_format_stays_valid():
    found = result(*PENDULUM, "--check-proofs", ROOT / "tests/data/formats/proofs-1.jsonl", code=3)
    assert [entry["proof"]["outcome"] for entry in found["requirements"]] == ["checked", "checked", "none"]


def test_a_missing_leaf_is_rejected_at_its_line(saved):
    leaf = next(number for number, line in enumerate(saved.lines) if number > 1 and "split" not in line)
    write(saved.proofs, "".join(saved.lines[:leaf] + ["{}\n"] + saved.lines[leaf + 1:]))
    entry = saved.check(code=1)
    assert entry["verdict"] == "unknown" and entry["proof"]["outcome"] == "rejected"
    assert entry["proof"]["reason"].endswith(f"proofs.jsonl:{leaf + 1}: the leaf leaves case 0 open")


def test_a_proof_does_not_pass_for_a_false_claim_even_with_a_forged_heading(saved):
    write(saved.spec, saved.spec.read_text().replace(JUST_ABOVE, JUST_BELOW))
    assert "another claim" in saved.check(code=1)["proof"]["reason"]
    write(saved.proofs, "".join(saved.lines).replace(JUST_ABOVE.rstrip("0"), JUST_BELOW.rstrip("0")))
    assert "do not rule out" in saved.check(code=1)["proof"]["reason"]


def test_a_proof_does_not_pass_for_another_box_or_network(saved):
    assert "another box" in saved.check("--box", "s0=-0.5:1", code=1)["proof"]["reason"]
    weights, bias, activation = LAYERS[-1]
    save_network(saved.policy, [*LAYERS[:-1], (weights, bias + 0.02 * np.ptp(ACTIONS), activation)])
    assert saved.check(code=1)["proof"]["outcome"] == "rejected"


def test_a_vacuous_requirement_does_not_pass_by_its_proof(saved):
    write(saved.spec, f"{SQUARE}require never: a0 > {JUST_ABOVE} => a0 < -1000\n")
    run("verify", saved.spec, "--policy", saved.policy, "--proofs", saved.proofs, code=1)
    assert saved.check(code=1)["verdict"] == "vacuous"


def test_a_recorded_step_outside_the_box_still_refutes(saved, tmp_path):
    far = GRID[forward(LAYERS, 9 * GRID)[-1].argmax()] * 9
    trace = write(tmp_path / "log.csv", f"s0,s1\n0,0\n{far[0]},{far[1]}\n")
    assert saved.check("--trace", trace, code=1)["refuted_by_trace_alone"]


@pytest.mark.parametrize("line, text, cause", [
    (0, "(set-logic QF_LRA)", "proofs.jsonl:1: this is not a file that lpcheck verify --proofs wrote"),
    (0, '{"lpcheck_proofs": 2}', "needs a newer lpcheck"),
    (2, '{"split": [-1, 0]}', "proofs.jsonl:3: a position must be a whole number"),
    (2, '{"split": [0, ', "proofs.jsonl:3: this is neither a requirement nor a node"),
])
def test_a_damaged_file_is_refused_with_its_line(saved, line, text, cause):
    saved.lines[line] = text + "\n"
    write(saved.proofs, "".join(saved.lines))
    assert cause in refusal(*saved.command())
