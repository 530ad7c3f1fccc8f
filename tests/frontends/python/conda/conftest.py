import os
import sys
from pathlib import Path

import pytest
import torch


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(autouse=True)
def installed_command(monkeypatch):
    monkeypatch.setattr("support.LPCHECK", os.environ.get("LPCHECK", str(Path(sys.executable).with_name("lpcheck"))))
    monkeypatch.setenv("LPCHECK_PYTHON", sys.executable)
