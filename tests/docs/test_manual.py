"""Runs each console block of the manual. Lines below a command must be in its output; `# exit N` states its code."""

import re

import pytest
from support import ROOT, has_mujoco

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_commands(page, shell, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    for block in re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.S):
        if ("examples/halfcheetah" in block or page.name == "simulation.md") and not has_mujoco():
            continue
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *lines = example.splitlines()
            done, stated = shell(command), re.search(r"# exit (\d)", command)
            assert done.returncode == (int(stated[1]) if stated else 0), command + "\n" + done.stderr
            assert [line for line in lines if line not in done.stdout] == [], command + "\n" + done.stdout[:3000]


def test_links_lead_to_what_is_installed_with_the_manual():
    prose = {page: re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S) for page in PAGES}
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)[^)]*\)", prose[page])]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []
    installed = {(page.parent / link).resolve().relative_to(ROOT).parts[0] for page, link in links}
    assert installed <= {"README.md", "docs", "examples"}
