"""A gate passes only on data that can support it."""

import json

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, extract, refusal, result, run, trace, write

CASES = ROOT / "tests/data/cases"
PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
STEPS = pd.read_csv(TEST)
RETURN = STEPS.groupby("episode").reward.sum().mean()
NEURONS = ["z0", "z1", "z2", "z3"]


def save(steps, path):
    if path.suffix == ".npz":
        labels = steps.episode.to_numpy()
        columns = {name: steps[name].to_numpy() for name in steps.columns.drop(["episode", *NEURONS])}
        labels = labels.astype(str) if labels.dtype == object else labels
        np.savez(path, responses=steps[NEURONS], episode=labels, **columns)
    elif path.suffix == ".jsonl":
        write(path, "".join(json.dumps(row) + "\n" for row in steps.to_dict("records")))
    else:
        steps.to_csv(path, index=False)
    return path


def check(source, *options):
    return ["check", PROGRAM, "--trace", source, *options]


def blanked(steps, rows):
    return steps.mask(np.broadcast_to(np.asarray(rows)[:, None], steps.shape))


@pytest.mark.parametrize(
    "change, cause",
    [
        (lambda s: s[s.step % 10 == 0], "episode 0 has 20 rows for steps 0 to 190"),
        (lambda s: s.drop(index=4321), "episode 21 has 199 rows for steps 0 to 199"),
        (lambda s: s[s.step >= 50], "episode 0 starts at step 50"),
        (lambda s: s.drop(index=600), "episode 3 starts at step 1"),
        (lambda s: s.iloc[120:], "episode 0 starts at step 120"),
        (lambda s: s.assign(step=s.step.mask(s.index == 205, 6)), "episode 1 repeats a step"),
        (lambda s: s.assign(step=s.step % 100), "episode 0 repeats a step"),
        (lambda s: s[s.step % 2 == 0].assign(episode=lambda t: t.episode // 2), "episode 0 repeats a step"),
        (lambda s: s.assign(step=s.step.mask(s.index == 5)), "t.csv:7: the step is missing"),
        (lambda s: s.assign(step=s.step / 20).drop(index=7), "evenly rising times"),
        (lambda s: s.assign(step=s.step % 100 / 20), "evenly rising times"),
        (lambda s: blanked(s, s.step >= 190), "t.csv:192: this is the first of 500 empty rows"),
        (lambda s: blanked(s.drop(columns="step"), s.index == 9), "t.csv:11: this is the first of 1 empty row"),
        (lambda s: s.drop(columns="step").assign(episode=s.episode + 2.0**60), "rounded as a float"),
        (lambda s: s.drop(columns="step").assign(episode=s.episode.astype(str).replace("2", "1.0")), '"1" and "1.0"'),
    ],
)
def test_a_sum_over_part_of_an_episode_is_no_return(change, cause, tmp_path):
    source = save(change(STEPS), tmp_path / "t.csv")
    assert cause in refusal(*check(source, "--min-return", -300, "--drop-missing", "--where", "theta < 1"))
    found = result("metrics", PROGRAM, "--trace", source)
    assert found["metrics"]["return"] is None and cause in " ".join(found["notes"])


@pytest.mark.parametrize(
    "change",
    [
        lambda s: s.sample(frac=1, random_state=0),
        lambda s: s.assign(step=s.step + 1),
        lambda s: s.assign(step=s.index + 70000),
        lambda s: s.assign(step=s.index % 2000),
        lambda s: s.assign(step=s.step / 20),
        lambda s: s.assign(z0=s.z0.mask(s.step % 2 == 0)),
        lambda s: s.reindex([*range(400), -1, *range(400, 10100)]),
    ],
)
def test_whole_episodes_keep_their_return(change, tmp_path):
    options = ["--min-return", -300, "--drop-missing", "--max-dropped-share", 0.5]
    found = result(*check(save(change(STEPS), tmp_path / "t.csv"), *options))
    assert found["gates"][0]["value"] == pytest.approx(RETURN)


def test_a_return_says_what_it_is_of(tmp_path):
    message = result(*check(TEST, "--min-return", -300, "--where", "episode < 5"))["gates"][0]["message"]
    assert "every step of 50 episodes" in message and f"{STEPS.reward[:1000].sum() / 5:.6g} over the 5" in message
    unnumbered = save(STEPS.drop(columns="step"), tmp_path / "t.csv")
    assert "without a step column" in run(*check(unnumbered, "--min-return", -300)).stdout
    cut = save(STEPS[:-150], tmp_path / "t.csv")
    assert "49, has 50 steps and every other has 200" in run(*check(cut, "--min-return", -300), code=3).stdout
    halves = [save(STEPS[:4100], tmp_path / "a.csv"), save(STEPS[4100:], tmp_path / "b.csv")]
    assert "b.csv: episode 20 starts at step 100" in refusal(*check(*halves, "--min-return", -300))
    save(STEPS[:4100].drop(columns="step"), halves[0])
    assert "b.csv: episode 20 starts at step 100" in refusal(*check(*halves, "--min-return", -300))
    firsts = save(STEPS[STEPS.step == 0], tmp_path / "t.csv")
    assert "every episode has one step" in run(*check(firsts, "--min-return", -300), code=3).stdout


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "npz"])
@pytest.mark.parametrize(
    "label",
    [
        lambda n: 2**60 + n,
        lambda n: 2**64 - 1 - n,
        lambda n: f"run {n}",
        lambda n: "1.1" + "0" * n,
        lambda n: "0" * n + "7",
        lambda n: f"{10 ** (n % 5)}e{n // 5}",
    ],
)
def test_different_labels_are_different_episodes(label, suffix, tmp_path):
    steps = STEPS[:2000].drop(columns="step").assign(episode=np.array([label(n // 200) for n in range(2000)]))
    found = result("metrics", PROGRAM, "--trace", save(steps, tmp_path / f"t.{suffix}"))
    assert [episode["episode"] for episode in found["episodes"]] == [str(label(n)) for n in range(10)]
    assert found["metrics"]["return"] == pytest.approx(steps.reward.sum() / 10)


def test_long_ids_in_an_archive():
    folder = CASES / "npz-episode-ids"
    for name in ["big.npz", "ref.npz"]:
        found = result("check", folder / "n.lp", "--trace", folder / name, "--min-return", 1000, code=1)
        assert found["gates"][0]["value"] == 180 and found["gates"][0]["status"] == "fail"


def test_the_axes_of_an_archive_and_arrays_that_are_passed_over(tmp_path):
    folder = CASES / "log-npz-time-major"
    command = ["check", folder / "z.lp", "--min-return", 5, "--trace"]
    assert result(*command, folder / "n1.npz")["gates"][0]["value"] == 40
    np.savez(tmp_path / "t.npz", responses=np.ones((40, 8, 1)), rewards=np.ones((40, 8)))
    assert "40 episodes of 8 steps, but nothing shows" in run(*command, tmp_path / "t.npz", code=3).stdout
    np.savez(tmp_path / "t.npz", responses=np.ones((2, 1)), reward=[1, 2], episode=np.array(["a", "b"], object))
    assert '"episode": it was not read' in refusal(*command, tmp_path / "t.npz")


def test_empty_rows_are_counted_and_many_stop_a_gate(tmp_path):
    source = save(blanked(STEPS, STEPS.index >= 400), tmp_path / "t.csv")
    assert "t.csv:402: this is the first of 9,600 empty rows" in refusal(*check(source, "--max-conflict-rate", 1))
    for options in [[], ["--max-conflict-rate", 1, "--drop-missing"]]:
        assert "96.0% of the rows (9,600)" in run(*check(source, *options), code=3).stdout.splitlines()[0]
    found = result(*check(source, "--max-dropped-share", 0.5), code=1)["trace"]
    assert (found["empty_rows"], found["dropped_rows"], found["dropped_share"]) == (9600, 9600, 0.96)
    for count, code in [(1, 0), (3000, 3)]:
        found = result(*check(save(blanked(STEPS, STEPS.index < count), source)), code=code)
        assert found["trace"]["empty_rows"] == count


def test_the_gate_on_dropped_rows(tmp_path):
    source = save(STEPS.assign(z1=STEPS.z1.mask(STEPS.step < 8)), tmp_path / "t.csv")
    command = check(source, "--drop-missing")
    found = result(*command, "--max-dropped-share", 0.04)
    assert found["gates"][0]["value"] == 0.04 and not found["findings"]
    run(*command, "--config", write(tmp_path / "g.toml", "max-dropped-share = 0.0399"), code=1)
    assert result(*command, "--where", "step < 10", code=3)["trace"]["dropped_share"] == 0.8
    assert result(*command, "--where", "step >= 10")["trace"]["dropped_share"] == 0
    assert result(*command, "--where", "z1 > -9")["trace"]["dropped_share"] == 0.04


@pytest.mark.parametrize("released", [False, True])
def test_a_baseline_must_be_of_the_same_task(released, tmp_path):
    def against(program, source, command="check"):
        document = result(command, program, "--trace", source)
        if released:
            del document["declared_states"]
        return check(TEST, "--max-increase", 1, "--baseline", write(tmp_path / "b.json", json.dumps(document)))

    for command in ["check", "metrics"]:
        assert "neurons (z0" in refusal(*against(POLICIES / "halfcheetah.lp", trace("halfcheetah", "test"), command))
        assert "marked stale" in refusal(*against(PROGRAM, trace("pendulum_retrained", "test"), command))
        retrained = extract(trace("pendulum_retrained", "train"), tmp_path / "a.lp")
        run(*against(retrained, trace("pendulum_retrained", "test"), command))
    other = write(tmp_path / "a.lp", PROGRAM.read_text().replace("theta", "phi"))
    renamed = save(STEPS.rename(columns=lambda name: name.replace("theta", "phi")), tmp_path / "t.csv")
    assert "2 states (phi, phi_dot)" in refusal(*against(other, renamed))


def test_a_program_that_was_cut_between_neurons(tmp_path):
    cut = write(tmp_path / "a.lp", PROGRAM.read_text().split("neuron z2")[0])
    command = ["check", cut, "--trace", TEST]
    assert "response columns z2, z3" in run(*command).stdout.splitlines()[0]
    found = result(*command, "--max-conflict-rate", 1, code=1)
    assert found["trace"]["unused_responses"] == ["z2", "z3"]
    assert [finding["kind"] for finding in found["findings"]] == ["unused-responses"]
    run(*command, "--max-conflict-rate", 1, "--allow", "unused-responses")

    run("extract", TEST, "--state", "theta*", "--neurons", "z0,z1", "-o", cut)
    assert "z2, z3" in run(*command, "--max-conflict-rate", 1).stdout.splitlines()[0]

    named = save(STEPS.rename(columns=dict(zip(NEURONS, ["up", "down", "left", "right"]))), tmp_path / "t.csv")
    run("extract", named, "--state", "theta*", "--neurons", "up,down,left,right", "-o", cut)
    write(cut, cut.read_text().split("neuron left")[0])
    assert "fewer neurons than the 4" in run("check", cut, "--trace", named, "--min-r2", 0, code=1).stdout


def test_a_glob_passes_over_the_step_number(tmp_path):
    command = ["extract", CASES / "glob-takes-step/t.csv", "--neurons", "z*", "-o", tmp_path / "a.lp", "--state"]
    assert result(*command, "s*")["states"] == ["s0"]
    assert result(*command, "s*,step")["states"] == ["s0", "step"]
    assert 'matches only the column "step"' in run(*command, "st*").stderr


def test_a_first_row_of_bad_data_is_not_units(tmp_path):
    folder = CASES / "first-row-as-units"
    assert "t.csv:2: " in refusal("explain", folder / "p.lp", "--trace", folder / "t.csv")
    text = (folder / "t.csv").read_text()
    for cell in ["ERR", "?", "-1.#QNAN0", "tensor(0.5)", "0.5f"]:
        source = write(tmp_path / "t.csv", text.replace("-nan(ind)", cell))
        assert "t.csv:2: " in refusal("check", folder / "p.lp", "--trace", source)
    for cell in ["-", "m/s^2", "[rad]", "1/s"]:
        source = write(tmp_path / "t.csv", text.replace("-nan(ind)", cell))
        assert "t.csv:2: this line holds no number" in run("check", folder / "p.lp", "--trace", source).stdout


def test_episodes_that_break_a_conclusion_are_counted_apart():
    command = ["query", PROGRAM, "theta < 4", "--implies", "theta_dot < 7", "--trace", TEST]
    breaking = STEPS[STEPS.theta_dot >= 7].groupby("episode").size()
    found = result(*command, code=1)["trace"]["violating_episodes"]
    assert {int(entry["episode"]): entry["violating_steps"] for entry in found} == dict(breaking)
    text = run(*command, code=1).stdout
    assert "match in 50 of 50" in text and f"broken in {len(breaking)} of 50" in text and 0 < len(breaking) < 50


def test_a_trace_that_lacks_only_some_states_says_what_is_not_measured(tmp_path):
    misspelt = result(*check(save(STEPS.rename(columns={"theta_dot": "Theta Dot"}), tmp_path / "a.csv")))
    assert misspelt["metrics"]["containment"] is None
    assert any("no column for theta_dot" in note for note in misspelt["notes"])
    responses_alone = result(*check(save(STEPS[NEURONS], tmp_path / "b.csv")))
    assert not any("no column" in note for note in responses_alone["notes"])
