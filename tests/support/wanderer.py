"""A made-up robot for the monitor's tests: three states that wander, of which one tracks an operator's setting."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from . import networks, run

STATES = ["p", "q", "r", "dial"]
NEURONS = [f"z{n}" for n in range(6)]
RANDOM = np.random.default_rng(0)
LAYERS = [
    (RANDOM.normal(0, 0.6, (m, n)).astype("f4"), RANDOM.normal(0, 0.2, m).astype("f4"), activation)
    for m, n, activation in [(8, 4, "Tanh"), (6, 8, "Tanh"), (1, 6, None)]
]


def walk(steps, seed, move=lambda states: states, read=lambda states: states, episode_steps=None):
    """`move` changes the robot's states, and the network sees them as `read` gives them."""
    random = np.random.default_rng(seed)
    dial = np.repeat(random.uniform(-1, 1, steps // 50 + 1), 50)[:steps]
    noise = lfilter([0.6], [1, -0.8], random.normal(size=(steps, 3)), axis=0)
    states = move(np.c_[dial + 0.3 * noise[:, 0], noise[:, 1:], dial])
    responses = networks.forward(LAYERS, read(states.copy()))[-2]
    table = pd.DataFrame(np.c_[states, responses], columns=STATES + NEURONS).round(6)
    return table.assign(episode=np.arange(steps) // episode_steps) if episode_steps else table


def shifted(state, by, start=0, end=None):
    def move(states):
        states[start:end, STATES.index(state)] += by
        return states

    return move


def reward_of(steps):
    return 2 - (steps.p - steps.dial) ** 2 - 0.1 * steps.q**2


def calibrate(folder, steps, *options):
    """Writes the policy too."""
    steps.to_csv(folder / "train.csv", index=False)
    networks.save_network(folder / "policy.onnx", LAYERS)
    columns = ["--state", ",".join(STATES), "--neurons", "z*"]
    run("extract", folder / "train.csv", *columns, *(options or ["--coverage", 0.95]), "-o", folder / "rules.lp")
    return folder / "rules.lp"
