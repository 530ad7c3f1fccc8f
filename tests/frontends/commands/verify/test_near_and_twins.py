"""let, vectors, abs, near and twins, against NumPy on the same weights."""

import itertools

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, refusal, result, run, write
from support.networks import forward, random_relu_layers, save_network

NAMES = ["x", "v", "last_0", "last_1"]
STATES = "".join(f"state {name} in [-1, 1]\n" for name in NAMES)
CORNERS = np.array(list(itertools.product([-1, 1], repeat=4)))
DOUBLING = "let v0 = x\n" + "".join(f"let v{i + 1} = v{i} + v{i}\n" for i in range(40))


class Robot:
    """A small policy with two actions, and a log of some states."""

    def __init__(self, folder, layers=None):
        random = np.random.default_rng(3)
        self.folder = folder
        self.layers = layers or random_relu_layers(random, [4, 12, 8, 2])
        self.policy = save_network(folder / "policy.onnx", self.layers)
        self.states = (random.uniform(-0.5, 0.5, (200, 4)) * [1, 0.2, 1, 1]).round(4)
        self.deviations = self.states.std(axis=0)
        self.log = folder / "log.csv"
        pd.DataFrame(self.states, columns=NAMES).to_csv(self.log, index=False)

    def act(self, states):
        return forward(self.layers, states)[-1]

    def around(self, radius):
        """The corners of the box around each recorded state."""
        return self.states[:, None] + radius * self.deviations * CORNERS

    def arguments(self, text, log=True):
        spec = write(self.folder / "spec.lp", STATES + text + "\n")
        return ["verify", spec, "--policy", self.policy, *(["--trace", self.log] if log else [])]

    def verify(self, text, *options, log=True):
        return result(*self.arguments(text, log), *options, code=None)["requirements"]


@pytest.fixture
def robot(tmp_path):
    return Robot(tmp_path)


def vector(state):
    return np.array([state[name] for name in NAMES])


def verdicts(found):
    return [each["verdict"] for each in found]


@pytest.mark.parametrize(
    "written, value",
    [
        ("abs(a - last)", lambda s, a: abs(a - s[..., 2:]).max(-1)),
        ("abs(both[0]) + gain * abs(both[-1] - v)", lambda s, a: abs(a[..., 0]) + 0.5 * abs(a[..., 1] - s[..., 1])),
        ("[2, -1] * a + [x, v]", lambda s, a: ([2, -1] * a + s[..., :2]).max(-1)),
        ("-abs(a0 - 1) + min(a1, x)", lambda s, a: -abs(a[..., 0] - 1) + np.minimum(a[..., 1], s[..., 0])),
        ("clip(a0, -1, abs(x)) - max(0, a1)", lambda s, a: a[..., 0].clip(-1, abs(s[..., 0])) - a[..., 1].clip(0)),
    ],
)
def test_an_expression_means_what_it_does_in_numpy(robot, written, value):
    values = value(robot.states, robot.act(robot.states))
    second, largest = np.sort(values)[-2:]
    lets = "let last = [last_*]\nlet both = [a0, a1]\nlet gain = 1/2\n"
    limits = {"above": largest + 0.001, "between": (second + largest) / 2}
    above, between = robot.verify(lets + "".join(f"require {n}: near(0) {written} <= {v}\n" for n, v in limits.items()))
    assert (above["verdict"], above["proved_share"]) == ("proved", 1)
    assert (between["verdict"], between["proved_share"]) == ("refuted", 199 / 200)
    assert vector(between["witness"]) == pytest.approx(robot.states[values.argmax()])
    place = f"{robot.log}:{values.argmax() + 2}"
    assert between["witness_origin"] == {"kind": "recorded", "nearest": place, "distance": 0}


def test_near_covers_each_box_and_nothing_else(robot):
    at_states, around = robot.act(robot.states)[:, 0].max(), robot.act(robot.around(0.3))[..., 0].max(1)
    low, high = (at_states + around.max()) / 2, around.max() + 0.02
    claims = [f"near(0.3) a0 <= {high}", f"near(0.3) a0 <= {low}", f"a0 <= {high}"]
    holds, fails, anywhere = robot.verify("".join(f"require r{i}: {claim}\n" for i, claim in enumerate(claims)))
    assert verdicts([holds, fails, anywhere]) == ["proved", "refuted", "refuted"]
    assert fails["proved_share"] == (around <= low).mean()
    for found, kind in ((fails, "near"), (anywhere, "far")):
        distances = (abs(vector(found["witness"]) - robot.states) / robot.deviations).max(1)
        assert found["witness_origin"] == {
            "kind": kind,
            "nearest": f"{robot.log}:{distances.argmin() + 2}",
            "distance": pytest.approx(distances.min()),
        }
    assert fails["witness_origin"]["distance"] <= 0.3 + 1e-9 and robot.act(vector(fails["witness"]))[0] > low


