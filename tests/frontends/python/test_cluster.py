import os
import re
import signal

import dask
import dask.dataframe
import pandas as pd
import pytest
from distributed import Client, LocalCluster, get_task_stream
from support import POLICIES, ROOT, STATES, has_mujoco, result, trace, write
from support.robots import TABLE, table

import lpcheck

PROGRAM = POLICIES / "pendulum.lp"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    options = {"dashboard_address": None, "host": "127.0.0.1", "local_directory": tmp_path_factory.mktemp("dask")}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def parts_of(task="pendulum", drop=()):
    steps = pd.read_csv(trace(task, "test"), float_precision="round_trip")
    return [part.drop(columns=list(drop)) for _, part in steps.groupby(steps.episode % 7 // 2)]


def saved(parts, folder):
    for n, part in enumerate(parts):
        part.to_csv(folder / f"part{n}.csv", index=False)
    return folder / "part*.csv"


@pytest.mark.parametrize("task, drop", [("pendulum", []), ("pendulum", ["episode"]), ("halfcheetah", [])])
def test_every_figure_is_that_of_one_process(client, tmp_path, task, drop):
    files, program = saved(parts_of(task, drop), tmp_path), POLICIES / f"{task}.lp"
    assert lpcheck.metrics(program, lpcheck.Shards(files, client)).data == result("metrics", program, "--trace", files)


def test_filters_gates_findings_and_uneven_shards(client, tmp_path):
    parts = parts_of()
    parts[1] = parts[1].assign(step=-1)
    parts[2] = parts[2].assign(z1=parts[2].z1.mask(parts[2].step == 30))
    parts[3] = parts[3].drop(columns="reward")
    text = PROGRAM.read_text().replace("state theta_dot", "state theta_dot\nassume theta + theta_dot < 3")
    program, files = write(tmp_path / "p.lp", text.replace("(-inf, 0.564", "(0, 0.564")), saved(parts, tmp_path)
    shards = lpcheck.Shards(files, where="step >= 0 and not z3[0]", drop_missing=True)
    flags = ["--where", "step >= 0 and not z3[0]", "--drop-missing", "--min-r2", 0.1, "--max-conflict-rate", 0.01]
    found = lpcheck.check(program, shards, min_r2=0.1, max_conflict_rate=0.01)
    assert found.data == result("check", program, "--trace", files, *flags, code=1)
    assert found["trace"]["dropped_rows"] > 0 and found["findings"]


def test_a_killed_worker_changes_nothing(client, tmp_path):
    parts = parts_of()
    expected = lpcheck.metrics(PROGRAM, saved(parts, tmp_path))

    @dask.delayed(pure=False)
    def read(n):
        """The worker that reads shard 2 for the second time, which is to score it, dies."""
        with open(tmp_path / f"reads of {n}", "a") as log:
            log.write(f"{os.getpid()}\n")
        if n == 2 and len((tmp_path / "reads of 2").read_text().split()) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
        return tmp_path / f"part{n}.csv"

    assert lpcheck.metrics(PROGRAM, lpcheck.Shards([read(n) for n in range(len(parts))])).json == expected.json
    _, killed, again, *_ = (tmp_path / "reads of 2").read_text().split()
    assert killed != again and int(killed) not in client.run(os.getpid).values()


def test_data_frames(client, tmp_path):
    parts = parts_of()
    expected = lpcheck.metrics(PROGRAM, saved(parts, tmp_path))
    for shards in (dask.dataframe.from_delayed([dask.delayed(part) for part in parts]), parts, client.scatter(parts)):
        found = lpcheck.metrics(PROGRAM, lpcheck.Shards(shards))
        assert (found["metrics"], found["intervals"]) == (expected["metrics"], expected["intervals"])


def test_fitting_on_a_seeded_sample(client, tmp_path):
    files, state = saved(parts_of(), tmp_path), STATES["pendulum"]
    shards = lpcheck.Shards(files, state=state)
    program = lpcheck.extract(shards, episodes=12, seed=5)
    assert program.extraction["steps"] == 12 * 200 and program == lpcheck.extract(files, state, episodes=12, seed=5)
    assert program.rules != lpcheck.extract(shards, episodes=12, seed=6).rules
    assert lpcheck.extract(shards, episodes=999).rules == lpcheck.extract(files, state).rules


def test_a_bad_shard_is_named_and_gives_no_figure(client, tmp_path):
    files = saved(parts_of(), tmp_path)
    with pytest.raises(lpcheck.Error, match="how many episodes"):
        lpcheck.extract(lpcheck.Shards(files), "theta")
    with pytest.raises(lpcheck.Error, match="only extract, check and metrics"):
        lpcheck.report(PROGRAM, lpcheck.Shards(files))
    with pytest.raises(lpcheck.Error, match="no steps are left"):
        lpcheck.check(PROGRAM, lpcheck.Shards(files, where="step < 0"))
    with open(tmp_path / "part2.csv", "a") as file:
        file.write("1,2\n")
    with pytest.raises(lpcheck.Error, match=r"part2.csv:\d+: 2 fields"):
        lpcheck.check(PROGRAM, lpcheck.Shards(files))


@pytest.mark.skipif(not has_mujoco(), reason="this build has no MuJoCo")
def test_scenarios_give_the_same_result_on_a_cluster(client, tmp_path):
    robot, options = lpcheck.load(table(tmp_path)), {"runs": 60, "output": tmp_path / "page.html"}
    alone = lpcheck.verify(robot, TABLE / "policy.onnx", **options)
    with lpcheck.cluster(client), get_task_stream(client) as stream:
        spread = lpcheck.verify(robot, TABLE / "policy.onnx", **options)
    assert spread.formats == alone.formats and len(stream.data) >= 3
    assert 0 < alone["requirements"][0]["failure_rate"]["failures"] < 60


@pytest.mark.skipif(not has_mujoco(), reason="needs MuJoCo")
def test_the_manuals_example(client, tmp_path):
    (block,) = re.findall(r"```py\n(.*?)```", (ROOT / "docs/python.md").read_text("utf-8"), re.S)
    ours = {
        'Client("scheduler:8786")': "client",
        "/logs/run-*.csv.gz": saved(parts_of(), tmp_path),
        "robot.lp": ROOT / "examples/legged/runner.lp",
        "policy.onnx": ROOT / "examples/legged/policy.onnx",
        "100_000": 20,
        "lpcheck.verify": "found = lpcheck.verify",
    }
    for shown, own in ours.items():
        block = block.replace(shown, str(own))
    exec(block, names := {"lpcheck": lpcheck, "client": client})
    assert names["found"]["requirements"][0]["failure_rate"]["runs"] == 20 and "neuron z3" in str(names["program"])
