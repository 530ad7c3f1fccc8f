"""The help leads with what most users need."""

import re

import pytest
from support import run

GROUPS = [re.findall(r"^  (\w+)  ", part, re.M) for part in run("--help").stdout.split("\n\n")[1:-1]]


def test_the_main_commands_stand_in_groups_before_the_rest():
    assert GROUPS[:-1] == [
        ["inspect", "init", "run", "accept"],
        ["extract", "check", "query"],
        ["verify", "repair", "distill"],
        ["diff", "monitor"],
    ]
    assert "\n\nMore\n" in run("--help").stdout and {"certify", "train", "completion"} <= set(GROUPS[-1])
    assert run(code=2).stderr == run("--help").stdout


@pytest.mark.parametrize("command", sum(GROUPS, []))
def test_a_command_leads_with_an_example_and_a_few_options(command):
    text = run(command, "--help").stdout
    example = text.splitlines()[2]
    assert example.startswith(f"Example: lpcheck {command} ")
    usual = re.search(r"Usual options:\n(.*?)\n\n|$", text, re.S)[1] or ""
    assert len(re.findall(r"^  -", usual, re.M)) <= 8
    assert all(re.search(f"^  {flag}[ ,]", usual, re.M) for flag in re.findall(r" (--?[a-z][\w-]*)", example))
    flags = re.findall(r"^  (-\S+)", text, re.M)
    assert len(flags) == len(set(flags)) and "--threads" in flags
