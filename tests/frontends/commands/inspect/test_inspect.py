import shutil

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, refusal, result, run, trace, write

EXAMPLES, CASES = ROOT / "examples/pendulum", ROOT / "tests/data/cases"


@pytest.mark.parametrize(
    "file, kind, facts",
    [
        (EXAMPLES / "policy.onnx", "policy", {"inputs": 3, "outputs": 1, "recurrent": False}),
        (EXAMPLES / "gru.policy", "policy", {"recurrent": True}),
        (EXAMPLES / "requirements.lp", "program", {"requirements": ["pushes_back", "bounded", "gentle_at_rest"]}),
        (POLICIES / "pendulum.lp", "program", {"neurons": ["z0", "z1", "z2", "z3"]}),
        (CASES / "tree-after-scaler/o_pipe.onnx", "trees", {"rules": 4}),
        (CASES / "tree-graphviz/t_dot.dot", "trees", {"rules": 8}),
        (CASES / "log-npy/plain.npy", "log", {"rows": 40, "episodes": None}),
        (CASES / "log-done-column/done.csv", "log", {"return": 10}),
    ],
)
def test_the_content_decides_what_a_file_is(file, kind, facts, tmp_path):
    found = result("inspect", shutil.copy(file, tmp_path / "file"))
    assert found["kind"] == kind and {key: found[key] for key in facts} == facts


def test_a_log_against_pandas():
    frame, found = pd.read_csv(trace("cartpole", "test")), result("inspect", trace("cartpole", "test"))
    described = [(column["name"], column["low"], column["high"]) for column in found["columns"]]
    assert described == [(name, frame[name].min(), frame[name].max()) for name in frame]
    lengths = frame.groupby("episode").size()
    assert found["episodes"] == {"count": len(lengths), "shortest": lengths.min(), "longest": lengths.max()}
    assert found["return"] == pytest.approx(frame.groupby("episode").reward.sum().mean()) and found["gaps"] == []


def test_gaps_and_text(tmp_path):
    frame = pd.DataFrame({"episode": "a", "step": range(50), "time": np.arange(50) / 10, "mode": "walk", "x": 0.5})
    frame.loc[[3, 4], "x"] = np.nan
    frame.drop([20, 21, 22]).assign(reward=1).to_csv(tmp_path / "t.csv", index=False)
    found = result("inspect", tmp_path / "t.csv")
    columns = {column["name"]: column for column in found["columns"]}
    assert columns["mode"]["type"] == "text" and columns["x"]["missing"] == 2 and found["return"] is None
    assert found["time"]["longest_stride"] == pytest.approx(0.4) and len(found["gaps"]) == 1
    assert "by 0.4 at" in run("inspect", tmp_path / "t.csv").stdout and "--drop-missing" in found["next"][0]
    stray = write(tmp_path / "t.csv", "x,y\n1,2\n3,4\n5,ERR\n7,8\n")
    assert 't.csv:4: column "y" holds "ERR"' in result("inspect", stray)["gaps"][0]
    assert result("inspect", write(tmp_path / "u.csv", "x,reward,done\n1,1,\n2,1,\n"))["return"] is None
    assert "by itself" in refusal("inspect", EXAMPLES / "policy.onnx", stray)


@pytest.mark.parametrize(
    "file",
    [
        EXAMPLES / "train.csv",
        EXAMPLES / "fc.policy",
        POLICIES / "pendulum.lp",
        CASES / "tree-graphviz/t_dot.dot",
        CASES / "log-nul-tail/nul.csv",
        CASES / "log-vector-cells/vec_list.csv",
    ],
)
def test_the_next_command_works(file, shell, tmp_path):
    command = result("inspect", shutil.copy(file, tmp_path / f"it's {file.name}"))["next"][0]
    done = shell(command.replace("--trace LOG", f"--trace {EXAMPLES / 'test.csv'}"))
    assert done.returncode == 0, done.stderr


def test_a_wide_log_fits_a_screen(tmp_path):
    np.savez(tmp_path / "log.npz", obs=np.zeros((9, 48)), responses=np.ones((9, 512)))
    assert "z0 ... z511 (512)" in (text := run("inspect", tmp_path / "log.npz").stdout) and text.count("\n") < 15
    assert "--state 'obs*'" in text and run("inspect", tmp_path / "log.npz", "--verbose").stdout.count("\n") > 560
