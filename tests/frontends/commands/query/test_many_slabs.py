"""Questions about dozens of long sums, against SciPy's linear programming."""

import numpy as np
import pytest
from scipy.optimize import linprog
from support import result, run, write

STATES, SLABS = [f"s{i}" for i in range(24)], 60
WEIGHTS = np.random.default_rng(0).normal(size=(SLABS, len(STATES))).round(3)
NEAR = " and ".join(f"z{n}[near]" for n in range(SLABS))


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Each neuron has a slab about the origin, and one beside it."""
    text = "".join(f"state {name}\n" for name in STATES) + 'meta coverage = 0.95\nmeta shape = "slabs"\n'
    for n, row in enumerate(WEIGHTS):
        total = " ".join(f"{weight:+}*{name}" for weight, name in zip(row, STATES)).lstrip("+")
        text += f"neuron z{n} {{\nnear: -1 <= {total} <= 1\nfar: 30 <= {total} <= 31\n}}\n"
    return write(tmp_path_factory.mktemp("slabs") / "p.lp", text)


def sums_at(witness):
    return WEIGHTS @ [witness[name] for name in STATES]


def test_witnesses_lie_in_every_slab(program):
    found = result("query", program, NEAR + " and s0 > 0.1", "--witnesses", 3)
    states = [entry["witness"] for entry in found["witnesses"]]
    assert len(states) == 3 and found["region"] is None
    assert all(abs(sums_at(state)).max() <= 1 and state["s0"] > 0.1 for state in states)


@pytest.mark.parametrize("share, verdict", [(1.001, "proved"), (0.999, "refuted")])
def test_a_bound_is_proved_exactly_if_it_holds(program, share, verdict):
    most = -linprog(-np.eye(len(STATES))[3], np.r_[WEIGHTS, -WEIGHTS], np.ones(2 * SLABS), bounds=(None, None)).fun
    limit = round(most * share, 8)
    found = result("query", program, NEAR, "--implies", f"{-limit} <= s3 <= {limit}", code=None)
    assert found["verdict"] == verdict
    if verdict == "refuted":
        assert abs(found["witness"]["s3"]) > limit and abs(sums_at(found["witness"])).max() <= 1


def test_a_conflict_names_its_rules_and_fits_a_screen(program):
    clash = NEAR.replace("z7[near]", "z7[far]")
    assert len(result("query", program, clash, code=1)["core"]) == len(STATES) + 1
    lines = run("query", program, clash, code=1).stdout.splitlines()
    assert lines[0].startswith("unsat") and len(lines) < 20 and max(map(len, lines)) < 120
    assert result("query", program, clash, "--implies", "s0 > 0", code=1)["verdict"] == "vacuous"


@pytest.mark.parametrize(
    "conclusion, verdict",
    [("z5[near]", "proved"), ("not z5[far]", "proved"), ("z5[far] or s0 > 0", "refuted"), ("s0 == 0", "refuted")],
)
def test_choices_and_touching_bounds(program, conclusion, verdict):
    assert result("query", program, NEAR, "--implies", conclusion, code=None)["verdict"] == verdict