def test_near_is_vacuous_or_unknown_where_nothing_is_proved(robot):
    assert verdicts(robot.verify("require far: near(0.1) x > 0.9 => a0 <= 100")) == ["vacuous"]
    (hurried,) = robot.verify("require slow: near(0.1) a0 <= 100", "--timeout", 0)
    assert (hurried["verdict"], hurried["proved_share"]) == ("unknown", 0)
    (unchecked,) = robot.verify("require saved: near(0.1) a0 <= 100", "--proofs", robot.folder / "proofs.jsonl")
    assert unchecked["proof"]["outcome"] == "none" and "not re-checkable" in unchecked["proof"]["reason"]


@pytest.mark.parametrize("near", ["near(0)", "near(0.2)", ""])
def test_noise_is_bounded_and_its_witness_replays(robot, near):
    centres = {"near(0)": robot.states, "near(0.2)": robot.around(0.2).reshape(-1, 4)}.get(near)
    centres = np.random.default_rng(0).uniform(-1, 1, (20_000, 4)) if centres is None else centres
    moved = centres[:, None] + 0.05 * robot.deviations * CORNERS
    gap = abs(robot.act(moved) - robot.act(centres)[:, None]).max()
    claims = [f"require r{i}: {near} abs(noisy.a - a) <= {k * gap}\n" for i, k in enumerate([1.6, 0.9])]
    holds, fails = robot.verify("twin noisy within 0.05\n" + "".join(claims))
    assert verdicts([holds, fails]) == ["proved", "refuted"]
    state, twin = vector(fails["witness"]), vector(fails["twins"]["noisy"])
    assert (abs(twin - state) <= 0.05 * robot.deviations + 1e-9).all()
    assert abs(robot.act(twin) - robot.act(state)).max() > 0.9 * gap


def test_a_twins_lines_all_read_the_unchanged_state(robot):
    twin = "twin swapped {\n  x = v\n  v = x\n  [last_*] = -[last_*]\n}\n"
    (found,) = robot.verify(twin + "require same: abs(swapped.a - a) <= 0.1", log=False)
    state, changed = vector(found["witness"]), vector(found["twins"]["swapped"])
    assert changed == pytest.approx(state[[1, 0, 2, 3]] * [1, 1, -1, -1])
    assert found["outputs"]["swapped.a1"] == pytest.approx(robot.act(changed)[1], abs=1e-5)
    assert found["witness_origin"] is None


def symmetric_layers(random, flaw):
    """Each neuron has a mirror image, so the action is odd but for the flaw."""
    w, b, out = random.normal(0, 1, (24, 4)), random.normal(0, 0.5, 24), random.normal(0, 0.3, (1, 24))
    layers = [(np.vstack([w, -w]), np.tile(b, 2), "Relu"), (np.hstack([out, -out]), np.array([flaw]), None)]
    return [(weights.astype("f4"), biases.astype("f4"), activation) for weights, biases, activation in layers]


@pytest.mark.parametrize("flaw, verdict", [(0.0002, "proved"), (0.0007, "refuted")])
def test_a_difference_is_bounded_far_more_tightly_than_either_twin(tmp_path, flaw, verdict):
    robot = Robot(tmp_path, symmetric_layers(np.random.default_rng(1), flaw))
    text = "let all = [x, v, last_*]\ntwin mirrored {\n  all = -all\n}\nrequire odd: abs(mirrored.a0 + a0) <= 0.001"
    assert verdicts(robot.verify(text, "--timeout", 10, log=False)) == [verdict]


def test_a_choice_can_be_compared_with_its_twins(tmp_path):
    states = "state x in [-0.1, 0.1]\nstate x_dot in [-0.1, 0.1]\nstate theta in [{}, 0.2]\nstate theta_dot in [0, 1]\n"
    claim = "twin nudged {\n  x = x + 0.01\n}\nrequire same: nudged.a0 == a0\n"
    for low, code in ((0.1, 0), (-0.2, 1)):
        spec = write(tmp_path / "spec.lp", states.format(low) + claim)
        run("verify", spec, "--policy", POLICIES / "cartpole.onnx", code=code)


