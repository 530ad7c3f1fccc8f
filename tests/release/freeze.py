"""Freezes a release's interface: `python3 tests/release/freeze.py NAME BUILD`, where BUILD is that release's build.

tests/release/NAME/commands.txt must use each flag and choice that no earlier snapshot uses; this lists those that it
lacks. A client.py or client.cpp in that folder, for what the release added, is run by the tests as well.
"""

import json
import pickle
import re
import shlex
import subprocess
import sys
from pathlib import Path

import command_lines
import python_names
from command_lines import HERE


def offered(executable):
    """Each command, flag and choice that bash completes, as the words that use it."""
    script = subprocess.run([executable, "completion", "bash"], capture_output=True, text=True, check=True).stdout

    def completions(*typed):
        ask = f'COMP_WORDS=(lpcheck {shlex.join(typed)}); COMP_CWORD={len(typed)}; _lpcheck; echo "${{COMPREPLY[@]}}"'
        return subprocess.run(["bash", "-c", script + ask], capture_output=True, text=True, check=True).stdout.split()

    for command in (word for word in completions("") if not word.startswith("-")):
        yield from ((command, choice) for choice in completions(command, ""))
        for flag in set(completions(command, "-")) - {"--help"}:
            yield command, flag
            yield from ((command, flag, choice) for choice in completions(command, flag, ""))


def used(commands):
    """The same, of the lines that were accepted."""
    for name, command in commands.items():
        for words in (shlex.split(line) for line, code in command["exit_codes"].items() if code != 2):
            yield from ((name, word) for word in words)
            yield from ((name, *pair) for pair in zip(words, words[1:]))


def sample_objects(lpcheck):
    policy = (command_lines.ROOT / "examples/pendulum/policy.onnx").read_bytes()
    trace = lpcheck.Trace({"x": [-1.0, -0.5, 0.5, 1.0], "z": [[-1, -1], [-1, 1], [1, 1], [1, 1]]}, state="x")
    program = lpcheck.parse((HERE / "inputs/signs.lp").read_text("utf-8"), "signs")
    options = {"observation": "cos(theta),sin(theta),theta_dot", "box": {"theta": (0.1, 0.3), "theta_dot": (0, 2)}}
    return {
        "program": program,
        "extracted": lpcheck.extract(trace),
        "result": lpcheck.check(program, trace, max_conflict_rate=0.1),
        "trace": trace.where("x < 1"),
        "file_trace": lpcheck.Trace("signs.csv", where="episode == 1"),
        "network": lpcheck.Network(policy, **options),
        "file_network": lpcheck.Network("../../../examples/pendulum/policy.onnx", **options),
    }


def write(path, document):
    # An entry on each line keeps the file readable.
    text = json.dumps(document, indent=1, sort_keys=True)
    path.write_text(re.sub(r'\{\s+"default"[^{}]*\}', lambda entry: " ".join(entry[0].split()), text) + "\n", "utf-8")


def freeze(folder, build):
    executable = build / "bin/lpcheck"
    commands = command_lines.observe(executable, command_lines.read(folder / "commands.txt"))
    earlier = [json.loads(path.read_text("utf-8")) for path in HERE.glob("*/commands.json") if path.parent != folder]
    unused = set(offered(executable)).difference(*map(used, [commands, *earlier]))
    for command in commands.values():
        for line, message in command.pop("messages").items():
            if command["exit_codes"][line] == 2:
                print(f"Frozen as a refusal: lpcheck {line}\n  {message}")
        command["outputs"] = {place: " ".join(sorted(qualities)) for place, qualities in command["outputs"].items()}
    if unused:
        sys.exit("No accepted line of commands.txt uses:\n" + "\n".join(sorted(map(" ".join, unused))))

    sys.path.insert(0, str(build / "python"))
    import lpcheck

    write(folder / "commands.json", commands)
    write(folder / "python.json", python_names.observe(lpcheck))
    (folder / "objects.pickle").write_bytes(pickle.dumps(sample_objects(lpcheck)))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    freeze(HERE / sys.argv[1], Path(sys.argv[2]).resolve())
