"""Users' text stays text on a terminal."""

import csv
import io
import re

import pytest
from support import ROOT, run, write

CASE = ROOT / "tests/data/cases/escape-codes"
CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
TRACE = ["--trace", CASE / "t.csv"]


@pytest.mark.parametrize(
    "command",
    [
        *(["check", *TRACE, "--format", form] for form in ["text", "junit", "sarif", "markdown"]),
        *(["explain", *TRACE, "--resolve", "--format", form] for form in ["csv", "jsonl"]),
        ["report", *TRACE, "-o", "-"],
        ["query", "x > 0", *TRACE, "--rows", "-"],
        ["explain", "--at", "x=-0.05"],
        ["reduce"],
        ["check", *TRACE, "--format", "json"],
        ["query", "x > 0", *TRACE, "--format", "json"],
        ["diff", CASE / "verdict.lp"],
        ["convert", "-o", "-"],
    ],
    ids=lambda command: f"{command[0]}-{str(command[-1])[-8:]}",
)
def test_no_escape_code_reaches_the_output(command, tmp_path):
    text = (CASE / "p.lp").read_text(encoding="utf-8") + "\n# \x1b[2J\x9b1m\tend\n"
    done = run(command[0], write(tmp_path / "\x1b[31m.lp", text), *command[1:], code=None)
    assert done.returncode in (0, 1) and "u001b" in done.stdout + done.stderr
    assert not CONTROLS.search(done.stdout + done.stderr)


def test_no_column_is_named_twice():
    lines = run("explain", CASE / "verdict.lp", "--trace", CASE / "verdict.csv", code=None).stdout
    header, first, *_ = csv.reader(io.StringIO(lines))
    assert len(set(header)) == len(header)
    assert (first[header.index("neuron verdict")], first[header.index("verdict")]) == ("b2", "consistent")
