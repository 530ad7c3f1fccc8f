"""distill, and policies of rules: run by Python as the text reads, by lpcheck, as ONNX and as C."""

import ctypes
import re
import textwrap

import numpy as np
import onnx
import pandas as pd
import pytest
from support import POLICIES, ROOT, output_of, refusal, result, run, write
from support.networks import save_network
from support.traces import recorded

PENDULUM = ROOT / "examples/pendulum/policy.onnx"
BY_HAND = """format 2
state x
state y
policy {
  action a0 in [-1, 1.5]
  action a1
  if x + 2*y > 1 or x == 0.25
    a0 = 3*x - y
    a1 = 7
  elif not (-0.5 <= x < 0.5) and y != 0
    a0 = 0.1
    a1 = -x/3 + 0.2
  else
    a0 = y - 0.7
    a1 = y
}
"""
CHOICES = """state x
state y
policy {
  action a0 of 3
  if x < y
    a0 = 2
  elif y >= 0
    a0 = 0
  else
    a0 = 1
}
"""


def by_python(text, states):
    """The block is Python, but for its colons and its action lines."""
    block = text[text.index("{") + 2 : text.rindex("}")]
    declared = re.findall(r"action (a\d+)(?: in \[(.*), (.*)\])?", block)
    code = re.sub(r"^( *(?:if|elif|else)[^#\n]*)", r"\1:", re.sub(r" *action .*\n", "", block), flags=re.M)
    compiled = compile(textwrap.dedent(code), "rules", "exec")
    rows = []
    for values in states.to_dict("records"):
        exec(compiled, values)
        rows.append([np.clip(values[name], float(low or "-inf"), float(high or "inf")) for name, low, high in declared])
    return np.array(rows)


def by_lpcheck(policy, states, folder):
    states.to_csv(folder / "states.csv", index=False)
    run("record", policy, "--trace", folder / "states.csv", "-o", folder / "acted.csv")
    return pd.read_csv(folder / "acted.csv").filter(regex=r"^a\d").to_numpy()


def by_c(policy, states, actions, folder):
    run("export", policy, "-o", folder / "policy.c")
    strict = ["-std=c89", "-pedantic", "-Wall", "-Wextra", "-Werror", "-nostdlib", "-shared", "-fPIC"]
    output_of("cc", *strict, folder / "policy.c", "-o", folder / "policy.so")
    function, rows = ctypes.CDLL(str(folder / "policy.so")).policy, []
    chooses = "int policy" in (folder / "policy.c").read_text()
    for state in states.to_numpy():
        action = (ctypes.c_double * actions)()
        choice = function((ctypes.c_double * len(state))(*state), action)
        rows.append([choice] if chooses else list(action))
    return np.array(rows)


def assert_all_agree(policy, states, folder):
    expected = by_python(policy.read_text(), states)
    run("export", policy, "-o", folder / "rules.onnx")
    run("convert", policy, "-o", folder / "rules.lpb")
    onnx.checker.check_model(onnx.load(folder / "rules.onnx"), full_check=True)
    for file in (policy, folder / "rules.lpb", folder / "rules.onnx"):
        assert by_lpcheck(file, states, folder) == pytest.approx(expected, abs=1e-4)
    assert by_c(policy, states, expected.shape[1], folder) == pytest.approx(expected, abs=1e-12)


@pytest.fixture(scope="module")
def distilled(tmp_path_factory):
    output = tmp_path_factory.mktemp("distilled") / "rules.lp"
    return output, result("distill", PENDULUM, "--env", "pendulum", "--episodes", 40, "--rounds", 6, "-o", output)


def test_the_returns_are_those_of_the_saved_rules_and_of_the_teacher(distilled, tmp_path):
    rules, found = distilled
    assert found["leaves"] == 16 == len(re.findall(r"^  (if|elif|else)\b", rules.read_text(), re.M))
    for key, policy in (("return", rules), ("teacher_return", PENDULUM)):
        run("record", policy, "--env", "pendulum", "--episodes", 40, "--seed", 1, "-o", tmp_path / "steps.csv")
        returns = pd.read_csv(tmp_path / "steps.csv").groupby("episode").reward.sum()
        assert found[key] == pytest.approx(returns.mean(), abs=0.01)
        assert found[key.replace("return", "falls")] == (returns < found["fall_below"]).sum()
    assert found["return"] > found["teacher_return"] - 40


def test_distilled_rules_mean_the_same_everywhere(distilled, tmp_path):
    random = np.random.default_rng(0)
    states = pd.DataFrame({"theta": random.uniform(-3.2, 3.2, 500), "theta_dot": random.uniform(-8, 8, 500)})
    assert_all_agree(distilled[0], states, tmp_path)


@pytest.mark.parametrize("text", [BY_HAND, CHOICES], ids=["numbers", "choices"])
def test_rules_written_by_hand_mean_the_same_everywhere_and_on_their_edges(text, tmp_path):
    grid = np.arange(-8, 9) / 4
    states = pd.DataFrame([(x, y) for x in grid for y in grid], columns=["x", "y"])
    assert_all_agree(write(tmp_path / "rules.lp", text), states, tmp_path)


