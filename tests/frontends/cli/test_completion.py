from pathlib import Path

import pytest
from support import LPCHECK, output_of, run, write


@pytest.mark.parametrize(
    "typed, offered",
    [
        ("ce", ["certify"]),
        ("check p.lp --max-c", ["--max-conflict-rate"]),
        ("check --format j", ["json", "junit"]),
        ("check p", []),
    ],
)
def test_completion_in_bash(typed, offered, tmp_path):
    script = write(tmp_path / "script", run("completion", "bash").stdout)
    words = f'COMP_WORDS=(lpcheck {typed}); COMP_CWORD={len(typed.split())}; _lpcheck; echo "${{COMPREPLY[@]}}"'
    assert output_of("bash", "-c", f". {script}; {words}").split() == offered


def test_completion_in_fish_and_zsh(tmp_path):
    fish, zsh = (write(tmp_path / shell, run("completion", shell).stdout) for shell in ("fish", "zsh"))
    home = {"env": {"HOME": str(tmp_path), "PATH": f"{Path(LPCHECK).parent}:/usr/bin:/bin"}}
    offered = output_of("fish", "-c", f"source {fish}; complete -C 'lpcheck train --arch g'", **home)
    assert offered.split()[0] == "gru"
    assert "_lpcheck" in output_of("zsh", "-fc", f"source {zsh}; echo $_comps[lpcheck]", **home)
