import numpy as np
from support import POLICIES, result, trace

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")


def test_sweep(tmp_path):
    columns = ["--state", "theta,theta_dot", "--neurons", "z*"]
    traces = [
        f"good={trace('pendulum', 'train')}",
        f"good={trace('pendulum_retrained', 'train')}",
        f"broken={trace('pendulum_broken', 'train')}",
    ]
    found = result("sweep", *traces, *columns, "--refits", 2)
    assert [(s["ccp_alpha"], s["min_leaf"]) for s in found["settings"]] == [
        (0.001, 0.1),
        (0.003, 0.1),
        (0.01, 0.1),
        (0.003, 0.01),
        (0.003, 0.2),
    ]
    assert len(set(found["groups"][0]["by_setting"][1]["mig"]["values"])) == 4
    for key, ranking in found["rankings"].items():
        good, broken = ([setting[key]["mean"] for setting in group["by_setting"]] for group in found["groups"])
        assert ranking["holds"] == (len(set(np.sign(np.subtract(good, broken))) - {0}) < 2)
    direct = result("metrics", PROGRAM, "--trace", trace("pendulum", "train"))["metrics"]
    plain = result("sweep", trace("pendulum", "train"), *columns, "--refits", 0)["groups"][0]["by_setting"][1]
    assert {key: value["mean"] for key, value in plain.items()} == {key: direct[key] for key in plain}
