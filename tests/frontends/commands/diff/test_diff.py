import re

import pandas as pd
from support import POLICIES, extract, result, trace, write

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")


def test_diff(tmp_path):
    steps = pd.read_csv(trace("pendulum", "train"))
    steps.assign(z0=-steps.z2, z1=steps.z3, z2=-steps.z1, z3=-steps.z0).to_csv(tmp_path / "t.csv")
    found = result("diff", PROGRAM, extract(tmp_path / "t.csv", tmp_path / "a.lp"))
    assert [(n["old"], n["new"], n["responses"]) for n in found["neurons"]] == [
        ("z0", "z3", "sign_flipped"),
        ("z1", "z2", "sign_flipped"),
        ("z2", "z0", "sign_flipped"),
        ("z3", "z1", "same"),
    ]

    moved = write(tmp_path / "a.lp", PROGRAM.read_text().replace("-0.47816550731658936", "-0.478165"))
    changed = [n for n in result("diff", PROGRAM, moved, code=1)["neurons"] if n["verdict"] != "equivalent"]
    assert [(n["old"], n["new"]) for n in changed] == [("z2", "z2")]
    assert changed[0]["thresholds"] == [{"variable": "theta_dot", "old": -0.47816550731658936, "new": -0.478165}]
    assert -0.47816550731658936 < changed[0]["witness"]["theta_dot"] <= -0.478165
    far = write(tmp_path / "a.lp", re.sub(r"-0\.4[79]\d+", "-0.2", PROGRAM.read_text()))
    for neuron in result("diff", PROGRAM, far, code=1)["neurons"]:
        assert neuron["old_rule"] == neuron["new_rule"] and -0.496 < neuron["witness"]["theta_dot"] <= -0.2
    ranged = write(tmp_path / "a.lp", PROGRAM.read_text().replace("state theta\n", "state theta in [-4, 4]\n"))
    assert result("diff", PROGRAM, ranged, code=1)["same_domain"] is False
    fewer = write(tmp_path / "a.lp", PROGRAM.read_text().split("neuron z3")[0])
    assert result("diff", PROGRAM, fewer, code=1)["neurons"][3]["verdict"] == "removed"
