"""Rounding must keep the verdict on every joint program, not only on pairs."""

import itertools
import random
import re
from fractions import Fraction

import pytest
import z3
from support import POLICIES, ROOT, result, run, write


def test_a_conflict_of_three_rules_is_not_rounded_away(tmp_path):
    folder = ROOT / "tests/data/cases/digits-three-way"
    output = run("reduce", folder / "p.lp", "--digits", 1, "-o", tmp_path / "r.lp", code=1).stdout
    assert "together would" in output and "needs --digits 2" in output and not (tmp_path / "r.lp").exists()


@pytest.mark.parametrize("seed", range(20))
def test_rounding_is_refused_exactly_when_a_joint_program_changes(seed, tmp_path):
    draw, (x, y) = random.Random(seed), z3.Reals("x y")
    sides = {"x": x, "y": y, "x + y": x + y, "x - y": x - y}
    cuts = {side: Fraction(10 * draw.randint(-2, 2) + draw.choice([-4, -2, 1, 3, 4]), 100) for side in sides}

    def verdicts(rounded):
        splits = [term <= z3.RealVal(str(rounded(cuts[side]))) for side, term in sides.items()]
        return [z3.Solver().check(*joint) for joint in itertools.product(*([s, z3.Not(s)] for s in splits))]

    free = " and w > 0.12" * (seed % 2)
    neurons = (
        f"neuron z{n} {{\n0: {side} <= {float(cut)}{free}\n1: {side} > {float(cut)}{free}\n}}\n"
        for n, (side, cut) in enumerate(cuts.items())
    )
    changed = verdicts(lambda cut: cut) != verdicts(lambda cut: round(cut, 1))
    found = result("reduce", write(tmp_path / "a.lp", "".join(neurons)), "--digits", 1, code=int(changed))
    assert bool(found["losses"]) == changed


def test_an_assumption_ties_only_its_own_variables(tmp_path):
    text = (POLICIES / "halfcheetah.lp").read_text()
    first, second, *_ = re.findall(r"^state (\S+)", text, re.M)
    run("reduce", write(tmp_path / "a.lp", f"{text}\nassume {first} + {second} <= 9\n"), "--digits", 5)
