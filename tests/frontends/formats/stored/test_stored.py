import pandas as pd
import pytest
from support import POLICIES, PUBLISHED, ROOT, extract, refusal, result, run, trace, write
from support.traces import recorded

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
FORMATS = ROOT / "tests/data/formats"


def test_bad_programs(tmp_path):
    output = write(tmp_path / "a.lpb", "earlier")
    assert "b.lp:2:7: expected" in refusal("convert", write(tmp_path / "b.lp", "neuron z {\n0: x <\n}"), "-o", output)
    assert output.read_text() == "earlier"
    assert "no neurons" in refusal("check", write(tmp_path / "b.lp", "# nothing\n"))
    assert "not an lpcheck program" in refusal("check", output)
    assert 'no "when" lines' in refusal("check", PUBLISHED[0], "--trace", TEST)
    assert 'no column "z4"' in refusal("check", POLICIES / "cartpole.lp", "--trace", TEST)
    assert 'did you mean "--max-conflict-rate"' in refusal("check", PROGRAM, "--max-conflict", 1)
    assert "would replace this input" in refusal("report", PROGRAM, "--trace", output, "-o", output)


def test_stored_programs_of_each_version_open_whole(tmp_path):
    for stored in FORMATS.glob("program-*"):
        assert run("convert", stored, "-o", "-").stdout == stored.with_suffix(".lp").read_text(encoding="utf-8")
    text, binary = (extract(trace("pendulum", "train"), tmp_path / name) for name in ("a.lp", "a.lpb"))
    first, second = (result("check", path, "--trace", TEST) | {"program": ""} for path in (text, binary))
    assert first == second
    (tmp_path / "wide.lp").write_text(text.read_text(), encoding="utf-16")
    assert run("convert", tmp_path / "wide.lp", "-o", "-").stdout == text.read_text()


def test_rewriting_a_program_keeps_its_requirements(tmp_path):
    original = (FORMATS / "program-2.lp").read_text(encoding="utf-8")
    kept = original[original.index("observe"):original.index("neuron")]
    run("reduce", FORMATS / "program-2.lpb", "--digits", 3, "-o", tmp_path / "reduced.lp")
    assert kept in (tmp_path / "reduced.lp").read_text(encoding="utf-8")
    alone = write(tmp_path / "alone.lp", "require bounded: a0 <= 1\n")
    assert run("convert", alone, "-o", "-").stdout == "format 2\n\nrequire bounded: a0 <= 1\n"
    assert "are for lpcheck verify" in refusal("check", alone)
    assert "no neurons" in refusal("convert", alone, "-o", tmp_path / "a.smt2")


@pytest.mark.parametrize("version", [1, 2, 3])
def test_a_stored_policy_of_each_version_acts_as_it_did(version, tmp_path):
    stored = ROOT / f"tests/data/formats/policy-{version}"
    ours = recorded(tmp_path, stored.with_suffix(".policy"), "--trace", stored.with_suffix(".csv"))
    assert (ours - pd.read_csv(stored.with_suffix(".csv"))).abs().max().max() < 1e-6


def test_an_accepted_folder_of_each_version_opens(tmp_path):
    examples = ROOT / "examples/pendulum"
    options = ["--trace", examples / "test.csv", "--action-columns", "none", "-o", tmp_path]
    stored = FORMATS / "accepted-1"
    assert result("run", examples / "fc.policy", *options, "--accepted", stored)["accepted"]["status"] == "pass"
    assert (tmp_path / "program.lp").read_text("utf-8") == (stored / "program.lp").read_text("utf-8")
    other = result("run", examples / "ncp.policy", *options, "--accepted", stored, code=3)
    assert other["accepted"]["action_gap"] > 0.1
