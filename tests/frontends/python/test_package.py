import json
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from support import POLICIES, ROOT, extract, result, run, trace

import lpcheck

TRAIN, TEST, PROGRAM = trace("pendulum", "train"), trace("pendulum", "test"), POLICIES / "pendulum.lp"
ONNX, OBSERVATION = ROOT / "examples/pendulum/policy.onnx", "cos(theta),sin(theta),theta_dot"
NETWORK = ["--policy", ONNX, "--observation", OBSERVATION, "--box", "theta=-1:1,theta_dot=-2:2"]
STATE, NEURONS = ["theta", "theta_dot"], ["z0", "z1", "z2", "z3"]


def frame(path=TEST):
    return pd.read_csv(path, float_precision="round_trip")


def network(policy=ONNX):
    return lpcheck.Network(policy, observation=OBSERVATION, box={"theta": (-1, 1), "theta_dot": (-2, 2)})


@pytest.mark.parametrize(
    "call, command",
    [
        (lambda: lpcheck.check(PROGRAM), ["check"]),
        (
            lambda: lpcheck.check(PROGRAM, TEST, max_conflict_rate=0.1, min_r2=0.2, top=2, seed=3, engine="z3"),
            ["check", "--trace", TEST, *"--max-conflict-rate 0.1 --min-r2 0.2 --top 2 --seed 3 --engine z3".split()],
        ),
        (
            lambda: lpcheck.check(
                PROGRAM, lpcheck.Trace(TEST).where("step > 9"), config=ROOT / "examples/ci/gates.toml"
            ),
            ["check", "--trace", TEST, "--where", "step > 9", "--config", ROOT / "examples/ci/gates.toml"],
        ),
        (
            lambda: lpcheck.metrics(PROGRAM, iter([TEST, TRAIN]), seed=2),
            ["metrics", "--trace", TEST, TRAIN, "--seed", 2],
        ),
        (
            lambda: lpcheck.query(PROGRAM, "z0[1]", implies="z3[0]", trace=TEST, witnesses=2),
            ["query", "z0[1]", "--implies", "z3[0]", "--trace", TEST, "--witnesses", 2],
        ),
        (lambda: lpcheck.query(PROGRAM, "a0 > 1", network=network()), ["query", "a0 > 1", *NETWORK]),
        (
            lambda: lpcheck.explain(
                PROGRAM, {"z0": np.float32(0.3), "z1": 1}, at={"theta": 0, "theta_dot": 1e-9}, resolve=True
            ),
            ["explain", "--response", "z0=0.3,z1=1", "--at", "theta=0,theta_dot=1e-9", "--resolve"],
        ),
        (
            lambda: lpcheck.certify(PROGRAM, network(), TEST, gap=0.01, max_conflict_volume=0.1, top=3),
            ["certify", *NETWORK, "--trace", TEST, "--gap", 0.01, "--max-conflict-volume", 0.1, "--top", 3],
        ),
    ],
)
def test_python_and_the_command_print_the_same(call, command):
    found = call()
    code = {"pass": 0, "fail": 1}[found.status]
    assert found.json == run(command[0], PROGRAM, *command[1:], "--format", "json", code=code).stdout
    assert found.text == run(command[0], PROGRAM, *command[1:], code=code).stdout and bool(found) == (code == 0)
    assert pickle.loads(pickle.dumps(found)) == found


def test_extraction_is_the_commands(tmp_path):
    program = lpcheck.extract(
        TRAIN, STATE, "z*", max_depth=2, min_leaf=0.05, ccp_alpha=0.01, relative_alpha=True, ranges=True
    )
    flags = "--max-depth 2 --min-leaf 0.05 --ccp-alpha 0.01 --relative-alpha --ranges".split()
    assert str(program) == extract(TRAIN, tmp_path / "a.lp", *flags).read_text()
    program.save(tmp_path / "b.lpb")
    copy = pickle.loads(pickle.dumps(program))
    assert lpcheck.load(tmp_path / "b.lpb") == program == copy and copy.extraction["steps"] == 10000
    assert program.states == STATE and list(program.rules) == NEURONS and "precision" in repr(copy)
    with pytest.warns(UserWarning, match="ccp_alpha 10 is over half.*; relative_alpha scales"):
        lpcheck.extract(TRAIN, STATE, ccp_alpha=10)


