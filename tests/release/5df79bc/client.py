"""A program written against release 5df79bc. It is never edited: if it fails, lpcheck has broken its users."""

import json
import tempfile
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import lpcheck

INPUTS = Path(__file__).resolve().parents[1] / "inputs"
PENDULUM = INPUTS.parents[2] / "examples/pendulum"
SIGNS, STEPS = INPUTS / "signs.lp", INPUTS / "signs.csv"
GATES = dict(max_conflict_rate=0.2, max_pair_conflict_rate=0.2, min_path_accuracy=0.5, min_r2=0.5, min_informative=2)


def raises(kind, function, *arguments, **options):
    try:
        function(*arguments, **options)
    except kind:
        return True
    return False


def programs():
    program = lpcheck.load(path=SIGNS)
    assert isinstance(program, lpcheck.Program) and program.extraction is None and program.name.endswith("signs.lp")
    assert (program.states, program.neurons) == (["x"], ["z0", "z1"])
    assert program.rules["z1"] == {"low": "x <= 0", "high": "x > 0"}
    again = lpcheck.parse(str(program), "again")
    assert again == program and hash(again) == hash(program) and again.name == "again"
    program.save("a.lpb")
    lpcheck.save(program, Path("b.lp"))
    assert lpcheck.load("a.lpb") == lpcheck.load("b.lp") == program and "z0" in program._repr_html_()
    assert raises(lpcheck.Error, lpcheck.parse, "neuron {") and raises(ValueError, lpcheck.load, "absent.lp")
    assert raises(TypeError, lpcheck.check, 3) and issubclass(lpcheck.InternalError, RuntimeError)
    assert lpcheck.__version__[0].isdigit()


def traces():
    frame = pd.read_csv(STEPS)
    arrays = {"x": frame.x.to_numpy(), "z": frame[["z0", "z1"]].to_numpy()}
    for source in (STEPS, str(STEPS), [STEPS], frame, frame.to_records(index=False), arrays):
        assert lpcheck.check(SIGNS, source)["trace"]["conflict_rate"] == 1 / 8
    trace = lpcheck.Trace(frame, where="x < 0", name="mine", state=["x"], neurons="z0")
    assert (trace.name, trace.state, trace.neurons) == ("mine", "x", "z0")
    assert list(trace.columns) == list(frame) and trace["reward"].sum() == 12
    assert lpcheck.check(SIGNS, trace.where("episode == 1"))["trace"]["steps"] == 2
    assert lpcheck.extract(trace.where("true")).neurons == ["z0"]
    commas = lpcheck.Trace(INPUTS / "comma.csv", drop_missing=True, decimal="comma")
    assert lpcheck.check(SIGNS, commas)["trace"]["dropped_rows"] == 1
    assert lpcheck.extract({"states": frame[["x"]].to_numpy(), "responses": arrays["z"]}).states == ["s0"]


def extraction():
    tree = dict(max_depth=1, min_leaf=0.25, ccp_alpha=0.01, relative_alpha=True)
    with lpcheck.threads(1):
        program = lpcheck.extract(STEPS, ["x"], "z*", **tree, ranges=True, episodes=1, seed=1, timeout=600)
    assert program.extraction["steps"] == 4 and len(program.rules["z0"]) == 2 and "state x in [" in str(program)
    x, z = np.array([[-1.0], [1.0]]), np.array([-2.0, 2.0])
    trees = {"n": DecisionTreeRegressor().fit(x, z)}
    interpreters = {"n": DecisionTreeClassifier().fit(z[:, None], [0, 1])}
    fitted = lpcheck.from_sklearn(trees, ["x"], interpreters=interpreters, labels="rule")
    assert lpcheck.explain(fitted, {"n": 2})["joint"] == "x > 0"


