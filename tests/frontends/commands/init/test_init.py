"""A project: `init` writes its file, `run` checks it, and other commands borrow from it."""

import shutil

import pandas as pd
import pytest
import tomllib
import yaml
from support import ROOT, refusal, result, run, write

EXAMPLES = ROOT / "examples/pendulum"
OBSERVATION = "cos(theta),sin(theta),theta_dot"
INIT = ["init", "--policy", "policy.onnx", "--trace", "log.csv", "--observation", OBSERVATION]
LOG = pd.read_csv(EXAMPLES / "train.csv")[["episode", "step", "theta", "theta_dot", "reward"]]


@pytest.fixture(autouse=True)
def robot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLES / "policy.onnx", tmp_path)
    LOG.to_csv("log.csv", index=False)


@pytest.mark.parametrize("system, recipe", [("github", ".github/workflows/lpcheck.yml"), ("gitlab", ".gitlab-ci.yml")])
def test_the_recipe_gates_the_project(system, recipe, shell, tmp_path):
    write(tmp_path / "r.lp", "state theta in [-4, 4]\nstate theta_dot in [-8, 8]\nrequire bounded: -5 <= a0 <= 5\n")
    assert result(*INIT, "--ci", system, "--requirements", "r.lp")["files"] == ["lpcheck.toml", recipe]
    jobs = yaml.safe_load((tmp_path / recipe).read_text())
    steps = jobs["jobs"]["lpcheck"]["steps"] if system == "github" else []
    (script,) = [step["run"] for step in steps if step.get("id") == "check"] or jobs["lpcheck"]["script"]
    assert shell(script, GITHUB_STEP_SUMMARY="summary.md").returncode == 0
    write(tmp_path / "r.lp", (tmp_path / "r.lp").read_text().replace("5", "1"))
    assert shell(script, GITHUB_STEP_SUMMARY="summary.md").returncode == 1


@pytest.mark.parametrize("rows, keys", [(10_000, {"coverage"}), (4000, {"coverage", "blocks"}), (800, set())])
def test_the_method_suits_the_log(rows, keys, tmp_path):
    LOG[:rows].to_csv("log.csv", index=False)
    run(*INIT)
    assert set(tomllib.loads((tmp_path / "lpcheck.toml").read_text())) & {"coverage", "blocks"} == keys
    assert len(result("run")["gates"]) == (2 if keys else 0)


def test_nothing_is_replaced(tmp_path):
    write(tmp_path / ".gitlab-ci.yml", "mine")
    assert "include: .gitlab-ci.lpcheck.yml" in run(*INIT, "--ci", "gitlab").stderr
    before = (tmp_path / "lpcheck.toml").read_text()
    assert "already there" in refusal(*INIT) and "would replace" in refusal("record", "-o", "lpcheck.toml")
    assert (tmp_path / ".gitlab-ci.yml").read_text() == "mine" and (tmp_path / "lpcheck.toml").read_text() == before


def test_odd_names_survive(tmp_path):
    names = ["q[0]", "a, b", "θ \\ 'x'"]
    pd.DataFrame({name: LOG.theta + n for n, name in enumerate(names)}).to_csv("log.csv", index=False)
    run(*INIT[:5], "--state", ",".join(f'"{name}"' for name in names))
    assert result("run", code=None)["binding"]["inputs"][0]["fed_by"] == names


def test_other_commands_borrow_from_the_project(tmp_path):
    run(*INIT, "--requirements", EXAMPLES / "requirements.lp")
    assert "From lpcheck.toml: policy, trace" in run("record", "-o", "steps.csv").stderr
    assert result("extract", "steps.csv", "--neurons", "z*", "-o", "p.lp")["calibration"]["coverage"] == 0.9
    assert result("extract", "steps.csv", "--neurons", "z*", "--max-depth", 2, "-o", "t.lp")["calibration"] is None
    assert len(result("check", "p.lp", "--trace", "steps.csv")["gates"]) == 2
    assert [finding["kind"] for finding in result("check", "p.lp", code=1)["findings"]] == ["vacuous"]
    assert result("check", "p.lp", "--trace", "steps.csv", "--config", "none")["gates"] == []
    run("check", "p.lp", "--trace", "steps.csv", "--min-containment", 1, code=1)
    assert result("verify", code=1)["requirements"][2]["verdict"] == "refuted"
    assert result("monitor", "p.lp", "--trace", "log.csv")["binding"]["policy"] == "policy.onnx"
    assert result("diff", "policy.onnx", "policy.onnx")["recorded_gap"] == 0
    assert result("diff", "p.lp", "p.lp")["equivalent"]
    assert len(result("ablate")["ablations"]) == 4
    assert result("record", "--env", "pendulum", "--episodes", 1, "-o", "other.csv")["steps"] == 200
    # A question about the rules does not turn into one about the network.
    assert "From" not in run("query", "p.lp", "z0[0]").stderr
    (tmp_path / "elsewhere").mkdir()
    run("record", "--config", "../lpcheck.toml", "-o", "steps.csv", cwd=tmp_path / "elsewhere")
    assert (tmp_path / "elsewhere/steps.csv").read_text() == (tmp_path / "steps.csv").read_text()


def test_a_project_that_gates_nothing_or_misspells_a_gate_is_refused(tmp_path):
    run(*INIT)
    text = (tmp_path / "lpcheck.toml").read_text()
    write(tmp_path / "lpcheck.toml", text[: text.index("[gates]")].replace("\naccepted", "\n# accepted"))
    assert "sets no gate" in refusal("run")
    write(tmp_path / "lpcheck.toml", text.replace("min-containment", "min-containmnet"))
    assert "did you mean" in refusal("run")
