"""Runs the built command as a user would."""

import json
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LPCHECK = os.environ.get("LPCHECK", str(ROOT / "build/bin/lpcheck"))
POLICIES = ROOT / "tests/data/policies"
PUBLISHED = sorted((ROOT / "examples/published").glob("*.lp"))
STATES = {"pendulum": "theta,theta_dot", "cartpole": "x,x_dot,theta,theta_dot", "halfcheetah": "h_R*,theta*,x_R_dot"}


def trace(task, part):
    return ROOT / f"examples/pendulum/{part}.csv" if task == "pendulum" else POLICIES / f"{task}_{part}.csv.gz"


def output_of(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def run(*arguments, code=0, **options):
    done = subprocess.run([LPCHECK, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert code is None or done.returncode == code, f"exit {done.returncode}\n{done.stdout}{done.stderr}"
    return done


def result(*arguments, **options):
    document = json.loads(run(*arguments, "--format", "json", **options).stdout)
    assert document["schema_version"] == 1
    return document


def refusal(*arguments, **options):
    done = run(*arguments, code=2, **options)
    assert done.stdout == ""
    return done.stderr


def has_mujoco():
    return "built without it" not in refusal("train", "--env", "halfcheetah", "--arch", "fc", "-o", "not-a-policy")


def extract(source, output, *options, task="pendulum"):
    run("extract", source, "--state", STATES[task.split("_")[0]], "--neurons", "z*", "-o", output, *options)
    return output


def write(path, text):
    path.write_text(text, encoding="utf-8")
    return path