def test_rules_take_their_states_by_name(tmp_path):
    states = pd.DataFrame({"y": [0.0, 1.0], "other": 5.0, "x": [0.1, -3.0]})
    rules = write(tmp_path / "rules.lp", BY_HAND)
    assert by_lpcheck(rules, states, tmp_path) == pytest.approx(by_python(BY_HAND, states))


def test_rules_saved_on_windows_are_the_same(tmp_path):
    states = pd.DataFrame({"x": [0.1, -3.0], "y": [0.0, 1.0]})
    (tmp_path / "rules.lp").write_bytes(BY_HAND.replace("\n", "\r\n").encode("utf-16"))
    assert by_lpcheck(tmp_path / "rules.lp", states, tmp_path) == pytest.approx(by_python(BY_HAND, states))


def test_run_diff_and_verify_take_the_rules(distilled, tmp_path):
    rules = distilled[0]
    run("run", rules, "--episodes", 10, "--min-return", -400, "-o", tmp_path / "results")
    steps = pd.read_csv(tmp_path / "results/test.csv")
    own = by_python(rules.read_text(), steps[["theta", "theta_dot"]])[:, 0]
    observation = ["--observation", "cos(theta),sin(theta),theta_dot"]
    run("record", PENDULUM, "--trace", tmp_path / "results/test.csv", *observation, "-o", tmp_path / "teacher.csv")
    gaps = np.abs(own - pd.read_csv(tmp_path / "teacher.csv").a0)
    found = result("diff", PENDULUM, rules, "--trace", tmp_path / "results/test.csv")
    assert found["recorded_gap"] == pytest.approx(gaps.max(), abs=1e-4)

    verified = result("verify", ROOT / "examples/pendulum/requirements.lp", "--policy", rules, code=1)
    bounded, gentle = verified["requirements"][1:]
    assert (bounded["verdict"], gentle["verdict"]) == ("proved", "refuted")
    assert abs(by_python(rules.read_text(), pd.DataFrame([gentle["witness"]])[["theta", "theta_dot"]])[0, 0]) > 1


def test_verify_is_exact_on_rules(tmp_path):
    rules = write(tmp_path / "rules.lp", "state x\npolicy {\naction a0\nif x <= 0.1\na0 = 3*x\nelse\na0 = 0.3 - x\n}\n")
    text = "state x in [-4, 4]\nrequire a: a0 <= 0.3\nrequire b: a0 < 0.3\nrequire c: x != 0.1 => a0 < 0.3\n"
    found = result("verify", write(tmp_path / "spec.lp", text), "--policy", rules, code=1)["requirements"]
    assert [each["verdict"] for each in found] == ["proved", "refuted", "proved"] and found[1]["witness"]["x"] == 0.1


def test_four_constant_rules_balance_the_pole(tmp_path):
    options = ["--env", "cartpole", "--leaves", 4, "--episodes", 20, "-o", tmp_path / "rules.lp"]
    found = result("distill", POLICIES / "cartpole.onnx", *options, "--min-return", 450)
    assert found["leaves"] <= 4 and "action a0 of 2" in (tmp_path / "rules.lp").read_text()
    run("distill", POLICIES / "cartpole.onnx", *options, "--min-return", 501, "--rounds", 1, code=1)


def test_a_teacher_with_one_kink_is_found_again_from_a_trace(tmp_path):
    layers = [([[1, 0], [0, 1]], [-0.5, 5], "Relu"), ([[3, 2]], [-10], None)]
    random = np.random.default_rng(0)
    steps = pd.DataFrame({"x": random.uniform(0, 1, 5000), "y": random.uniform(-1, 1, 5000)})
    steps.to_csv(tmp_path / "steps.csv", index=False)
    teacher, rules = save_network(tmp_path / "net.onnx", layers), tmp_path / "rules.lp"
    found = result("distill", teacher, "--trace", tmp_path / "steps.csv", "--leaves", 2, "-o", rules)
    assert found["return"] is None and found["action_gap"]["largest"] < 0.02
    assert float(re.search(r"if x <= (.*)", rules.read_text())[1]) == pytest.approx(0.5, abs=0.01)
    expected = (3 * (steps.x - 0.5).clip(0) + 2 * steps.y).to_numpy()
    assert by_python(rules.read_text(), steps)[:, 0] == pytest.approx(expected, abs=0.02)
    run("distill", teacher, "--trace", tmp_path / "steps.csv", "--constant", "-o", rules)
    assert "*" not in rules.read_text()


def test_the_threads_do_not_change_the_rules(tmp_path):
    options = ["--env", "pendulum", "--episodes", 6, "--rounds", 2]
    for threads in (1, 3):
        run("distill", PENDULUM, *options, "--threads", threads, "-o", tmp_path / f"{threads}.lp")
    assert (tmp_path / "1.lp").read_text() == (tmp_path / "3.lp").read_text()


