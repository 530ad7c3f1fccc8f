import pytest
from support import ROOT
from support.cases import run_folder


@pytest.mark.parametrize("case", sorted(ROOT.glob("tests/cases/logs/*/case.txt")), ids=lambda path: path.parent.name)
def test_case(case, tmp_path, shell):
    run_folder(case, tmp_path, shell)
