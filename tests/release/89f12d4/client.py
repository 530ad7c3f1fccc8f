"""What the manual of release 89f12d4 shows in Python. It is never edited: if it fails, lpcheck has broken its users.

What needs PyTorch or Gymnasium is in tests/frontends/python/conda and examples/python.
"""

import json
import pickle
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import distributed
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import lpcheck

HERE = Path(__file__).resolve().parent
INPUTS, PENDULUM = HERE.parent / "inputs", HERE.parents[2] / "examples/pendulum"
SIGNS, STEPS = INPUTS / "signs.lp", INPUTS / "signs.csv"
POLICY, ANGLES = PENDULUM / "policy.onnx", "cos(theta),sin(theta),theta_dot"


def raises(kind: type[Exception], function: Callable[..., Any], *arguments: Any, **options: Any) -> bool:
    try:
        function(*arguments, **options)
    except kind:
        return True
    return False


def functions() -> None:
    steps = pd.read_csv(PENDULUM / "test.csv")
    program = lpcheck.extract(PENDULUM / "train.csv", state=["theta", "theta_dot"], neurons="z*", max_depth=3)
    program.save("pendulum.lp")
    assert lpcheck.check("pendulum.lp") and lpcheck.check(lpcheck.load("pendulum.lp"))
    assert lpcheck.check(lpcheck.parse(Path("pendulum.lp").read_text("utf-8")))

    result = lpcheck.check(program, lpcheck.Trace(steps, where="step >= 50"), max_conflict_rate=0.2)
    assert result.status == "pass" and result["trace"]["conflict_rate"] < 0.2
    assert lpcheck.metrics(program, steps)["metrics"]["mig"] > 0
    assert lpcheck.query(program, "z0[1] and not z3[2]")["witness"]
    assert lpcheck.explain(program, {"z0": 0.3, "z1": -1})["verdict"]
    assert len(lpcheck.explain_trace(SIGNS, STEPS)) == 8
    lpcheck.report(program, steps).save("report.html")
    assert "<html" in Path("report.html").read_text("utf-8")
    assert lpcheck.diff(program, lpcheck.reduce(program, digits=2).program)["equivalent"] is False

    network = lpcheck.Network(POLICY, observation=ANGLES)
    assert lpcheck.certify(program, network, steps, gap=0.01)["conflict_volume"]["upper"] < 1
    assert lpcheck.ablate(network, trace=steps, at="mean")["ablations"][0]["neurons"]
    at = {"theta": 0.3, "theta_dot": 0}
    assert len(lpcheck.explain(program, at=at, policy=POLICY, observation=ANGLES)["drivers"]) == 4
    assert lpcheck.monitor(HERE / "stored/calibrated.lp", steps, network=network)["steps"] == len(steps)
    assert lpcheck.commands.record(POLICY, env="pendulum", episodes=1, output="out.csv")["steps"] == 200


def results() -> None:
    lpcheck.assert_passes(SIGNS, STEPS, max_conflict_rate=0.2, min_return=5)
    result = lpcheck.check(SIGNS, STEPS)
    for ending in ("json", "txt", "xml", "sarif", "md"):
        result.save(f"result.{ending}")
    assert json.loads(Path("result.json").read_text("utf-8"))["status"] == "pass" and "PASS" in str(result)
    assert pickle.loads(pickle.dumps(result))["trace"]["steps"] == 8
    assert raises(AssertionError, lpcheck.assert_passes, SIGNS, STEPS, max_conflict_rate=0.1)
    assert not lpcheck.check(SIGNS, timeout=0)
    assert raises(lpcheck.Error, lpcheck.parse, "neuron {") and issubclass(lpcheck.Error, ValueError)


def traces() -> None:
    frame = pd.read_csv(STEPS)
    arrays = {"x": frame.x.to_numpy(), "z": frame[["z0", "z1"]].to_numpy()}
    with lpcheck.threads(1):
        for source in (STEPS, str(STEPS), [STEPS], frame, frame.to_records(index=False), arrays):
            assert lpcheck.check(SIGNS, source)["trace"]["conflict_rate"] == 1 / 8
    program = lpcheck.extract({"states": frame[["x"]].to_numpy(), "responses": arrays["z"]})
    assert lpcheck.query(program, "s0 > 0")


def trees() -> None:
    x, z = np.array([[-1.0], [1.0]]), np.array([-2.0, 2.0])
    interpreters = {"n": DecisionTreeClassifier().fit(z[:, None], [1, 2])}
    fitted = lpcheck.from_sklearn({"n": DecisionTreeRegressor().fit(x, z)}, ["x"], interpreters=interpreters)
    assert lpcheck.explain(fitted, {"n": 2})["joint"] == "x > 0"


def requirements() -> None:
    text = (PENDULUM / "requirements.lp").read_text("utf-8")
    Path("met.lp").write_text(text[:text.index("require gentle")], "utf-8")
    lpcheck.assert_verified("met.lp", POLICY, timeout=10)
    assert raises(AssertionError, lpcheck.assert_verified, lpcheck.parse(text), lpcheck.Network(POLICY.read_bytes()))
    assert lpcheck.verify("met.lp", policy=POLICY, trace=PENDULUM / "test.csv")


def project() -> None:
    Path("project").mkdir()
    for path in (HERE / "stored/project/lpcheck.toml", POLICY, PENDULUM / "test.csv", PENDULUM / "requirements.lp"):
        shutil.copy(path, "project")
    assert lpcheck.run(config="project/lpcheck.toml")["rules_status"] == "pass"


def shards() -> None:
    with tempfile.TemporaryDirectory() as folder:
        cluster = dict(processes=False, n_workers=1, dashboard_address=None, local_directory=folder)
        with distributed.Client(**cluster) as client:
            logs = lpcheck.Shards(str(STEPS), client, state=["x"])
            program = lpcheck.extract(logs, episodes=2, seed=0)
            assert lpcheck.check(program, logs, max_conflict_rate=1)
            assert lpcheck.metrics(program, logs)["trace"]["steps"] == 8


if __name__ == "__main__":
    for part in (functions, results, traces, trees, requirements, project, shards):
        part()
