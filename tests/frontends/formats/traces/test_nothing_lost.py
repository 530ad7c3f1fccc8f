"""No pass rests on rows, arrays or episodes that a reader dropped, mixed or guessed."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT, refusal, result, run, write
from support.logs import ANY, assumed, rows_of, verified

CASES = ROOT / "tests/data/cases"
RANDOM = np.random.default_rng(0)


def saved(tmp_path, **arrays):
    np.savez(tmp_path / "log.npz", **arrays)
    return tmp_path / "log.npz"


def recorded(case, trace, state, tmp_path):
    run("record", "policy.onnx", "--trace", trace, "--state", state, "-o", tmp_path / "out.csv", cwd=CASES / case)
    return pd.read_csv(tmp_path / "out.csv")


def test_files_are_distinct_episodes(tmp_path):
    rows = recorded("files-merge-into-one-episode", "run?.csv", "x", tmp_path)
    assert rows.a0.to_numpy() == pytest.approx([0.924234, 1.394694, 1.520955, 1.48898] * 3, abs=1e-6)
    assert list(rows.groupby("episode").reward.sum()) == [4, 4, 4]
    marked = write(tmp_path / "marked.csv", "x,reward,episode\n0,1,0\n0,2,1\n0,3,1\n")
    found = result("inspect", CASES / "files-merge-into-one-episode/run0.csv", marked)
    assert found["episodes"]["count"] == 3 and found["return"] == pytest.approx(10 / 3)


def test_a_usual_label_wins_over_flags(tmp_path):
    rows = recorded("log-episode-id-ignored", "log.jsonl", "obs0", tmp_path)
    expected = np.array([0.924234, 1.49044, 1.693876, 1.746657])
    assert rows.query("eps_id == 9041").a0.to_numpy() == pytest.approx(expected, abs=1e-6)
    assert rows.query("eps_id == 377").a0.to_numpy() == pytest.approx(-expected, abs=1e-6)
    assert result("inspect", CASES / "log-episode-id-ignored/log.jsonl")["return"] == 4


@pytest.mark.parametrize(
    "columns, options, returns",
    [
        ({"Episode ID": list("aabbaa")}, [], [14, 7]),
        ({"trial": [0, 0, 0, 1, 1, 1], "done": [1, 0, 1, 0, 0, 1]}, [], [1, 5, 15]),
        ({"lap": [5, 5, 5, 5, 9, 9]}, ["--episode-column", "lap"], [10, 11]),
        ({"lap": [5, 5, 5, 5, 9, 9], "episode": 0}, ["--episode-column", "lap"], [10, 11]),
        ({"eps_id": range(6), "done": [0, 0, 1, 0, 0, 1]}, ["--episode-column", "none"], [6, 15]),
    ],
)
def test_the_episode_column(columns, options, returns, tmp_path):
    pd.DataFrame({"z0": 0, "reward": range(1, 7), **columns}).to_csv(path := tmp_path / "log.csv", index=False)
    assert [episode["return"] for episode in result("metrics", ANY, "--trace", path, *options)["episodes"]] == returns


def test_what_may_mark_episodes_and_is_not_read_is_assumed(tmp_path):
    path = write(tmp_path / "log.csv", "run,x\n0,1\n1,1\n")
    assert assumed(verified(path, "x <= 1", code=3)) == ["episodes"]
    verified(path, "x <= 1", "--episode-column", "run")
    path = saved(tmp_path, x=np.ones(9), rewards=np.ones(9), episode_starts=[0, 4])
    assert assumed(verified(path, "x <= 1", code=3)) == ["episodes"]
    verified(path, "x <= 1", "--episode-column", "none")
    path = write(tmp_path / "log.jsonl", '{"x": 1}\n' * 150 + '{"x": 1, "done": true}\n')
    assert assumed(verified(path, "x <= 1", code=3)) == ["episodes"]
    assert result("inspect", path)["left_out"] == ["done (it comes too late to be a column)"]


@pytest.mark.parametrize(
    "command",
    [["verify", "limit.lp"], ["diff", "policy.onnx", "negated.onnx", "--state", "x,v", "--max-action-gap", 0.1]],
)
def test_many_dropped_rows_need_the_users_word(command):
    command, case = [*command, "--trace", "log.csv", "--drop-missing"], CASES / "dropped-rows-unbounded"
    assert "--max-dropped-share 0.99" in run(*command, code=3, cwd=case).stdout
    run(*command, "--max-dropped-share", 0.98, code=3, cwd=case)
    run(*command, "--max-dropped-share", 0.99, cwd=case)


def test_a_tenth_of_the_rows_may_be_dropped_unless_the_project_says_less(tmp_path):
    path = write(tmp_path / "log.csv", "x,y\n" + "1,1\n" * 9 + ",1\n")
    verified(path, "x <= 1", "--drop-missing")
    write(tmp_path / "lpcheck.toml", "drop-missing = true\nmax-dropped-share = 0.05\n")
    assert assumed(verified(path, "x <= 1", code=3, cwd=tmp_path)) == ["left-out"]


def test_a_recorded_trace_keeps_its_assumptions_open(tmp_path):
    case, out = CASES / "dropped-rows-unbounded", tmp_path / "out.csv"
    run("record", "policy.onnx", "--trace", "log.csv", "--state", "x,v", "--drop-missing", "-o", out, cwd=case)
    found = verified(out, "a0 <= 99", code=3)
    assert "record it again with --max-dropped-share" in found["assumptions"][0]["message"]


@pytest.mark.parametrize(
    "log, kind, remedy, value",
    [
        (["rollout.npz", "--state", "obs*", "--min-return", 50], "time-axis", ["--time-axis", 0], 24),
        (["cut.csv", "--state", "x,v", "--min-return", -20], "episodes", ["--last-episode", "cut"], -25),
    ],
)
def test_a_return_does_not_pass_on_guessed_episodes(log, kind, remedy, value, tmp_path):
    command, case = ["run", "policy.onnx", "-o", tmp_path / "r", "--trace", *log], CASES / "return-on-guessed-episodes"
    assert kind in assumed(result(*command, code=3, cwd=case))
    assert result(*command, *remedy, code=1, cwd=case)["gates"][0]["value"] == value


def test_a_short_last_episode_matters_only_to_a_gate_on_returns(tmp_path):
    for number, steps in enumerate([5, 5, 5, 2]):
        write(tmp_path / f"run{number}.csv", "z0,reward\n" + "0,-1\n" * steps)
    command = ["check", ANY, "--trace", tmp_path / "run?.csv"]
    run(*command)
    assert assumed(result(*command, "--min-return", -4.5, code=3)) == ["episodes"]
    run(*command, "--min-return", -4.5, "--last-episode", "whole")
    run(*command, "--min-return", -4.5, "--last-episode", "cut", code=1)


def test_environments_that_are_alike_are_not_taken_for_time(tmp_path):
    obs = RANDOM.normal(size=(24, 1, 3)).cumsum(axis=0) + RANDOM.normal(size=(24, 64, 3)) / 100
    for name in ("obs", "states"):
        path = saved(tmp_path, **{name: obs}, rewards=np.ones((24, 64)))
        assert assumed(verified(path, "reward <= 1", code=3)) == ["time-axis"]
    verified(saved(tmp_path, obs=RANDOM.normal(size=(200, 8, 3)).cumsum(axis=0)), "obs0 <= 999")


def test_arrays_with_a_column_for_each_step(tmp_path):
    q = np.linspace([0, 0, 0], [3, 1, 1], 200).T.copy()
    path = saved(tmp_path, q=q, t=np.arange(200.0)[None])
    verified(path, "q0 <= 2", code=1)
    assert assumed(verified(path, "q0 <= 3", code=3)) == ["time-axis"]
    path = saved(tmp_path, q=q)
    assert assumed(verified(path, "q0 <= 2", code=3)) == ["time-axis"]
    assert (rows_of(path, "--time-axis", 1).to_numpy() == q.T).all()
    # A short log of a wide layer is ordinary.
    verified(saved(tmp_path, obs=np.zeros((10, 48)), actions=np.zeros((10, 12)), mean=np.zeros(48)), "obs47 <= 0")


@pytest.mark.parametrize(
    "cuts", [{"indices": [4, 1504]}, {"episode_ends": [4, 1504, 2504]}, {"episode_lengths": [4, 1500, 1000]}]
)
def test_joined_trajectories(cuts, tmp_path):
    episodes = [RANDOM.uniform(size=(steps + 1, 3)) for steps in (4, 1500, 1000)]
    episodes[1][-1, 2] = 7
    acts = RANDOM.normal(size=(2504, 1))
    path = saved(tmp_path, obs=np.vstack(episodes), acts=acts, rews=np.ones(2504), terminal=[True] * 3, **cuts)
    rows = rows_of(path)
    assert (rows.filter(like="obs").to_numpy() == np.vstack([each[:-1] for each in episodes])).all()
    assert (rows.acts0 == acts[:, 0]).all() and list(rows.groupby("episode").reward.sum()) == [4, 1500, 1000]
    verified(path, "obs2 <= 1", code=1)
    verified(path, "obs2 <= 1", "--where", "episode != 1")


@pytest.mark.parametrize("shape, time_axis", [((4,), 0), ((4, 3), 0), ((3, 4), 1)])
def test_requirements_are_checked_on_last_observations(shape, time_axis, tmp_path):
    obs = np.zeros((*shape, 2))
    actions = np.delete(obs, -1, time_axis)
    obs[..., 1].swapaxes(0, time_axis)[-1:, ...].flat[0] = 0.5
    path = saved(tmp_path, obs=obs, actions=actions, rewards=actions[..., 0])
    verified(path, "obs1 <= 0.2", code=1)
    verified(path, "obs1 <= 0.2", "--where", "reward <= 0", code=1)
    verified(path, "obs0 <= 0.2")
    # No action follows a last observation.
    verified(path, "obs1 + a0 <= 0.2")


def test_arrays_that_give_no_column_are_listed_and_hold_nothing_up(tmp_path):
    path = saved(tmp_path, obs=np.zeros((30, 2)), terrain=np.zeros((9, 9)), dt=0.02)
    assert [part.split()[0] for part in result("inspect", path)["left_out"]] == ["terrain", "dt"]
    verified(path, "obs0 <= 0")
    assert "left out: terrain" in refusal("extract", path, "--state", "terrain*", "--neurons", "obs0", "-o", "-")


def test_a_held_value_has_an_age_limit(tmp_path):
    steps = pd.DataFrame({"cmd": 0.5, "slow": [0.01, *[None] * 49] * 6, "dead": [0.01] * 3 + [None] * 297})
    steps.to_csv(path := tmp_path / "log.csv", index=False)
    verified(path, "slow <= 0.1", "--hold", "*")
    assert "--max-age 297" in verified(path, "dead <= 0.1", "--hold", "*", code=3)["assumptions"][0]["message"]
    verified(path, "dead <= 0.1", "--hold", "*", "--max-age", 297)
    limited = ["--hold", "*", "--max-age", 5, "--drop-missing", "--max-dropped-share", 1]
    assert verified(path, "dead <= 0.1", *limited)["trace"]["steps"] == steps.dead.ffill(limit=5).count()


def test_an_infinite_value_is_never_held_over(tmp_path):
    tilt = [0.01, np.inf, np.nan, 0.01]
    lines = "".join(f'{{"tilt": {value}}}\n' for value in (0.01, "-Infinity", "NaN", 0.01))
    csv = write(tmp_path / "log.csv", "tilt\n0.01\ninf\nnan\n0.01\n")
    for path in (csv, write(tmp_path / "log.jsonl", lines), saved(tmp_path, tilt=tilt)):
        options = ["--hold", "tilt", "--drop-missing"]
        assert verified(path, "tilt <= 0.1", *options, code=3)["trace"]["dropped_rows"] == 2


@pytest.mark.parametrize("row", ["#DIV/0!,99", "#N/A,99", "#REF!,#REF!", "#WERT!,99", "#1,99"])
@pytest.mark.parametrize("formula", ["x <= 9", "a0 <= 9", "x <= 9 and a0 <= 9"])
def test_a_row_that_starts_with_a_spreadsheets_error_is_no_comment(row, formula, tmp_path):
    path = write(tmp_path / "log.csv", f"x,a0\n2,3\n# so far, so good\n{row}\n4,5\n")
    assert "log.csv:4" in refusal("verify", write(tmp_path / "r.lp", f"require r: {formula}\n"), "--trace", path)
    assert "log.csv:4" in result("inspect", path)["gaps"][0]


def test_inspect_reads_on_below_a_bad_cell(tmp_path):
    found = result("inspect", write(tmp_path / "log.csv", "x,v\n1,#DIV/0!\n2,3\n4,5\n"))
    assert (found["rows"], found["columns"][1]["missing"]) == (3, 1) and "log.csv:2" in found["gaps"][0]


def test_a_name_in_another_encoding_matters_only_if_it_is_used(tmp_path):
    (path := tmp_path / "log.csv").write_bytes("x,z0,Länge\n1,2,3\n2,3,4\n".encode("latin-1"))
    verified(path, "x <= 2")
    run("inspect", path)
    for state in ("Länge", "L*"):
        assert "is not UTF-8" in refusal("extract", path, "--state", state, "--neurons", "z0", "-o", "-")
    path.write_bytes("x,z0\n1,2\n".encode("utf-16-le"))
    assert "byte-order mark" in refusal("inspect", path)


def test_a_list_of_one_reward_or_flag_in_json_lines_is_that_value(tmp_path):
    lines = [f'{{"x": [{step}], "reward": [2], "done": [{str(step % 3 == 2).lower()}]}}\n' for step in range(9)]
    found = result("inspect", write(tmp_path / "log.jsonl", "".join(lines)))
    assert found["episodes"]["count"] == 3 and found["return"] == 6
