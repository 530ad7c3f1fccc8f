"""Random expressions mean what Python makes of the same text, wherever they are written."""

import math
import random

import numpy as np
import pandas as pd
import pytest
from support import refusal, result, run, write
from support.networks import save_network

FUNCTIONS = {
    **{name: (1, getattr(math, name)) for name in ("sin", "cos", "tan", "tanh", "exp", "log", "sqrt")},
    "abs": (1, math.fabs),
    "min": (2, min),
    "max": (2, max),
    "clip": (3, lambda x, low, high: min(max(x, low), high)),
    "wrap": (1, lambda angle: (angle + math.pi) % math.tau - math.pi),
}
STATE = {"x": 0.8125, "y": -1.375}
AT_STATE = " and ".join(f"{name} == {value}" for name, value in STATE.items())
STILL = "next x = x\nnext y = y\n"


def evaluate(text, state=STATE):
    return eval(text.replace("^", "**"), {name: function for name, (_, function) in FUNCTIONS.items()}, state)


def draw(rng, depth):
    kind = rng.randrange(6) if depth else 0
    if kind == 0:
        return rng.choice(["x", "y", "x", "y", "2", "0.3", "15e-1"])
    if kind == 1:
        return call(rng, rng.choice(list(FUNCTIONS)), depth)
    if kind == 2:
        exponent = rng.choice(["0", "2", "3", "-1", "-2", "2.5", "(6/2)", "(1/3)", "x", "x^2"])
        return f"{rng.choice(['', '-'])}({draw(rng, depth - 1)}){rng.choice(['^', ' ^ ', '**'])}{exponent}"
    text = draw(rng, depth - 1) + rng.choice([" + ", " - ", "*", "/", "*-"]) + draw(rng, depth - 1)
    return f"({text})" if kind == 3 else text


def call(rng, name, depth):
    return f"{name}({', '.join(draw(rng, depth - 1) for _ in range(FUNCTIONS[name][0]))})"


def is_tame(text):
    """Real, of moderate size, and away from poles and jumps."""
    try:
        values = [float(evaluate(text, {"x": STATE["x"] + d, "y": STATE["y"] - d / 3})) for d in (0, 1e-4, -1e-4)]
    except (ArithmeticError, TypeError, ValueError):
        return False
    return abs(values[0]) < 50 and np.ptp(values) < 0.01


def expressions(seed):
    """One with each function outermost, and as many of any kind."""
    rng, found = random.Random(seed), []
    for name in [*FUNCTIONS, *[None] * len(FUNCTIONS)]:
        candidates = iter(lambda: call(rng, name, 3) if name else draw(rng, 3), None)
        found.append(next(filter(is_tame, candidates)))
    return found


def identity(folder, width):
    return save_network(folder / "n.onnx", [(np.eye(width), [0] * width, None)] * 2)


def verdicts(folder, text, *options):
    found = result("verify", write(folder / "a.lp", text), "--threads", 1, "--timeout", 20, *options, code=None)
    # A true claim about a constant is vacuous.
    return [each["verdict"].replace("vacuous", "proved") for each in found["requirements"]]


def brackets(subjects, texts, when=""):
    """For each, a requirement that holds and one that does not."""
    return "".join(
        f"require near{i}: {when} {evaluate(text) - 1e-3} <= ({subject}) <= {evaluate(text) + 1e-3}\n"
        f"require above{i}: {when} {subject} >= {evaluate(text) + 1e-3}\n"
        for i, (subject, text) in enumerate(zip(subjects, texts))
    )


@pytest.mark.parametrize("seed", range(3))
def test_an_observation(tmp_path, seed):
    texts = expressions(seed)
    actions, policy = [f"a{i}" for i in range(len(texts))], identity(tmp_path, len(texts))
    pd.DataFrame([STATE]).to_csv(tmp_path / "in.csv", index=False)
    run("record", policy, "--trace", tmp_path / "in.csv", "--observation", ",".join(texts), "-o", tmp_path / "out.csv")
    recorded = pd.read_csv(tmp_path / "out.csv")[actions].iloc[0]
    np.testing.assert_allclose(recorded, [evaluate(text) for text in texts], rtol=1e-4, atol=1e-4)

    observe, expected = f"observe {', '.join(texts)}\n", ["proved", "refuted"] * len(texts)
    box = "".join(f"state {name} in [{value}, {value + 1e-6}]\n" for name, value in STATE.items())
    assert verdicts(tmp_path, box + observe + brackets(actions, texts), "--policy", policy) == expected
    loop = f"plant {{\n{STILL}}}\nstart {AT_STATE}\n{observe}{brackets(actions, texts, 'always [0, 1]')}"
    assert verdicts(tmp_path, loop, "--policy", policy) == expected


