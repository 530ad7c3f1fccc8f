import pytest
from support import ROOT, refusal, result, run


def test_a_study_goes_on_from_what_it_has(tmp_path):
    study = [
        "study",
        "--env",
        "pendulum",
        "--archs",
        "fc,ncp",
        "--seeds",
        2,
        "--steps",
        6400,
        "--episodes",
        5,
        "-o",
        tmp_path,
    ]
    first = result(*study)
    assert [len(set(row["return"]["values"])) for row in first["architectures"]] == [2, 2]
    kept = (tmp_path / "fc-0.policy").stat().st_ino
    (tmp_path / "ncp-1.policy").unlink()
    assert result(*study) == first and (tmp_path / "fc-0.policy").stat().st_ino == kept


def test_a_run_that_fails_leaves_no_false_policy_of_another(tmp_path):
    short = ["--env", "pendulum", "--steps", 64000]
    (tmp_path / "fc-1.policy").write_text("damaged")
    assert "fc-1.policy" in refusal("study", *short, "--archs", "fc", "--seeds", 2, "--episodes", 5, "-o", tmp_path)
    (tmp_path / "fc-1.policy").unlink()
    run("study", *short, "--archs", "fc", "--seeds", 1, "--episodes", 5, "-o", tmp_path)
    run("train", *short, "--arch", "fc", "--seed", 0, "-o", tmp_path / "alone.policy")
    assert (tmp_path / "fc-0.policy").read_bytes() == (tmp_path / "alone.policy").read_bytes()


def test_joint_shares_are_those_of_rules_calibrated_by_hand(tmp_path):
    short = ["--archs", "gru", "--seeds", 1, "--first-seed", 7, "--steps", 6400, "--episodes", 5]
    row = result("study", "--env", "pendulum", *short, "-o", tmp_path)["architectures"][0]
    train, test, program = tmp_path / "train.csv", tmp_path / "test.csv", tmp_path / "rules.lp"
    run("record", tmp_path / "gru-7.policy", "--episodes", 120, "--seed", 0, "-o", train)
    run("record", tmp_path / "gru-7.policy", "--episodes", 5, "--seed", 1, "-o", test)
    for shape in ("boxes", "slabs"):
        columns = ["--state", "theta,theta_dot", "--neurons", "z*"]
        run("extract", train, *columns, "--coverage", 0.95, "--shape", shape, "-o", program)
        measured = result("check", program, "--trace", test)["metrics"]
        assert {key: spread["mean"] for key, spread in row[shape].items()} == pytest.approx(
            {key: measured[key] for key in ("joint_share", "containment")}
        )


def test_conditions_are_for_driving_alone(tmp_path):
    driver = ["record", ROOT / "examples/driving/fc.policy", "--episodes", 2, "-o", tmp_path / "t.csv"]
    assert result(*driver, "--conditions", "light,texture,bends,pushes")["return"] < 0.5 < result(*driver)["return"]
    assert '"lights" is unknown' in refusal(*driver, "--conditions", "lights")
    assert "only driving has" in refusal("study", "--env", "pendulum", "--conditions", "light", "-o", tmp_path / "new")
    assert not (tmp_path / "new").exists()


def test_a_driver_starts_to_learn(tmp_path):
    short = ["--archs", "cfc", "--seeds", 1, "--camera", "12x20", "--steps", 40000, "--episodes", 4]
    [row] = result("study", "--env", "driving", *short, "--conditions", "bends,pushes", "-o", tmp_path)["architectures"]
    assert row["return"]["mean"] > 0.4  # holding the wheel still gives under 0.15
    assert list(row["return_under_conditions"]) == ["bends", "pushes", "bends,pushes"]
    assert row["return_under_conditions"]["bends,pushes"]["mean"] < row["return"]["mean"]
