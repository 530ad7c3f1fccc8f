"""Input past a stated limit is refused, from a file or a pipe."""

import gzip

import pytest
from support import POLICIES, refusal, run, trace, write

PROGRAM, TEST = POLICIES / "pendulum.lp", trace("pendulum", "test")
CHECK = ["check", PROGRAM, "--trace", TEST]
MIB = 2**20
HEADER, ROW = "z0,z1,z2,z3,note\n", "0,0,0,0,a\n"
OBJECT = '{"z0": 0, "z1": 0, "z2": 0, "z3": 0, "note": "%s"}\n'


@pytest.mark.parametrize(
    "text",
    [
        "a" + ".a" * 50000 + " = 1",
        "[a" + ".a" * 50000 + "]",
        "[[a" + '."a"' * 50000 + "]]",
        "a = " + ("[\n{a" + ".a" * 500 + " = ") * 100 + "1" + "}]" * 100,
        "a = " + "[" * 50000,
        "a = " + "{a = " * 50000,
    ],
    ids=range(6),
)
def test_deep_toml(text, tmp_path):
    message = refusal(*CHECK, "--config", write(tmp_path / "g.toml", text))
    assert "g.toml:" in message and "nested" in message


@pytest.mark.parametrize("opening, closing", [("[", "]"), ('{"a":', "}")])
def test_deep_json(opening, closing, tmp_path):
    deep = opening * 200000 + "1" + closing * 200000
    baseline = '{"schema_version": 1, "trace": {"steps": 9, "conflicting_steps": 1, "where": %s}}' % deep
    assert "nested" in refusal(*CHECK, "--max-increase", 1, "--baseline", write(tmp_path / "b.json", baseline))
    assert "nested" in refusal("check", PROGRAM, "--trace", write(tmp_path / "t.jsonl", '{"z0": %s}\n' % deep))


def test_too_many_neurons(tmp_path):
    names = [f"z{n}" for n in range(16385)]
    source = write(tmp_path / "t.csv", ",".join(["x", *names]) + "\n" + ",".join("1" * 16386) + "\n")
    assert "more than 16384" in refusal("extract", source, "--state", "x", "--neurons", "z*", "-o", tmp_path / "a.lp")
    program = write(tmp_path / "a.lp", "".join(f"neuron {name} {{\n0: true\n}}\n" for name in names))
    assert "more than 16384" in refusal("check", program)


@pytest.mark.parametrize(
    "text",
    [
        lambda long: HEADER + ROW * 20 + f"0,0,0,0,{long}\n" + ROW,
        lambda long: HEADER + f"0,0,0,0,{long}",
        lambda long: HEADER.replace("note", long) + ROW,
        lambda long: f"# {long}\n" + HEADER + ROW,
        lambda long: HEADER + ROW * 20 + '0,0,0,0,"%s"\n' % long.replace("x" * 99, "x" * 98 + "\n") + ROW,
        lambda long: OBJECT % "a" + OBJECT % long,
    ],
    ids=range(6),
)
def test_a_long_line_in_a_trace(text, tmp_path):
    content = text("x" * 17 * MIB)
    (tmp_path / "t.gz").write_bytes(gzip.compress(content.encode(), 1))
    assert "longer than 16 MiB" in refusal("check", PROGRAM, "--trace", tmp_path / "t.gz")
    assert "longer than 16 MiB" in run("explain", PROGRAM, "--trace", "-", input=content, code=2).stderr


def test_a_line_at_the_limit_is_read(tmp_path):
    longest = "0,0,0,0,".ljust(16 * MIB, "x")
    run("check", PROGRAM, "--trace", write(tmp_path / "t.csv", HEADER + ROW * 20 + longest + "\r\n" + ROW))


def test_a_long_line_in_other_files(tmp_path):
    path = write(tmp_path / "long", "# " + "x" * 17 * MIB + "\n|--- class: 0\n")
    assert "longer than 16 MiB" in refusal("check", path)
    assert "longer than 16 MiB" in refusal("convert", path, "-o", tmp_path / "a.lp")
    assert "longer than 16 MiB" in refusal(*CHECK, "--max-increase", 1, "--baseline", path)
    assert "limit of 1 MiB" in refusal(*CHECK, "--config", path)
