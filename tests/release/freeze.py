"""Freezes what a release's manual shows: `python3 tests/release/freeze.py NAME SOURCE`.

SOURCE is a checkout of that release, in which `./dev test` has built `build`. tests/release/NAME/commands.txt holds
command lines for what the release added, and may use only flags that its manual names. A client.py or client.cpp in
that folder is run by the tests as well, and a store.sh is run now, to write samples of the stored formats.
"""

import json
import os
import pickle
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

import command_lines
import python_names
from command_lines import HERE
from manual import Manual


def write(path: Path, document: Any) -> None:
    path.write_text(json.dumps(document, indent=1, sort_keys=True) + "\n", "utf-8")


def flags_used(commands: dict[str, Any]) -> set[str]:
    accepted = [line for command in commands.values() for line, code in command["exit_codes"].items() if code != 2]
    words = {word.split("=")[0] for line in accepted for word in shlex.split(line)[1:]}
    return {word for word in words if word.startswith("--") or word == "-o"}


def freeze_commands(folder: Path, executable: Path, manual: Manual) -> None:
    commands = command_lines.observe(executable, command_lines.read(folder / "commands.txt"))
    for command in commands.values():
        for line, message in command.pop("messages").items():
            if command["exit_codes"][line] == 2:
                print(f"Frozen as a refusal: lpcheck {line}\n  {message}")
        command["outputs"] = {
            place: " ".join(sorted(filter(manual.names_quality, qualities)))
            for place, qualities in command["outputs"].items()
            if manual.names_place(place)
        }
    offers = {
        command: [usage for usage in usages if all(map(manual.names_word, usage.split()))]
        for command, usages in command_lines.offered(executable).items()
    }
    if unnamed := flags_used(commands) - manual.flags:
        sys.exit("The manual does not name " + ", ".join(sorted(unnamed)))
    write(folder / "commands.json", commands)
    write(folder / "flags.json", {command: ", ".join(usages) for command, usages in offers.items()})


def freeze_python(folder: Path, lpcheck: Any, manual: Manual) -> None:
    def is_named(keyword: str) -> bool:
        return manual.names_word(keyword) or manual.names_word("--" + keyword.replace("_", "-"))

    names = python_names.observe(lpcheck)
    # Users get results and programs from functions.
    names |= {made: [] for made in ("Program", "Recording", "Result")}
    named = filter(manual.names_python, names)
    write(folder / "python.json", {name: " ".join(filter(is_named, names[name])) for name in named})

    trace = lpcheck.Trace({"x": [-1.0, -0.5, 0.5, 1.0], "z": [[-1, -1], [-1, 1], [1, 1], [1, 1]]}, state="x")
    program = lpcheck.parse((HERE / "inputs/signs.lp").read_text("utf-8"))
    result = lpcheck.check(program, trace, max_conflict_rate=0.1)
    objects = {"program": program, "extracted": lpcheck.extract(trace), "result": result}
    (folder / "objects.pickle").write_bytes(pickle.dumps(objects))


def store_samples(folder: Path, executable: Path) -> None:
    stored = folder / "stored"
    shutil.rmtree(stored, ignore_errors=True)
    stored.mkdir()
    path = f"{executable.parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path}
    subprocess.run(["bash", "../store.sh"], cwd=stored, env=environment, stdout=subprocess.DEVNULL, check=True)


def freeze(folder: Path, source: Path) -> None:
    executable, manual = source / "build/bin/lpcheck", Manual(source)
    if (folder / "store.sh").exists():
        store_samples(folder, executable)
    freeze_commands(folder, executable, manual)
    sys.path.insert(0, str(source / "build/python"))
    freeze_python(folder, __import__("lpcheck"), manual)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    freeze(HERE / sys.argv[1], Path(sys.argv[2]).resolve())
