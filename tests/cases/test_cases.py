"""Each file in tests/cases states its own expectations, in comments:

# run: ARGUMENTS      {} is the file, and {csv} the .csv file beside it
# exit: CODE
# shows: TEXT         in standard output or standard error
# lacks: TEXT

A case of several files is a folder. Its case.txt has shell commands after `$ `, each followed by those three kinds of
line. They run in order, in a copy of the folder. There, `actions:` lists those that out.csv must hold. The folders in
`logs` need libraries from conda-forge, so the conda tests run them.
"""

import shlex

import pytest
from support import ROOT, run
from support.cases import require_expected, run_folder


def runs():
    for path in sorted((ROOT / "tests/cases").glob("*.lp")):
        for number, block in enumerate(path.read_text(encoding="utf-8").split("# run: ")[1:]):
            for engine in [[]] if block.startswith(("query", "diff")) else [[], ["--engine", "z3"]]:
                yield pytest.param(path, block, engine, id=f"{path.stem}-{number}{''.join(engine)}")


@pytest.mark.parametrize("path, block, engine", runs())
def test_case(path, block, engine):
    files = {"{}": path, "{csv}": path.with_suffix(".csv")}
    arguments = [files.get(word, word) for word in shlex.split(block.splitlines()[0])]
    require_expected(run(*arguments, *engine, code=None), block)


@pytest.mark.parametrize("case", sorted((ROOT / "tests/cases").glob("*/case.txt")), ids=lambda path: path.parent.name)
def test_case_of_several_files(case, tmp_path, shell):
    run_folder(case, tmp_path, shell)
