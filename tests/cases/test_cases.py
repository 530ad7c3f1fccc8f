"""Each file in tests/cases states its own expectations, in comments:

# run: ARGUMENTS      {} is the file, and {csv} the .csv file beside it
# exit: CODE
# shows: TEXT         in standard output or standard error
# lacks: TEXT
"""

import re
import shlex

import pytest
from support import ROOT, run


def runs():
    for path in sorted((ROOT / "tests/cases").glob("*.lp")):
        for number, block in enumerate(path.read_text(encoding="utf-8").split("# run: ")[1:]):
            for engine in [[]] if block.startswith(("query", "diff")) else [[], ["--engine", "z3"]]:
                yield pytest.param(path, block, engine, id=f"{path.stem}-{number}{''.join(engine)}")


@pytest.mark.parametrize("path, block, engine", runs())
def test_case(path, block, engine):
    files = {"{}": path, "{csv}": path.with_suffix(".csv")}
    arguments = [files.get(word, word) for word in shlex.split(block.splitlines()[0])]
    done = run(*arguments, *engine, code=int(re.search(r"^# exit: (\d)", block, re.M)[1]))
    output = re.sub(" +", " ", done.stdout + done.stderr)
    for kind, text in re.findall(r"^# (shows|lacks): (.*)", block, re.M):
        assert (text in output) == (kind == "shows"), f"{kind}: {text}\n{output}"
