"""Runs each console block of the manual.

Lines below a command must be in its output, where `...` stands for any text. `# exit N` states its exit code.
"""

import re

import pytest
import reference
from support import ROOT, has_mujoco

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROSE = {page: re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S) for page in PAGES}
LINKS = [
    ((page.parent / path).resolve() if path else page, anchor)
    for page in PAGES
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", PROSE[page])
]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```console" in page.read_text("utf-8")], ids=lambda page: page.name
)
def test_commands(page, shell, tmp_path):
    if page.name == "simulation.md" and not has_mujoco():
        pytest.skip("needs MuJoCo")
    # The tutorial starts in an empty folder.
    if page.name != "tutorial.md":
        (tmp_path / "examples").symlink_to(ROOT / "examples")
    for block in re.findall(r"```console\n(.*?)```", page.read_text("utf-8"), re.S):
        for example in re.split(r"^\$ ", block, flags=re.M)[1:]:
            command, *lines = example.splitlines()
            done, stated = shell(command), re.search(r"# exit (\d)", command)
            assert done.returncode == (int(stated[1]) if stated else 0), command + "\n" + done.stderr
            patterns = {line: ".*".join(map(re.escape, line.split("..."))) for line in lines}
            missing = [line for line in lines if not re.search(patterns[line], done.stdout)]
            assert missing == [], command + "\n" + done.stdout[:3000]


@pytest.mark.parametrize("name", reference.GENERATED)
def test_generated_pages_are_current(name):
    if name == "json.md" and not has_mujoco():
        pytest.skip("needs MuJoCo")
    stored = (ROOT / "docs" / name).read_text("utf-8")
    assert stored.splitlines() == reference.current_text(name).splitlines(), "run tests/docs/reference.py"


def test_links_lead_to_what_is_installed_with_the_manual():
    assert LINKS and [target for target, _ in LINKS if not target.exists()] == []
    assert {target.relative_to(ROOT).parts[0] for target, _ in LINKS} <= {"README.md", "docs", "examples"}


def test_links_name_headings_that_exist():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", PROSE[page], re.M)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    assert [(page.name, anchor) for page, anchor in LINKS if anchor and anchor not in anchors(page)] == []
