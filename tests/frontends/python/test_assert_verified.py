import pytest
from support import ROOT

import lpcheck


def test_the_pytest_helper():
    policy = ROOT / "examples/pendulum/fc.policy"
    states = "state theta in [0, 0.1]\nstate theta_dot in [0, 0.1]\n"
    found = lpcheck.assert_verified(lpcheck.parse(states + "require limited: -2 <= a0 <= 2"), policy)
    assert found["requirements"][0]["verdict"] == "proved"
    with pytest.raises(AssertionError, match=r"(?s)refuted +strong.*fails at +theta="):
        lpcheck.assert_verified(lpcheck.parse(states + "require strong: a0 > 1.9"), network=lpcheck.Network(policy))
    with pytest.raises(AssertionError, match="UNDECIDED"):
        lpcheck.assert_verified(lpcheck.parse(states + "require late: a0 < 1.9"), policy, timeout=0)
