"""Ctrl-C in a hard question, and too little memory."""

import os
import resource
import signal
import subprocess
import time

import numpy as np
import pandas as pd
import pytest
from support import LPCHECK, ROOT, hard, result, run, write

needs_plain_allocator = pytest.mark.skipif("LPCHECK_SANITIZED" in os.environ, reason="ASan maps terabytes")


def within(megabytes):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20,) * 2)}


def test_ctrl_c_ends_a_question(tmp_path):
    command = [LPCHECK, "query", write(tmp_path / "p.lp", hard.PROGRAM), hard.CROWDED]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


@needs_plain_allocator
def test_a_log_larger_than_memory_is_refused_whole_and_fitted_by_sample(tmp_path):
    episode = pd.DataFrame(np.random.default_rng(0).integers(0, 10, (1000, 32)), columns=[f"s{i}" for i in range(32)])
    rows = episode.assign(z0=episode.s3).to_csv(index=False, header=False).splitlines()
    log = tmp_path / "log.csv"
    with open(log, "w") as file:
        file.write(",".join(["episode", *episode.columns, "z0\n"]))
        file.writelines(f"{number}," + f"\n{number},".join(rows) + "\n" for number in range(2000))
    megabytes = 128
    assert log.stat().st_size > megabytes << 20
    fit = ["extract", log, "--state", "s*", "--neurons", "z0", "--threads", 2, "-o", tmp_path / "p.lp"]
    assert "--episodes N" in run(*fit, code=2, **within(megabytes)).stderr
    assert not (tmp_path / "p.lp").exists()
    assert result(*fit, "--episodes", 20, **within(megabytes))["steps"] == 20_000
    assert "s3 <= 4.5" in (tmp_path / "p.lp").read_text()


@needs_plain_allocator
@pytest.mark.parametrize(
    "job",
    [
        ["extract", "train.csv", "--state", "theta,theta_dot", "--neurons", "z*", "-o", "out.lp"],
        ["record", "ncp.policy", "--episodes", 10, "-o", "out.csv"],
        ["verify", "requirements.lp", "--policy", "policy.onnx", "-o", "out.html"],
        ["train", "--env", "pendulum", "--arch", "fc", "--steps", 3200, "-o", "out.policy"],
    ],
    ids=lambda job: job[0],
)
def test_running_out_of_memory_is_an_error_that_keeps_the_old_file(tmp_path, job):
    output, errors = tmp_path / job[-1], 0
    for megabytes in (4, 5, 6, 7, 8, 10, 12, 16, 20, 24, 32, 48, 256):
        write(output, "old")
        done = run(*job[:-1], output, "--threads", 2, cwd=ROOT / "examples/pendulum", code=None, **within(megabytes))
        assert os.listdir(tmp_path) == [output.name]
        assert (output.read_bytes() == b"old") == (done.returncode not in (0, 1))
        if done.returncode not in (0, 1):
            assert done.returncode == 2 and "memory" in done.stderr, (megabytes, done.stderr)
            errors += 1
    assert 0 < errors < 13
