import os

import pytest
from support import extract, refusal, result, trace


@pytest.mark.parametrize("option", [["--proofs="], ["--proofs"], ["--baseline="], ["--allow="], ["--where"]])
def test_an_option_without_its_value_swallows_no_gate(option, tmp_path):
    check = ["check", extract(trace("pendulum", "train"), tmp_path / "p.lp"), "--trace", trace("pendulum", "test")]
    assert "has no value" in refusal(*check, *option, "--max-conflict-rate=0.01", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["p.lp"]
    assert result(*check, "--max-conflict-rate=0.01", code=1)["status"] == "fail"
