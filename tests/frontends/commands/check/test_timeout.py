from support import ROOT, result

CASES = ROOT / "tests/data/cases"


def test_a_long_rule_is_left_undecided():
    """Its gap is found only if Z3 has time left, and without a timeout its reduction takes minutes."""
    assert result("check", CASES / "timeout-long-rule/conj1000.lp", "--timeout", 0.2, code=3)["status"] == "undecided"
