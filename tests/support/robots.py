"""Robots for the tests: a table with four legs, and a puck whose motion NumPy can follow exactly."""

import re
import shutil

import numpy as np
from support import ROOT, write
from support.networks import save_network

TABLE = ROOT / "tests/data/robot"
PUCK_MODEL = """<mujoco>
  <option timestep="0.01"/>
  <worldbody><body name="puck">
    <joint name="x" type="slide" axis="1 0 0"/><joint name="y" type="slide" axis="0 1 0"/><geom size="0.1" mass="2"/>
  </body></worldbody>
  <actuator><motor joint="x"/><motor joint="y"/></actuator>
</mujoco>"""


def table(folder, *changes, **values):
    """A copy of the table's file. Each change is a text and its replacement, and `values` replace ranges."""
    shutil.copy(TABLE / "table.xml", folder)
    text = (TABLE / "table.lp").read_text()
    for old, new in changes:
        assert old in text
        text = text.replace(old, new)
    for name, value in values.items():
        text = re.sub(rf"vary {name} in .*", f"vary {name} in {list(np.broadcast_to(value, 2).tolist())}", text)
    return write(folder / "table.lp", text)


def puck(folder, lines, rest, name="puck.lp"):
    """Its runs have ten steps of 0.1 s."""
    write(folder / "puck.xml", PUCK_MODEL)
    return write(folder / name, f'plant {{\n  model "puck.xml"\n  period 0.1\n  horizon 1\n{lines}\n}}\n{rest}\n')


def coasting_puck(folder, requirement, lines=""):
    """After its second it is at x = speed, so the chance that it passes a limit is known."""
    varied = "vary speed in [0, 1]\nvary idle in [0, 1]\nset qvel[0] = speed\nctrl = 0\n"
    return puck(folder, varied + lines, f"require near_home: {requirement}")


def steered_puck(folder, reward="reward = 1 - abs(q[0] - goal)"):
    lines = f"vary goal in [-0.5, 0.5]\nctrl = 30 * a - 14 * dq\n{reward}"
    return puck(folder, lines, "observe goal - q[0], q[1]\nrequire on_table: always abs(q) <= 2")


def steering(path, gain):
    """A policy for the steered puck, which pushes it towards its goal if the gain is above 0."""
    return save_network(
        path, [([[1, 0], [0, 1], [0.5, 0.1]], [0, 0, 0], "Tanh"), ([[gain, 0, 0], [0, -1, 0]], [0, 0], None)]
    )


def follow_puck(position, velocity, force):
    """One period of MuJoCo's semi-implicit Euler steps."""
    for _ in range(10):
        velocity = velocity + 0.01 * force / 2
        position = position + 0.01 * velocity
    return position, velocity
