import xml.etree.ElementTree as xml

import pytest
from support import POLICIES, ROOT, result

EXAMPLES = ROOT / "examples/pendulum"
CHEETAH, DRIVING = ROOT / "examples/halfcheetah", ROOT / "examples/driving"


def test_ablation_shows_what_gymnasium_did():
    found = result("ablate", EXAMPLES / "policy.onnx", "--env", "pendulum", "--episodes", 100)
    z1 = found["ablations"][1]
    assert found["return"] == pytest.approx(-159, abs=25) and z1["return"] == pytest.approx(-499, abs=100)
    assert z1["change_interval"][1] < -200 and z1["rules"]["z1"]
    cartpole = ["ablate", POLICIES / "cartpole.onnx", "--env", "cartpole", "--neurons", "z2", "--neurons", "z4"]
    assert [entry["change"] < 0 for entry in result(*cartpole)["ablations"]] == [True, False]
    assert [entry["return"] for entry in result(*cartpole, "--at", "mean")["ablations"]] == [500, 500]


def test_the_plot_shows_where_a_silenced_driver_leaves_the_lane(tmp_path):
    everything = ",".join(f"z{n}" for n in range(8))
    ablate = ["ablate", DRIVING / "ncp.policy", "--episodes", 1, "--neurons", everything]
    found = result(*ablate, "--plot", tmp_path / "p.svg")
    picture = xml.parse(tmp_path / "p.svg")
    lane, intact, silenced = (line.get("points").split() for line in picture.iterfind(".//{*}polyline"))
    assert found["return"] == 1 and found["ablations"][0]["return"] < 0.3
    assert len(silenced) / len(intact) == pytest.approx(found["ablations"][0]["return"], abs=0.05)
    assert [*map(float, intact[-1].split(","))] == pytest.approx([*map(float, lane[-1].split(","))], abs=15)
    assert "leaves the lane" in "".join(picture.getroot().itertext())