@pytest.mark.parametrize(
    "text, old, new, message",
    [
        (BY_HAND, "  else\n", "  elif x > 0\n", ':16:1: a policy must end with an "else" rule'),
        (BY_HAND, "    a1 = 7\n", "", ':9:3: expected "a1"'),
        (BY_HAND, "    a1 = y\n", "", "the last rule lacks a1"),
        (BY_HAND, "3*x - y", "x*y", "not linear"),
        (BY_HAND, "3*x - y", "3*w", 'unknown state "w"'),
        (BY_HAND, "a1 = 7", "a1 = 1e99", "too large for float32"),
        (BY_HAND, "[-1, 1.5]", "(-1, 1.5]", "write them with [ and ]"),
        (BY_HAND, "state x\nstate y\n", "", "needs a state line"),
        (CHOICES, "a0 = 2", "a0 = 3", "expected a choice, from 0 to 2"),
        (CHOICES, "state y\n", 'state y\nmeta task = "pendulum"\n', "those of pendulum are theta"),
    ],
)
def test_faults_in_a_policy_block(text, old, new, message, tmp_path):
    rules = write(tmp_path / "rules.lp", text.replace(old, new))
    assert message in refusal("record", rules, "--sample", 1, "--box=-1:1", "-o", tmp_path / "out.csv")


def test_what_needs_a_network_or_a_policy_block_says_so(distilled, tmp_path):
    assert "no neuron to silence" in refusal("ablate", distilled[0])
    assert "needs a network" in refusal("distill", distilled[0], "-o", tmp_path / "again.lp")
    assert "it is a policy" in refusal("check", distilled[0])
    assert "no policy block" in refusal("export", POLICIES / "pendulum.lp", "-o", tmp_path / "out.onnx")
    assert "--leaves must be" in refusal("distill", PENDULUM, "--env=pendulum", "--leaves=0", "-o", tmp_path / "a.lp")


def test_exports_are_what_is_verified_whatever_the_task(tmp_path):
    case = ROOT / "tests/data/cases/export-drops-task-clip"
    states = pd.DataFrame({"theta": [2, -2, 0.1], "theta_dot": [0, 1, 0]})
    limited = write(tmp_path / "limited.lp", (case / "rules.lp").read_text().replace("n a0", "n a0 in [-2, 2]"))
    for rules, code in [(case / "rules.lp", 1), (limited, 0)]:
        # A library is loaded once for each path.
        folder = tmp_path / rules.stem
        folder.mkdir()
        assert_all_agree(rules, states, folder)
        for policy in (rules, folder / "rules.onnx"):
            run("verify", case / "r.lp", "--policy", policy, code=code)


def test_an_export_names_its_states_and_keeps_assumptions_open(tmp_path):
    requirements = write(tmp_path / "r.lp", "state y in [2, 3]\nstate x in [0, 1]\nrequire first: a0 == 2\n")
    for meta, code in [("", 0), ('meta assumed_noise = "it samples"\n', 3)]:
        run("export", write(tmp_path / "rules.lp", meta + CHOICES), "-o", tmp_path / "rules.onnx")
        run("verify", requirements, "--policy", tmp_path / "rules.onnx", code=code)
        run("export", tmp_path / "rules.lp", "-o", tmp_path / "rules.c")
        assert ("it samples" in (tmp_path / "rules.c").read_text()) == bool(meta)


@pytest.mark.parametrize(
    "text, state, expected",
    [
        (None, "0.05,inf", [3]),
        (None, "0.5,inf", [1]),
        (None, "0.5,nan", [2]),
        (None, "nan,3", [1]),
        (BY_HAND, "inf,1", [1.5, 7]),
        (BY_HAND, "-3,-inf", [0.1, 1.2]),
        (BY_HAND, "nan,1", [0.3, 1]),
        (CHOICES.replace("x < y", "x != 1"), "nan,1", [0]),
        (CHOICES.replace("x < y", "x == 1"), "nan,1", [0]),
    ],
)
def test_exports_on_states_that_are_not_finite(text, state, expected, tmp_path):
    rules = ROOT / "tests/data/cases/export-onnx-infinite-state/rules.lp"
    rules = write(tmp_path / "rules.lp", text) if text else rules
    values = pd.DataFrame([[float(value) for value in state.split(",")]])
    assert list(by_c(rules, values, len(expected), tmp_path)[0]) == pytest.approx(expected)
    run("export", rules, "-o", tmp_path / "rules.onnx")
    # A log holds only finite states, so the observation makes the others.
    observation = re.sub(r"[^,]+", r"\g<0>+u", state).replace("inf", "exp(1000+u)").replace("nan", "sqrt(u-1)")
    sample = ["--sample", 1, "--state", "u", "--box", "u=0:0", f"--observation={observation}"]
    acted = recorded(tmp_path, tmp_path / "rules.onnx", *sample).filter(regex=r"^a\d")
    assert list(acted.iloc[0]) == pytest.approx(expected)
