import pytest
import yaml
from support import ROOT, trace

GATES = ROOT / "examples/ci/gates.toml"


@pytest.mark.parametrize("recipe", ["github-actions.yml", "gitlab-ci.yml"])
@pytest.mark.parametrize("task, passes", [("pendulum", True), ("pendulum_broken", False)])
def test_recipes(recipe, task, passes, tmp_path, shell):
    jobs = yaml.safe_load((ROOT / "examples/ci" / recipe).read_text())
    if "jobs" in jobs:
        script = [step["run"] for step in jobs["jobs"]["logic"]["steps"] if step.get("id") in ("extract", "check")]
    else:
        script = jobs["logic"]["script"]
    settings = jobs.get("env") or jobs["logic"]["variables"]
    settings |= {"TRAIN": str(trace(task, "train")), "TEST": str(trace(task, "test")), "GATES": str(GATES)}
    done = shell("\n".join(script), GITHUB_STEP_SUMMARY="summary.md", **settings)
    assert done.returncode == (0 if passes else 1), done.stderr
    assert ("PASS" if passes else "FAIL") in (tmp_path / "report.html").read_text()[:600]
