import signal
import subprocess

import pytest
from support import LPCHECK, refusal, result, run


@pytest.mark.parametrize(
    "task, architecture, steps, least",
    [("pendulum", "fc", 320000, -250), ("pendulum", "gru", 320000, -250), ("cartpole", "fc", 64000, 450)],
)
def test_training_learns(task, architecture, steps, least, tmp_path):
    assert (
        result("train", "--env", task, "--arch", architecture, "--steps", steps, "-o", tmp_path / "a.policy")["return"]
        > least
    )


def test_an_interrupted_run_resumes_to_the_same_policy(tmp_path):
    train = ["train", "--env", "pendulum", "--arch", "cfc", "--steps", "32000", "--checkpoint-every", "0", "-o"]
    run(*train, tmp_path / "whole.policy", "--threads", 1)
    with subprocess.Popen([LPCHECK, *train, tmp_path / "a.policy"], stderr=subprocess.PIPE) as process:
        process.stderr.readline()
        process.send_signal(signal.SIGTERM)
    assert not (tmp_path / "a.policy").exists()
    assert "--resume" in refusal(*train, tmp_path / "a.policy")
    assert 'seed "0", not "1"' in refusal(*train, tmp_path / "a.policy", "--resume", "--seed", 1)
    assert not run(*train, tmp_path / "a.policy", "--resume").stderr.startswith("3,200 ")
    assert (tmp_path / "a.policy").read_bytes() == (tmp_path / "whole.policy").read_bytes()
