"""Checks a command against the expectations that tests/cases/test_cases.py describes."""

import re
import shutil

import numpy as np
import pandas as pd

from . import ROOT


def require_expected(done, block):
    output = re.sub(" +", " ", done.stdout + done.stderr)
    assert done.returncode == int(re.search(r"^(?:# )?exit: (\d)", block, re.M)[1]), f"{block}\n{output}"
    for kind, text in re.findall(r"^(?:# )?(shows|lacks): (.*)", block, re.M):
        assert (text in output) == (kind == "shows"), f"{kind}: {text}\n{output}"


def run_folder(case, folder, shell):
    shutil.copytree(case.parent, folder, dirs_exist_ok=True)
    for block in case.read_text(encoding="utf-8").split("\n$ ")[1:]:
        require_expected(shell(block.splitlines()[0], PROJECT=str(ROOT)), block)
        for numbers in re.findall(r"^actions: (.*)", block, re.M):
            actions = pd.read_csv(folder / "out.csv").filter(regex=r"^a\d").to_numpy().ravel()
            np.testing.assert_allclose(actions, np.array(numbers.split(), float), atol=1e-5)
