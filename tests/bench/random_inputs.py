"""Random policies and logs, for the parts that time every command."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def random_layers(random: np.random.Generator, widths: list[int], activation: str) -> list[Any]:
    """The last is linear."""
    shapes = zip(widths[1:], widths, [*[activation] * (len(widths) - 2), None])
    return [(random.normal(0, 1.2, (m, n)) / n**0.5, random.normal(0, 0.2, m), bend) for m, n, bend in shapes]


def wandering(random: np.random.Generator, steps: int, episode_steps: int, states: int) -> Any:
    """By episode, step and state. Each step stays close to the one before."""
    values = random.normal(size=(steps // episode_steps, episode_steps, states))
    for step in range(1, episode_steps):
        values[:, step] = 0.8 * values[:, step - 1] + 0.6 * values[:, step]
    return values


def save_log(path: Path, states: Any) -> list[str]:
    """Gives the states' names."""
    _, episode_steps, width = states.shape
    names = [f"s{i}_" for i in range(width)]
    log = pd.DataFrame(states.reshape(-1, width).astype("f4"), columns=names)
    log.insert(0, "step", log.index % episode_steps)
    log.insert(0, "episode", log.index // episode_steps)
    log.to_csv(path, index=False)
    return names