@pytest.mark.parametrize(
    "shape",
    [
        lambda steps: steps,
        lambda steps: steps.astype({name: "float32" for name in [*STATE, *NEURONS]}),
        lambda steps: steps.astype({"theta": "Float64", "episode": "category", "z0": object}).assign(note="text"),
        lambda steps: steps.set_index(["episode", "step"]),
        lambda steps: steps.to_records(index=False),
        lambda steps: steps.drop(columns=NEURONS).assign(z=list(steps[NEURONS].to_numpy())),
        lambda steps: {**steps.drop(columns=NEURONS).to_dict("list"), "responses": np.asfortranarray(steps[NEURONS])},
    ],
)
def test_tables_in_memory_give_the_files_result(shape, tmp_path):
    steps = frame().astype({name: "float32" for name in [*STATE, *NEURONS]})
    steps.to_csv(tmp_path / "t.csv")
    given = lpcheck.Trace(shape(frame(tmp_path / "t.csv")), name=str(tmp_path / "t.csv"))
    assert lpcheck.metrics(PROGRAM, given).data == result("metrics", PROGRAM, "--trace", tmp_path / "t.csv")


def test_a_float32_stands_for_its_shortest_decimal():
    program = lpcheck.parse("neuron z0 {\n0: x <= 0.1\n1: x > 0.1\nwhen (-inf, inf) -> 0\n}")
    assert lpcheck.query(program, "z0[0]", trace={"x": np.float32([0.1, 0.2]), "z0": [0, 0]})["matching_steps"] == 1


@pytest.mark.parametrize("rename", [lambda n: f"run {n}", lambda n: 2**60 + n])
def test_episodes_keep_their_names(rename):
    steps = frame()
    found = lpcheck.metrics(PROGRAM, steps.assign(episode=steps.episode.map(rename)))
    assert [episode["episode"] for episode in found["episodes"]] == [str(rename(n)) for n in steps.episode.unique()]


def test_arrays_name_themselves():
    steps = frame(TRAIN)
    program = lpcheck.extract({"states": steps[STATE].to_numpy(), "responses": steps[NEURONS].to_numpy()})
    assert str(program) == str(lpcheck.extract(TRAIN, STATE)).replace("theta_dot", "s1").replace("theta", "s0")


def test_steps_are_explained_as_by_the_command():
    lines = run("explain", PROGRAM, "--trace", TEST, "--format", "jsonl", code=1).stdout.splitlines()
    assert lpcheck.explain_trace(PROGRAM, TEST) == [json.loads(line) for line in lines]


def test_a_network_in_memory_and_its_proved_program():
    found = lpcheck.certify(PROGRAM, network(ONNX.read_bytes()), gap=0.05)
    inside = lpcheck.Trace(TEST, where="-1 <= theta <= 1 and -2 <= theta_dot <= 2")
    assert lpcheck.check(found.program, inside, allow=["overlap"], min_path_accuracy=1)


def test_reports_are_saved_and_shown_as_text(tmp_path):
    steps = frame().rename(columns={"z0": "<script>"})
    program = lpcheck.extract(steps, STATE, ["<script>", "z1"])
    found = lpcheck.report(program, steps)
    for shown in (program, found, lpcheck.check(program, steps), lpcheck.parse(str(program))):
        assert "<script" not in shown._repr_html_() and "&lt;script&gt;" in shown._repr_html_()
    found.save(tmp_path / "r.html")
    found.save(tmp_path / "r.json")
    assert (tmp_path / "r.html").read_text("utf-8").startswith("<!doctype html>")
    assert lpcheck.check(program, steps, baseline=tmp_path / "r.json", max_increase=0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["r.html", "r.json"]


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: lpcheck.load("absent.lp"), "absent.lp"),
        (lambda: lpcheck.parse("neuron {", "mine"), "mine:1"),
        (lambda: lpcheck.check(PROGRAM, TEST, max_conflict_rat=0.1), "did you mean"),
        (lambda: lpcheck.check(PROGRAM, TEST, max_conflict_rate=None), "a number"),
        (lambda: lpcheck.check(PROGRAM, TEST, min_return=np.nan), "a number"),
        (lambda: lpcheck.check(PROGRAM, max_conflict_rate=0.1), "cannot be evaluated"),
        (lambda: lpcheck.check(PROGRAM, frame().assign(z1=lambda steps: steps.z1.mask(steps.index == 7))), "row 7"),
        (lambda: lpcheck.check(PROGRAM, frame().assign(z1="high")), "holds text"),
        (lambda: lpcheck.check(PROGRAM, frame().iloc[:0]), "no rows"),
        (lambda: lpcheck.check(PROGRAM, {"z0": [1, 2], "z1": [1]}), "has 1 row"),
        (lambda: lpcheck.check(PROGRAM, np.zeros((3, 4))), "no column names"),
        (lambda: lpcheck.check(PROGRAM, []), "no trace"),
        (lambda: lpcheck.extract(TRAIN), "name the state"),
        (lambda: lpcheck.extract(TRAIN, STATE, max_depth=-1), "whole number"),
        (lambda: lpcheck.certify(PROGRAM, lpcheck.Network(b"")), "network"),
    ],
)
def test_bad_input_is_an_ordinary_exception(call, message):
    with pytest.raises(ValueError, match=message) as raised:
        call()
    assert type(pickle.loads(pickle.dumps(raised.value))) is lpcheck.Error


