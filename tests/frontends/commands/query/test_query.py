import json

import pandas as pd
import pytest
from support import POLICIES, result, trace

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")


def test_query_counts_and_exports_steps(tmp_path):
    expected = pd.read_csv(TEST).query("theta_dot > -0.49554556608200073 and theta <= -0.04095812886953354")
    found = result("query", PROGRAM, "z0[1]", "--trace", TEST, "--rows", tmp_path / "rows.csv")
    assert found["matching_steps"] == len(expected)
    assert [int(entry["episode"]) for entry in found["trace"]["episodes"]] == list(expected.episode.unique())
    assert found["trace"]["responses"] == {"z0": pytest.approx([expected.z0.min(), expected.z0.max()])}
    assert pd.read_csv(tmp_path / "rows.csv").equals(expected.reset_index(drop=True))
    varied = result("query", PROGRAM, "z0[1]", "--witnesses", 20)["witnesses"]
    assert len({json.dumps(witness) for witness in varied}) == 20