def test_let_serves_trajectories_and_a_log_alone(robot):
    text = "let slow = 9\nlet speeds = [theta_d*]\nrequire r: always [0, 2] abs(speeds) <= slow\n"
    spec = write(robot.folder / "loop.lp", text + "start -0.1 <= theta <= 0.1 and -0.1 <= theta_dot <= 0.1\n")
    run("verify", spec, "--policy", ROOT / "examples/pendulum/policy.onnx", "--env", "pendulum")
    for limit, code in ((0.5, 0), (0.4, 1)):
        spec = write(robot.folder / "log.lp", f"require r: abs([last_*]) <= {limit}\n")
        run("verify", spec, "--trace", robot.log, code=code)


@pytest.mark.parametrize(
    "text, message",
    [
        ("require r: [a0, a1] <= [1, 2, 3]", ":5:"),
        ("require r: abs([q_*]) <= a0", "no state matches q_*"),
        ("require r: a[2] <= 1", "not within the 2 elements"),
        ("require r: mirror.a0 <= a0", 'no twin "mirror"'),
        ("require r: near(-1) a0 <= 1", "cannot be negative"),
        ("require r: near(0.1) a0 <= 1", "give a log of them with --trace"),
        ("require r: abs(a0) * x <= 1", "not linear"),
        ("require r: sin(x) <= a0", "linear"),
        ("let x = 1\nrequire r: a0 <= x", "x is a state"),
        ("let p = q\nlet q = 1\nrequire r: a0 <= p", "not defined until line 6"),
        ("let p = 1\ntwin p within 1\nrequire r: a0 <= 1", "also defined on line 5"),
        ("twin t within 0.1\nrequire r: t.a0 <= a0", "give a log of them with --trace"),
        ("twin t within 0\nrequire r: t.a0 <= a0", "must be above 0"),
        ("twin t {\n  a0 = 1\n}\nrequire r: t.a0 <= a0", "unknown state"),
        ("twin t {\n  x = 1\n  x = 2\n}\nrequire r: t.a0 <= a0", "already changed on line 6"),
        ("twin t {\n  x = 1\n}\nrequire r: t <= a0", "t is a twin"),
        (DOUBLING + "require r: a0 <= v40", "terms"),
    ],
    ids=lambda value: value[:40],
)
def test_a_mistake_is_shown_at_its_line(robot, text, message):
    error = refusal(*robot.arguments(text, log=False))
    assert message in error and "spec.lp:" in error


@pytest.mark.parametrize("activation, ratio", [("Elu", 1.25), ("Relu", 2)])
def test_a_wide_network_is_proved_close_to_what_an_attack_reaches(tmp_path, activation, ratio):
    """Planes alone give over twice as much, and 48 sides are too many to halve."""
    random = np.random.default_rng(0)
    layers = [(w, b, kind and activation) for w, b, kind in random_relu_layers(random, [48, 512, 256, 128, 1])]
    centre, radius = random.normal(0, 1, 48), 0.05 if activation == "Elu" else 0.01
    state = centre
    for _ in range(8):
        slopes = np.diff(forward(layers, state + np.vstack([np.zeros(48), np.tri(48)]) * 1e-6)[-1][:, 0])
        state = centre + radius * np.sign(slopes)
    start, reached = forward(layers, [centre, state])[-1][:, 0]
    text = "".join(f"state s{i} in [{x - radius}, {x + radius}]\n" for i, x in enumerate(centre))
    text += "".join(f"require r{i}: a0 <= {start + k * (reached - start)}\n" for i, k in enumerate([ratio, 0.95]))
    policy = save_network(tmp_path / "wide.onnx", layers)
    found = result("verify", write(tmp_path / "spec.lp", text), "--policy", policy, "--timeout", 20, code=1)
    assert verdicts(found["requirements"]) == ["proved", "refuted"]


def test_a_state_that_never_varies_is_not_moved_in_silence(robot):
    states = pd.read_csv(robot.log)
    states.assign(v=0.25).to_csv(robot.log, index=False)
    assert "do not move v" in run(*robot.arguments("require near_by: near(0.1) a0 <= 100")).stderr
    states.head(1).to_csv(robot.log, index=False)
    assert "no state varies" in refusal(*robot.arguments("require near_by: near(3) a0 <= 100"))


def test_all_actions_means_all_that_any_file_has(tmp_path):
    spec = write(tmp_path / "spec.lp", "format 2\nrequire limits: abs(a) <= 1\n")
    gap = write(tmp_path / "gap.csv", "a0,a2\n0,9\n")
    assert "there is a2 and no a1" in refusal("verify", spec, "--trace", gap)
    narrow, wide = write(tmp_path / "narrow.csv", "a0,a1\n0,0\n"), write(tmp_path / "wide.csv", "a0,a1,a2\n0,0,9\n")
    for first, second in [(narrow, wide), (wide, narrow)]:
        assert '"a2"' in refusal("verify", spec, "--trace", first, "--trace", second)