def checks():
    options = dict(allow=["gap"], top=1, seed=1, timeout=600, engine="z3", min_return=5, **GATES)
    result = lpcheck.check(SIGNS, STEPS, **options)
    assert isinstance(result, lpcheck.Result) and result and result.passed and result.status == "pass"
    assert result.data == json.loads(result.json) and "gates" in result and len(result["gates"]) == 6
    assert {"text", "json", "junit", "sarif", "markdown"} <= set(result.formats) and result.program is None
    assert "PASS" in result.text and "PASS" in repr(result) and "PASS" in result._repr_html_()
    for ending, kind in dict(json="json", txt="text", xml="junit", sarif="sarif", md="markdown").items():
        result.save(f"result.{ending}")
        assert Path(f"result.{ending}").read_text("utf-8") == result.formats[kind]
    assert lpcheck.check(SIGNS, STEPS, baseline="result.json", max_increase=0)["gates"][0]["name"] == "max-increase"
    assert len(lpcheck.check(SIGNS, STEPS, config=INPUTS / "gates.toml")["gates"]) == 7
    assert lpcheck.check(SIGNS, trace=STEPS, max_conflict_rate=0.1).status == "fail"
    assert lpcheck.check(SIGNS, timeout=0).status == "undecided" and not lpcheck.check(SIGNS, timeout=0)
    assert raises(lpcheck.Error, lpcheck.check, SIGNS, STEPS, max_nonsense=1)

    options |= dict(baseline="result.json", max_increase=0)
    assert lpcheck.assert_passes(SIGNS, STEPS, **options).passed
    assert raises(AssertionError, lpcheck.assert_passes, SIGNS, STEPS, config=INPUTS / "spellings.toml")
    lpcheck.report(SIGNS, STEPS, **options).save("report.html")
    assert "<html" in Path("report.html").read_text("utf-8")
    assert not lpcheck.report(SIGNS, STEPS, config=INPUTS / "spellings.toml")
    measured = lpcheck.metrics(SIGNS, STEPS, seed=1, timeout=600, engine="z3")
    assert [episode["return"] for episode in measured["episodes"]] == [4, 8]


def questions():
    found = lpcheck.query(SIGNS, "z0[low]", trace=STEPS, witnesses=2, timeout=600)
    assert found and found["matching_steps"] == 4 and len(found["witnesses"]) == 2
    assert lpcheck.query(SIGNS, "z0[low]", implies="z1[high]")["verdict"] == "refuted"
    assert not lpcheck.explain(SIGNS, {"z0": 1, "z1": -1}, timeout=600)
    assert len(lpcheck.explain(SIGNS, "z0=1,z1=-1", resolve=True)["dropped"]) == 1
    assert lpcheck.explain(SIGNS, at={"x": 0.5})["neurons"][0]["holding"] == ["high"]
    lines = lpcheck.explain_trace(SIGNS, STEPS, resolve=True, timeout=600)
    assert [len(line["dropped"]) for line in lines] == [0, 0, 0, 0, 0, 1, 0, 0]


def networks():
    program, policy, steps = INPUTS / "pendulum.lp", PENDULUM / "policy.onnx", PENDULUM / "test.csv"
    layer = "/policy/mlp_extractor/policy_net/policy_net.3/Tanh_output_0"
    options = dict(layer=layer, action="53", state=["theta", "theta_dot"])
    options |= dict(observation=["cos(theta)", "sin(theta)", "theta_dot"], box={"theta": (0.1, 0.3), "theta_dot": 1})
    for source in (policy, policy.read_bytes()):
        assert lpcheck.query(program, "true", implies="a0 < 0", network=lpcheck.Network(source, **options))
    network = lpcheck.Network(policy, **options | {"box": "theta=-1:1,theta_dot=-2:2"})
    limits = dict(gap=0.05, timeout=600, max_conflict_volume=0.99, allow="uncovered", top=1)
    proof = lpcheck.certify(program, network, steps, **limits)
    assert proof and proof["network"]["reproduced_steps"] == 10000 and len(proof["pairs"]) == 1
    assert proof.program.neurons == ["z0", "z1", "z2", "z3"]
    assert "html" in lpcheck.report(program, steps, network=network).formats
    assert lpcheck.query(program, "0 < theta < 1 and 0 < theta_dot < 1", network=PENDULUM / "fc.policy")


def shards():
    with tempfile.TemporaryDirectory() as folder:
        cluster = dict(processes=False, n_workers=1, dashboard_address=None, local_directory=folder)
        with distributed.Client(**cluster) as client:
            reading = dict(where="x < 0", drop_missing=True, decimal="point", state="x", neurons="z*")
            logs = lpcheck.Shards([STEPS], client, **reading)
            assert isinstance(logs, lpcheck.Trace) and lpcheck.check(SIGNS, logs)["trace"]["conflict_rate"] == 0.25
            assert lpcheck.metrics(SIGNS, lpcheck.Shards(STEPS))["trace"]["steps"] == 8
            assert lpcheck.extract(logs, episodes=2).states == ["x"]


if __name__ == "__main__":
    for part in (programs, traces, extraction, checks, questions, networks, shards):
        part()