def test_the_assertion_shows_the_commonest_conflicts():
    assert lpcheck.assert_passes(PROGRAM, TEST, max_conflict_rate=0.2)["trace"]["conflicting_steps"] == 1328
    with pytest.raises(AssertionError, match=r"(?s)^FAIL.*conflict rate +0.1328.*theta_dot <= -0.496"):
        lpcheck.assert_passes(PROGRAM, TEST, max_conflict_rate=0.1)
    with pytest.raises(AssertionError, match="^UNDECIDED"):
        lpcheck.assert_passes(PROGRAM, timeout=0)


def test_other_threads_run_during_a_job(tmp_path):
    """The job waits on a pipe that only this thread writes to."""
    subprocess.run(["mkfifo", tmp_path / "pipe"], check=True)
    with ThreadPoolExecutor(1) as pool, lpcheck.threads(1):
        job = pool.submit(lpcheck.check, PROGRAM, tmp_path / "pipe")
        writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[TEST.read_bytes()])
        writer.start()
        assert job.result()["trace"]["steps"] == 10000


def test_ctrl_c_stops_a_job_that_would_not_end():
    script = f"""
import lpcheck, os, signal, threading
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(1, os.kill, [os.getpid(), {int(signal.SIGINT)}]).start()
try:
    lpcheck.certify("{PROGRAM}", lpcheck.Network("{ONNX}", observation="{OBSERVATION}", box="-3:3"), gap=0, timeout=1e6)
except KeyboardInterrupt:
    print(lpcheck.check("{PROGRAM}").status)
"""
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=300).stdout == "pass\n"
    )


def test_numpy_is_the_only_dependency():
    script = "import lpcheck, sys; print([m for m in ('pandas', 'torch', 'dask', 'sklearn') if m in sys.modules])"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.parametrize("by_position", [False, True])
def test_fitted_trees_give_the_extracted_rules(by_position):
    steps = frame(TRAIN)
    trees, interpreters = {}, {}
    for name in NEURONS:
        trees[name] = DecisionTreeRegressor(max_depth=3, min_samples_leaf=0.1, ccp_alpha=0.003).fit(
            steps[STATE], steps[name]
        )
        leaves = trees[name].apply(steps[STATE])
        classifier = DecisionTreeClassifier(max_depth=3, min_samples_leaf=0.01, ccp_alpha=0.01)
        interpreters[name] = classifier.fit(
            steps[[name]], np.unique(leaves, return_inverse=True)[1] if by_position else leaves
        )
    program = lpcheck.from_sklearn(trees, interpreters=interpreters)
    assert program.rules == lpcheck.load(PROGRAM).rules and repr(float(trees["z0"].tree_.threshold[0])) in str(program)
    assert lpcheck.check(program, TEST)["trace"]["conflicting_steps"] == 1328
    with pytest.raises(lpcheck.Error, match="in that order"):
        lpcheck.from_sklearn(trees, STATE[::-1])
    with pytest.raises(lpcheck.Error, match="fitted decision tree"):
        lpcheck.from_sklearn([DecisionTreeRegressor()])
