"""Each stored format, in each version, as release 89f12d4 wrote it (see its store.sh), opens whole."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from command_lines import HERE
from support import ROOT, result, run
from support.traces import recorded

STORED = HERE / "89f12d4/stored"
PENDULUM = ROOT / "examples/pendulum"
POLICY, STEPS = PENDULUM / "policy.onnx", PENDULUM / "test.csv"
FROM_LOG = ["--trace", STEPS, "--observation", "cos(theta),sin(theta),theta_dot"]


@pytest.mark.parametrize(
    "name", ["program-1.lp", "program-1.lpb", "program-2.lp", "program-2.lpb", "calibrated.lp", "distilled.lp"]
)
def test_a_program_keeps_every_line(name: str) -> None:
    assert run("convert", STORED / name, "-o", "-").stdout == (STORED / name).with_suffix(".lp").read_text("utf-8")


def test_calibrated_rules_hold_what_they_held() -> None:
    old = json.loads((STORED / "calibrated.json").read_text("utf-8"))
    new = result("check", STORED / "calibrated.lp", "--trace", STEPS)
    assert new["metrics"]["containment"] == old["metrics"]["containment"] and new["coverage"] == 0.9


@pytest.mark.parametrize("name", ["policy-1.policy", "policy-2.policy", "policy-3.policy", "distilled.lp"])
def test_a_policy_acts_as_it_did(name: str, tmp_path: Path) -> None:
    if name.endswith(".policy"):
        assert (STORED / name).read_bytes().startswith(b"\n\x0elpcheck policy\x10" + bytes([int(name[7])]))
    steps = (STORED / name).with_suffix(".csv")
    pd.testing.assert_frame_equal(recorded(tmp_path, STORED / name, "--trace", steps), pd.read_csv(steps), atol=1e-6)


def test_saved_proofs_are_still_confirmed() -> None:
    saved = ["--check-proofs", STORED / "proofs-1.jsonl"]
    found = result("verify", PENDULUM / "requirements.lp", "--policy", POLICY, *saved, code=3)
    assert [entry["proof"]["outcome"] for entry in found["requirements"]] == ["checked", "checked", "none"]


@pytest.mark.parametrize(
    "name, command",
    [
        ("check", ["check", HERE / "inputs/pendulum.lp", "--trace", STEPS]),
        ("metrics", ["check", HERE / "inputs/pendulum.lp", "--trace", STEPS]),
        ("run-env", ["run", POLICY, "--env", "pendulum", "--episodes", 4, "-o", "out"]),
        ("run", ["run", POLICY, *FROM_LOG, "-o", "out"]),
        ("run-where", ["run", POLICY, *FROM_LOG, "--where", "step >= 20", "-o", "out"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_same_steps_are_level_with_their_baseline(name: str, command: list[object], tmp_path: Path) -> None:
    found = result(*command, "--baseline", STORED / f"baseline-{name}.json", "--max-increase", 0, cwd=tmp_path)
    assert [(gate["name"], gate["value"], gate["status"]) for gate in found["gates"]] == [("max-increase", 0, "pass")]


def test_a_project_keeps_its_gates_and_requirements(tmp_path: Path) -> None:
    for path in (STORED / "project/lpcheck.toml", POLICY, STEPS, PENDULUM / "requirements.lp"):
        shutil.copy(path, tmp_path)
    found = result("run", code=1, cwd=tmp_path)
    gates = {gate["name"]: gate["status"] for gate in found["gates"]}
    assert gates == {"min-containment": "pass", "max-joint-share": "pass"}
    assert [entry["verdict"] for entry in found["verify"]["requirements"]] == ["proved", "proved", "refuted"]
