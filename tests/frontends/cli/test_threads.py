"""Each job that uses threads gives the same result on one. `./dev sanitize threads` runs this under TSan."""

import shlex
import shutil

import pytest
from support import ROOT, extract, result, run

COLUMNS = "--state theta,theta_dot --neurons 'z*'"
SEEN = "--observation 'cos(theta),sin(theta),theta_dot'"
BOX = "--box theta=-1:1,theta_dot=-2:2"
JOBS = [
    f"extract train.csv test.csv {COLUMNS} -o out.lp",
    f"extract train.csv test.csv {COLUMNS} --coverage 0.9 --shape slabs -o out.lp",
    f"sweep train.csv {COLUMNS} --refits 1 --alphas 0.01 --leaves 0.1",
    "check trees.lp --trace train.csv test.csv",
    "metrics trees.lp --trace train.csv test.csv",
    f"monitor bands.lp --trace test.csv --policy policy.onnx {SEEN}",
    f"record policy.onnx --trace test.csv {SEEN} -o out.csv",
    "record ncp.policy --episodes 4 -o out.csv",
    f"ablate policy.onnx --trace test.csv {SEEN}",
    f"certify trees.lp --policy policy.onnx {SEEN} {BOX} --gap 0.01 --timeout 900",
    "verify requirements.lp --policy policy.onnx --timeout 900",
    "verify closed_loop.lp --policy policy.onnx --env pendulum --timeout 900",
    "verify recurrent.lp --policy gru.policy --timeout 900",
    f"diff policy.onnx fc.policy --env pendulum {BOX} --gap 0.5 --timeout 900",
    "distill policy.onnx --env pendulum --leaves 4 --rounds 2 --episodes 4 -o out.lp",
    "repair policy.onnx --env pendulum --require requirements.lp --rounds 1 --episodes 2 --timeout 900 -o out.onnx",
    "train --env pendulum --arch ncp --steps 3200 -o out.policy",
    "study --env driving --archs fc --seeds 2 --camera 8x8 --steps 80 --episodes 2 -o out",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = shutil.copytree(ROOT / "examples/pendulum", tmp_path_factory.mktemp("threads") / "pendulum")
    extract(path / "train.csv", path / "trees.lp")
    run("extract", "train.csv", *shlex.split(COLUMNS), "--coverage", 0.9, "-o", "bands.lp", cwd=path)
    return path


def without_times(value):
    if isinstance(value, dict):
        return {key: without_times(item) for key, item in value.items() if key != "seconds"}
    return [without_times(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("job", JOBS)
def test_threads_change_nothing(folder, job):
    outcomes = []
    for threads in (1, 0):
        shutil.rmtree(folder / "out", ignore_errors=True)
        for earlier in folder.glob("out.*"):
            earlier.unlink()
        document = result(*shlex.split(job), "--threads", threads, cwd=folder, code=None)
        outcomes.append((without_times(document), {path.name: path.read_bytes() for path in folder.glob("out.*")}))
    assert outcomes[0] == outcomes[1]
