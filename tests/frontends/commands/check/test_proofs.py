"""cvc5 shares nothing with Z3. It stops with an error where a script's stated status is wrong."""

import random
import re
import subprocess

import pytest
from support import PUBLISHED, ROOT, result, run, write


def confirm(script):
    stated = re.findall(r"^\(set-info :status (\w+)\)", script, re.M)
    done = subprocess.run(["cvc5", "--lang=smt2"], input=script, capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.split() == stated and "unknown" not in stated
    return stated


@pytest.mark.parametrize("table", PUBLISHED, ids=lambda path: path.stem)
def test_published_tables(table, tmp_path):
    count = result("convert", table, "-o", tmp_path / "a.smt2")["obligations"]
    assert (
        len(confirm((tmp_path / "a.smt2").read_text())) == count > result("check", table, code=None)["pairs"]["total"]
    )


def random_formula(draw, depth):
    if depth == 0:
        terms = " + ".join(f"{draw.randint(-30, 30)}e-1*{name}" for name in draw.sample("xyw", draw.randint(1, 3)))
        return f"{terms} {draw.choice(['<', '<=', '>', '>=', '==', '!='])} {draw.randint(-9, 9)}/7"
    joined = draw.choice([" and ", " and ", " or "]).join(random_formula(draw, draw.randrange(depth)) for _ in range(2))
    return f"{draw.choice(['', '', 'not '])}({joined})"


@pytest.mark.parametrize("seed", range(12))
def test_random_linear_programs(seed, tmp_path):
    draw = random.Random(seed)
    text = "state x in [-1, 1)\nstate y\nstate w\nassume x + y <= 2\n"
    for neuron in range(3):
        text += f"neuron z{neuron} {{\n" + "".join(f"{r}: {random_formula(draw, 3)}\n" for r in range(3)) + "}\n"
    run(
        "check", write(tmp_path / "a.lp", text), "--proofs", tmp_path / "proofs", "--allow", "gap,overlap,unsatisfiable"
    )
    scripts = [path.read_text() for path in sorted((tmp_path / "proofs").iterdir())]
    assert set(confirm("(reset)\n".join(scripts))) == {"sat", "unsat"}


def test_each_script_stands_alone_and_replaces_earlier_ones(tmp_path):
    cases = ROOT / "tests/cases"
    write(tmp_path / "mine.smt2", "(check-sat)\n")
    run("check", PUBLISHED[0], "--proofs", tmp_path, code=None)
    run("check", cases / "three_way.lp", "--trace", cases / "three_way.csv", "--proofs", tmp_path, code=1)
    scripts = sorted(tmp_path.glob("0*"))
    assert len(scripts) == 19 and scripts[-1].name == "000019-conflict.smt2" and (tmp_path / "mine.smt2").exists()
    assert [confirm(path.read_text()) for path in scripts][-1] == ["unsat"]


def test_numbers_are_fractions_and_names_are_text(tmp_path):
    program = (
        'neuron "a|b\\n(assert false)" {\n")": "|x\\\\" > 4e-07 and "|x\\\\" <= 5e-07\nabs: "and" + distinct < 1e30\n}'
    )
    run("convert", write(tmp_path / "a.lp", program), "-o", tmp_path / "a.smt2")
    script = (tmp_path / "a.smt2").read_text()
    assert "(/ 1 2500000)" in script and not re.search(r"\de[-+]?\d", script)
    assert confirm(script)[:2] == ["sat", "sat"]
