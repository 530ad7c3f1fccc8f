"""What each release's manual lets users type still works, and its output has every key that the manual names."""

import json
import shlex

import command_lines
import pytest
from command_lines import HERE, needs_mujoco
from support import LPCHECK, run

SNAPSHOTS = {path.parent.name: json.loads(path.read_text("utf-8")) for path in sorted(HERE.glob("*/commands.json"))}
CHANGED = {line[2:]: int(line[0]) for path in HERE.glob("*/changed.txt") for line in command_lines.read(path)}
#: Values that changed with a default, as the changelog says.
CHANGED_VALUES = (".network.arithmetic is no longer =real",)
NULLED = {line for path in HERE.glob("*/nulled.txt") for line in command_lines.read(path)}
FIRST = SNAPSHOTS["89f12d4"]


@pytest.fixture(scope="module")
def has_mujoco():
    cheetah = command_lines.ROOT / "examples/halfcheetah/fc.policy"
    return "libmujoco-dev" not in run("record", cheetah, "--episodes", 1, "-o", "-", code=None).stderr


def losses(executable, name, released):
    kept = {place: "present" if f"{name} {place}" in NULLED else kinds for place, kinds in released["outputs"].items()}
    within = tuple(place + "." for place in kept if f"{name} {place}" in NULLED)
    released = released | {"outputs": {place: kinds for place, kinds in kept.items() if not place.startswith(within)}}
    codes = {line: CHANGED.get(line, code) for line, code in released["exit_codes"].items()}
    observed = command_lines.observe(executable, list(codes))
    lost = command_lines.losses(released | {"exit_codes": codes}, observed[name]) if observed else []
    return [loss for loss in lost if not loss.endswith(CHANGED_VALUES)]


@pytest.mark.parametrize("release, name", [(release, name) for release in SNAPSHOTS for name in SNAPSHOTS[release]])
def test_nothing_of_a_command_is_lost(release, name, has_mujoco):
    released = SNAPSHOTS[release][name]
    lines = (line for line in released["exit_codes"] if has_mujoco or not needs_mujoco(line))
    codes = {line: released["exit_codes"][line] for line in lines}
    assert losses(LPCHECK, name, released | {"exit_codes": codes}) == []


@pytest.mark.parametrize("release", SNAPSHOTS)
def test_each_command_keeps_its_flags_and_choices(release):
    released, offered = json.loads((HERE / release / "flags.json").read_text("utf-8")), command_lines.offered(LPCHECK)
    lost = {name: set(usages.split(", ")) - set(offered.get(name, [])) for name, usages in released.items()}
    assert {name: usages for name, usages in lost.items() if usages} == {}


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
        ("reduce", 'real "$@" || exit 1', "exit 1, not 3"),
        ("reduce", """real "$@" | sed 's/"size_after"/"size"/'""", "size_after is gone"),
        ("reduce", """real "$@" | sed 's/"size_after": [0-9]*/"size_after": true/'""", "no longer integer"),
        ("reduce", """real "$@" | sed 's/"undecided"/"open"/'""", "status is no longer =undecided"),
        ("explain", """real "$@" | sed '1s/^row,/line,/'""", "csv column row is gone"),
        ("convert", 'real "$@" && rm -f out.smt2', "file out.smt2 is gone"),
    ],
    ids=lambda value: value[:24],
)
def test_a_planted_loss_is_found(name, script, loss, tmp_path):
    assert loss in "\n".join(losses(altered(tmp_path, script), name, FIRST[name]))


def test_an_addition_is_no_loss(tmp_path):
    script = """touch new.csv; real "$@" | sed 's/"verdict":/"new": [1], &/; 1s/^row,.*/&,new/'"""
    assert losses(altered(tmp_path, script), "explain", FIRST["explain"]) == []