@pytest.mark.parametrize("seed", range(3))
def test_a_plant_and_a_requirement_about_trajectories(tmp_path, seed):
    texts = expressions(seed)
    lets = [f"v{i}" for i in range(len(texts))]
    plant = "".join(f"let {name} = {text}\n" for name, text in zip(lets, texts))
    for subjects in (lets, texts):
        text = f"plant {{\n{plant}{STILL}}}\nstart {AT_STATE}\n{brackets(subjects, texts, 'always [0, 1]')}"
        assert verdicts(tmp_path, text) == ["proved", "refuted"] * len(texts)


def draw_linear(rng, depth):
    if depth == 0:
        return rng.choice(["x", "y", "2", "0.3"])
    left, right = draw_linear(rng, depth - 1), draw_linear(rng, depth - 1)
    return rng.choice([f"{left} + {right}", f"{left} - ({right})", f"-3*({left})", f"({left})/7 - {right}"])


def test_linear_formulas(tmp_path):
    rng = random.Random(0)
    texts = [draw_linear(rng, 3) for _ in range(20)]
    box = f"state x in [-2, 2]\nstate y in [-2, 2]\nassume {AT_STATE}\n"
    found = verdicts(tmp_path, box + brackets(texts, texts), "--policy", identity(tmp_path, 2))
    assert found == ["proved", "refuted"] * len(texts)


@pytest.mark.parametrize(
    "line, message",
    [
        ("require r: a0 <= sqrt(x)", ":1:18: sqrt is not linear"),
        ("assume 1 >= x**2", ":1:14: a power is not linear"),
        ("start x*y <= 1", ":1:8: a product of variables is not linear"),
        ("require r: 0 <= x^2 <= 1 => a0 < 0", ":1:18: this ^ could mean"),
        ("require r: always [0, 100] x <= 1 ^ y <= 2", "`require r: always [0, 100] x <= 1 and y <= 2`"),
        ("observe x, clip(y, 1)", ":1:12: clip takes 3 arguments"),
        ("observe x, sign(y)", ':1:12: unknown function "sign"; the functions are sin, cos'),
        ("observe x, (y < 1)", ":1:15: expected arithmetic"),
        ("observe x, y/(1 - 1)", ":1:13: this divides by zero"),
        ("observe x y", ":1:11: expected a comma or the end"),
        ("observe " + "abs(" * 5000 + "x", "nested more than"),
        ("observe " + "x^" * 5000 + "x", "nested more than"),
    ],
    ids=lambda text: text[:40],
)
def test_an_error_shows_its_place(tmp_path, line, message):
    assert message in refusal("convert", write(tmp_path / "a.lp", line), "-o", "-")


def test_an_observation_that_may_have_no_value_is_never_proved(tmp_path):
    for text in ("clip(sqrt(x), 0, 1)", "min(max(0, log(x)), 1)", "clip(x^0.3, 0, 1)"):
        spec = write(tmp_path / "a.lp", f"state x in [-1, 1]\nobserve {text}\nrequire r: a0 <= 2\n")
        assert run("verify", spec, "--policy", identity(tmp_path, 1), "--timeout", 1, code=None).returncode != 0, text


def test_a_list_of_expressions_may_hold_commas(tmp_path):
    lpcheck = pytest.importorskip("lpcheck")
    texts, policy = ["clip(x, 0, 0.5)", "max(y, -1)"], identity(tmp_path, 2)
    spec = "state x in [0, 1]\nstate y in [-2, 2]\nrequire r: a0 <= 0.51 and a1 >= -1.01\n"
    config = write(tmp_path / "options.toml", f"observation = {texts}\n")
    assert verdicts(tmp_path, spec, "--policy", policy, "--config", config) == ["proved"]
    for given in ({"policy": policy, "observation": texts}, {"policy": lpcheck.Network(policy, observation=texts)}):
        assert lpcheck.verify(tmp_path / "a.lp", **given)["requirements"][0]["verdict"] == "proved"
