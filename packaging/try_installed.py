"""Follows the tutorial with an installed lpcheck, and then does the main job by command and from Python.

It needs nothing else installed. Between them, its steps use every library that lpcheck links.
"""

import json
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import lpcheck


def command(*arguments: str | Path, code: int = 0) -> Any:
    done = subprocess.run(["lpcheck", *arguments, "--format", "json"], stdout=subprocess.PIPE, encoding="utf-8")
    assert done.returncode == code, f"lpcheck {arguments[0]} exits with {done.returncode}"
    return json.loads(done.stdout)


def follow(tutorial: Path, scratch: Path) -> None:
    steps = re.findall(r"^\$ (.*?)(?:# exit (\d))?$", tutorial.read_text("utf-8"), re.M)
    assert steps, f"{tutorial} has no commands"
    for step, code in steps:
        done = subprocess.run(["bash", "-ec", step], cwd=scratch, stdout=subprocess.DEVNULL)
        assert done.returncode == int(code or 0), f"{step} exits with {done.returncode}"


def main(examples: Path, scratch: Path) -> None:
    pendulum = examples / "pendulum"
    policy, log, rules = pendulum / "policy.onnx", scratch / "log.npz", scratch / "rules.lpb"
    command("record", policy, "--env", "pendulum", "--episodes", "5", "-o", log)
    command("extract", log, "--state", "theta,theta_dot", "--neurons", "z*", "-o", rules)
    checked = command("check", rules, "--trace", pendulum / "test.csv")
    verified = command("verify", pendulum / "requirements.lp", "--policy", policy, code=1)
    assert [each["verdict"] for each in verified["requirements"]] == ["proved", "proved", "refuted"]
    command("record", examples / "halfcheetah/fc.policy", "--episodes", "1", "-o", scratch / "cheetah.csv.gz")

    result = lpcheck.check(lpcheck.load(rules), pendulum / "test.csv")
    assert 0 < result["trace"]["conflict_rate"] == checked["trace"]["conflict_rate"] < 1
    print(f"lpcheck {lpcheck.__version__} works, from {Path(lpcheck.__file__).parent}")


if __name__ == "__main__":
    manual = Path(shutil.which("lpcheck") or "lpcheck").parent / "../share/doc/lpcheck"
    with tempfile.TemporaryDirectory() as folder:
        follow(manual / "docs/tutorial.md", Path(folder))
        main(manual / "examples", Path(folder))
