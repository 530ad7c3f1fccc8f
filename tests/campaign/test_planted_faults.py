import pytest
from plant_faults import FAULTS, ROOT


@pytest.mark.parametrize("fault", FAULTS, ids=lambda fault: fault.name)
def test_each_fault_still_has_one_place(fault):
    assert (ROOT / fault.source).read_text().count(fault.right) == 1
