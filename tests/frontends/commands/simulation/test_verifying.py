"""`verify` on a plant with a model: the search, the rate and the envelope, on a puck whose true rates are known."""

import json
import signal
import subprocess

import pandas as pd
import pytest
from scipy.stats import beta
from support import LPCHECK, has_mujoco, refusal, result, run, write
from support.robots import TABLE, coasting_puck, steered_puck, steering, table

pytestmark = pytest.mark.skipif(not has_mujoco(), reason="this build has no MuJoCo")


def only_requirement(*arguments, **options):
    (found,) = result("verify", *arguments, **options)["requirements"]
    return found


def test_the_search_finds_what_uniform_runs_miss_and_stays_out_of_the_rate(tmp_path):
    robot = coasting_puck(tmp_path, "always qpos[0] <= 0.99999")
    found = only_requirement(robot, "--runs", 200, "--trajectory", tmp_path / "run.csv", code=1)
    assert found["verdict"] == "refuted" and found["search"]["found"]
    assert found["scenario"]["speed"] == 1 and len(str(found["scenario"]["idle"])) <= 3 and found["failed_at"] == 1
    assert (found["failure_rate"]["runs"], found["failure_rate"]["failures"]) == (200, 0)
    steps = pd.read_csv(tmp_path / "run.csv")
    assert list(steps.qpos_0) == pytest.approx(list(steps.time)) and set(steps.episode) == {"near_home"}


@pytest.mark.parametrize("share, verdict, code", [(80, "observed", 0), (90, "unknown", 3), (95, "refuted", 1)])
def test_a_share_of_runs_is_judged_by_the_exact_bound(tmp_path, share, verdict, code):
    found = only_requirement(coasting_puck(tmp_path, f"always qpos[0] <= 0.9 in {share}% of runs"), code=code)
    rate = found["failure_rate"]
    assert found["verdict"] == verdict and rate["runs"] == 1000 and rate["lower"] < 0.1 < rate["upper"]
    assert rate["upper"] == pytest.approx(beta.ppf(0.95, rate["failures"] + 1, 1000 - rate["failures"]))


@pytest.mark.parametrize(
    "requirement, verdict",
    [
        ("always qpos[0] <= 1.1", "observed"),
        ("always [0, 0.5] qpos[0] <= 0.6", "observed"),
        ("always [0.5, 0.7] qpos[0] <= 0.6", "refuted"),
        ("eventually qpos[0] >= 0.99 * speed", "observed"),
        ("eventually [0, 0.5] qpos[0] >= 0.6 * speed", "refuted"),
        ("always speed > 2 => qpos[0] <= 0", "unknown"),
        ("always not sqrt(0.5 - qpos[0]) > 2", "refuted"),
    ],
)
def test_windows_premises_and_nan_in_every_format(tmp_path, requirement, verdict):
    robot = coasting_puck(tmp_path, requirement)
    assert only_requirement(robot, "--runs", 50, code=None)["verdict"] == verdict
    for form in ("text", "json", "junit", "sarif", "markdown"):
        text = run("verify", robot, "--runs", 50, "--format", form, code=None).stdout
        assert "proved" not in text and "MuJoCo" in text and "Euler" in text


def test_the_envelope_is_a_program_that_query_reads(tmp_path):
    robot = coasting_puck(tmp_path, "always qpos[0] <= 0.73 in 99% of runs")
    envelope = only_requirement(robot, "--envelope", tmp_path / "e.lp", code=1)["envelope"]
    assert (envelope["rule"], envelope["volume"], envelope["failures"]) == ("speed <= 0.7", pytest.approx(0.7), 0)
    assert envelope["upper"] <= 0.01
    run("query", tmp_path / "e.lp", "near_home[safe]", "--implies", "speed < 0.73")
    run("query", tmp_path / "e.lp", "near_home[safe]", "--implies", "speed < 0.6", code=1)
    run("check", tmp_path / "e.lp")


def test_an_envelope_that_is_not_validated_is_not_written(tmp_path):
    robot = coasting_puck(tmp_path, "always qpos[0] <= 2")
    assert only_requirement(robot, "--envelope", tmp_path / "e.lp", "--runs", 250, code=3)["envelope"] is None
    assert not (tmp_path / "e.lp").exists()


def test_results_do_not_depend_on_threads_and_replay_from_their_numbers(tmp_path):
    arguments = ["verify", table(tmp_path), "--policy", TABLE / "policy.onnx", "--runs", 24]
    found = result(*arguments, "--threads", 1, code=1)
    assert found == result(*arguments, "--threads", 3, code=1)
    assert found["simulator"]["options"]["timestep"] == 0.005
    table(tmp_path, **found["requirements"][0]["scenario"])
    again = only_requirement(*arguments[1:], code=1)
    assert again["failed_at"] == found["requirements"][0]["failed_at"] and again["failure_rate"]["runs"] == 1


def test_a_stop_gives_what_is_known_and_no_bound(tmp_path):
    robot = coasting_puck(tmp_path, "always qpos[0] <= 2")
    assert only_requirement(robot, "--timeout", 0, code=3)["failure_rate"]["upper"] == 1
    command = [LPCHECK, "verify", robot, "--runs", "2e5", "--threads", "1", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8") as process:
        assert " runs" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        (found,) = json.loads(process.communicate()[0])["requirements"]
    assert process.returncode == 3 and "stopped" in found["reason"] and found["failure_rate"]["upper"] == 1


def test_requirements_in_another_file_take_the_robot_from_env(tmp_path):
    robot, arrives = steered_puck(tmp_path), write(
        tmp_path / "r.lp", "require arrives: eventually abs(q[0] - goal) <= 0.15"
    )
    for gain, code in [(1, 0), (-1, 1)]:
        run("verify", arrives, "--env", robot, "--policy", steering(tmp_path / "p.onnx", gain), "--runs", 30, code=code)
    of_step = write(tmp_path / "s.lp", "require small: -1.1 <= a0 <= 1.1")
    found = result("verify", of_step, "--env", robot, "--policy", tmp_path / "p.onnx", "--box", "trace")
    assert found["requirements"][0]["verdict"] == "proved" and found["trace"]["steps"] == 500
    assert "give --policy" in refusal("verify", robot)
    assert "is simulated" in refusal("verify", robot, "--policy", tmp_path / "p.onnx", "--proofs", tmp_path / "x")
    assert "a plant with a model" in refusal("verify", of_step, "--policy", tmp_path / "p.onnx", "--runs", 5)


def test_the_page_draws_the_failing_run_the_runs_and_the_envelope(tmp_path, browser):
    robot = coasting_puck(tmp_path, "always qpos[0] <= 0.72 in 90% of runs", 'vary "<b>" in [0, 1]')
    found = only_requirement(robot, "--envelope", tmp_path / "e.lp", "-o", tmp_path / "page.html", code=1)
    browser.get((tmp_path / "page.html").as_uri())
    assert browser.get_log("browser") == []
    failing_run, runs = browser.execute_script(
        "return [...document.querySelectorAll('canvas')].map(c => ({...c.dataset}))"
    )
    assert int(failing_run["steps"]) > 8
    assert runs == {"across": "speed", "failing": str(found["failure_rate"]["failures"]), "envelope": "true"}
    assert "<b>" in browser.execute_script("return document.body.innerText")
