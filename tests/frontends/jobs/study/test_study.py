from support import result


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


def test_a_driver_starts_to_learn(tmp_path):
    short = ["--archs", "cfc", "--seeds", 1, "--camera", "12x20", "--steps", 40000, "--episodes", 4]
    study = result("study", "--env", "driving", *short, "-o", tmp_path)
    assert study["architectures"][0]["return"]["mean"] > 0.4  # holding the wheel still gives under 0.15
