"""Each command here would run for ever, or for hours. They wait side by side, since each takes two seconds to end."""

import json
import os
from contextlib import ExitStack
from subprocess import PIPE, Popen

from support import LPCHECK, POLICIES, ROOT, trace, write

PROGRAM, POLICY = POLICIES / "pendulum.lp", ROOT / "examples/pendulum/fc.policy"
COLUMNS = ["--state", "theta,theta_dot", "--neurons", "z*"]
STEPS = "".join(trace("pendulum", "test").read_text().splitlines(keepends=True)[:6])


def timed_out(commands, folder):
    """The output and the errors of each command, whose input stalls after a few steps."""
    with ExitStack() as stack:
        processes = []
        for command in commands:
            line = list(map(str, [LPCHECK, *command, "--timeout", 0.1, "--threads", 1]))
            process = stack.enter_context(Popen(line, cwd=folder, stdin=PIPE, stdout=PIPE, stderr=PIPE, text=True))
            stack.callback(process.kill)
            process.stdin.write(STEPS)
            process.stdin.flush()
            processes.append(process)
        assert [process.wait(timeout=120) for process in processes] == [3] * len(commands)
        return [(process.stdout.read(), process.stderr.read()) for process in processes]


def test_a_timeout_ends_every_command_and_leaves_no_part_of_a_file(tmp_path):
    kept = write(tmp_path / "kept.lp", "# earlier\n")
    commands = [
        ["check", PROGRAM, "--trace", "-"],
        ["extract", "-", *COLUMNS, "-o", kept],
        ["sweep", "-", *COLUMNS],
        ["ablate", POLICY, "--trace", "-"],
        ["run", POLICY, "--episodes", 100_000, "-o", "run"],
        ["study", "--env", "pendulum", "--seeds", 100, "-o", "study"],
    ]
    for output, _ in timed_out(commands, tmp_path):
        assert output.startswith("UNDECIDED: --timeout 0.1")
    assert kept.read_text() == "# earlier\n" and sorted(os.listdir(tmp_path)) == ["kept.lp", "run", "study"]
    assert os.listdir(tmp_path / "run") == [".lpcheck-run"]


def test_the_verdict_stays_out_of_data_on_standard_output(tmp_path):
    explain = ["explain", PROGRAM, "--trace", "-"]
    extract = ["extract", "-", *COLUMNS, "--format", "json", "-o"]
    table, lines, program, document = timed_out(
        [explain, [*explain, "--format", "json"], [*extract, "-"], [*extract, "p.lp"]], tmp_path
    )
    assert len(table[0].splitlines()) == 6 and table[0].endswith("\n")
    assert [json.loads(line)["row"] for line in lines[0].splitlines()] == list(range(5))
    assert program[0] == "" and json.loads(document[0])["status"] == "undecided"
    assert all("UNDECIDED" in errors for _, errors in (table, lines, program, document))
