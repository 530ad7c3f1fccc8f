"""What users of each release typed still works, and its output has all that it had."""

import json
import shlex

import command_lines
import pytest
from command_lines import HERE, needs_mujoco
from support import LPCHECK, run

SNAPSHOTS = {path.parent.name: json.loads(path.read_text("utf-8")) for path in sorted(HERE.glob("*/commands.json"))}
FIRST = SNAPSHOTS["5df79bc"]


@pytest.fixture(scope="module")
def has_mujoco():
    cheetah = command_lines.ROOT / "examples/halfcheetah/fc.policy"
    return "libmujoco-dev" not in run("record", cheetah, "--episodes", 1, "-o", "-", code=None).stderr


def losses(executable, name, released):
    observed = command_lines.observe(executable, list(released["exit_codes"]))
    return command_lines.losses(released, observed[name]) if observed else []


@pytest.mark.parametrize("release, name", [(release, name) for release in SNAPSHOTS for name in SNAPSHOTS[release]])
def test_nothing_of_a_command_is_lost(release, name, has_mujoco):
    released = SNAPSHOTS[release][name]
    codes = {line: code for line, code in released["exit_codes"].items() if has_mujoco or not needs_mujoco(line)}
    assert losses(LPCHECK, name, released | {"exit_codes": codes}) == []


def altered(tmp_path, script):
    """The command, behind a shell script in which it is `real`."""
    path = tmp_path / "lpcheck"
    path.write_text(f'#!/bin/bash\nset -o pipefail\nreal() {{ {shlex.quote(LPCHECK)} "$@"; }}\n{script}\n')
    path.chmod(0o755)
    return path


@pytest.mark.parametrize(
    "name, script, loss",
    [
        ("reduce", 'real "${@/#--digits/--places}"', "exit 2, not 0"),
        ("convert", 'real "${@/#-o/-O}"', "exit 2, not 0"),
        ("convert", 'real "${@/#z3/smt}"', "exit 2, not 0"),
        ("diff", '[[ $* == *--threads* ]] || exit 2; real "$@"', "exit 2, not 0"),
        ("diff", 'real "$@" || exit 1', "exit 1, not 3"),
        ("diff", """real "$@" | sed 's/"variable"/"state"/'""", "thresholds[].variable is gone"),
        ("diff", """real "$@" | sed 's/"same_domain": [tf][a-z]*/"same_domain": 1/'""", "no longer boolean"),
        ("diff", """real "$@" | sed 's/"added"/"new"/'""", "verdict is no longer =added"),
        ("explain", """real "$@" | sed '1s/^row,/line,/'""", "csv column row is gone"),
        ("explain", """real "$@" | sed 's/"row":\\([0-9]*\\)/"row":\\1.5/'""", "row is no longer integer"),
        ("convert", 'real "$@" && rm -f out.smt2', "file out.smt2 is gone"),
    ],
    ids=lambda value: value[:24],
)
def test_a_planted_loss_is_found(name, script, loss, tmp_path):
    assert loss in "\n".join(losses(altered(tmp_path, script), name, FIRST[name]))


def test_an_addition_is_no_loss(tmp_path):
    script = """touch new.csv; real "$@" | sed 's/"verdict":/"new": [1], &/; 1s/^row,.*/&,new/'"""
    assert losses(altered(tmp_path, script), "explain", FIRST["explain"]) == []
