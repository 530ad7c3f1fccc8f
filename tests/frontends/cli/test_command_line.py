import os
import subprocess

import pytest
from support import LPCHECK, ROOT, extract, refusal, result, trace


@pytest.mark.parametrize("option", [["--proofs="], ["--proofs"], ["--baseline="], ["--allow="], ["--where"]])
def test_an_option_without_its_value_swallows_no_gate(option, tmp_path):
    check = ["check", extract(trace("pendulum", "train"), tmp_path / "p.lp"), "--trace", trace("pendulum", "test")]
    assert "has no value" in refusal(*check, *option, "--max-conflict-rate=0.01", cwd=tmp_path)
    assert os.listdir(tmp_path) == ["p.lp"]
    assert result(*check, "--max-conflict-rate=0.01", code=1)["status"] == "fail"


def test_a_timeout_ends_a_wait_on_a_pipe():
    command = [LPCHECK, "check", ROOT / "tests/data/policies/pendulum.lp", "--trace", "-", "--timeout", "0.1"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8") as process:
        assert process.stdout.read().startswith("UNDECIDED") and process.wait() == 3
