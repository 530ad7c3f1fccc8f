"""A configuration file takes whatever options a job declares."""

import pytest
from support import STATES, extract, refusal, result, run, trace, write


def test_keys_stand_for_flags_and_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "project").mkdir()
    settings = 'state = ["theta", "theta_dot"]\nneurons = "z*"\nmax_depth = 1\nranges = true\noutput = "a.lp"\n'
    config = write(tmp_path / "project/fit.toml", settings)
    run("extract", trace("pendulum", "train"), "--config", config, cwd=tmp_path)
    by_flags = extract(trace("pendulum", "train"), tmp_path / "b.lp", "--max-depth", 1, "--ranges")
    assert (tmp_path / "project/a.lp").read_text() == by_flags.read_text()
    overridden = run("extract", trace("pendulum", "train"), "--config", config, "--max-depth", 2, "-o", "-")
    assert "max_depth = 2" in overridden.stdout


def test_a_list_of_numbers(tmp_path):
    config = write(tmp_path / "c.toml", "alphas = [0.01, 0.02]\nleaves = 0.1\nrefits = 0\n")
    columns = ["--state", STATES["pendulum"], "--neurons", "z*"]
    found = result("sweep", trace("pendulum", "train"), *columns, "--config", config)
    assert [setting["ccp_alpha"] for setting in found["settings"]] == [0.01, 0.02, 0.003]


@pytest.mark.parametrize(
    "line, message",
    [
        ("max_conflict_rate = 2", "c.toml:2:21: max_conflict_rate is a share from 0 to 1"),
        ("top = 1.5", "c.toml:2:7: top: expected a whole number"),
        ("timeout = [1, 2]", "timeout must be a number"),
        ('drop-missing = "yes"', "drop-missing must be true or false"),
        ('engine = "cvc5"', "engine: expected one of auto, z3"),
        ('program = "other.lp"', 'unknown key "program"'),
        ("[check]\nmin-return = 1", 'c.toml:2:2: unknown table "check"; keys stand at the top, or under [gates]'),
    ],
)
def test_messages_name_the_key_as_it_is_written(line, message, tmp_path):
    program = write(tmp_path / "p.lp", "neuron z0 {\n0: true\n}\n")
    assert message in refusal("check", program, "--config", write(tmp_path / "c.toml", f"min-r2 = 0\n{line}\n"))


def test_help_shows_the_default_that_is_used(tmp_path):
    assert "The most conditions in a rule (default 3)" in run("extract", "--help").stdout
    assert "meta max_depth = 3" in extract(trace("pendulum", "train"), tmp_path / "p.lp").read_text()
