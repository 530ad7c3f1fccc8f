"""Runs a release's command lines, and notes what a script could depend on: exit codes, files, keys and columns."""

import csv
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
#: Keys whose values come from a fixed vocabulary, which scripts compare with.
WORDS = re.compile(r"\.(schema_version|status|verdict|kind|origin|arithmetic|resampled|responses|gates\[\]\.name)$")
#: Lists of sentences for people. A later release may have nothing to remark on.
REMARKS = re.compile(r"\.(notes|warnings)$")
TYPES = {dict: ["object"], list: ["array"], str: ["string"], bool: ["boolean"], float: ["number"]}
TYPES |= {int: ["integer", "number"], type(None): []}


def expanded(line):
    choice = re.search(r"\{(.*?)\}", line)
    if not choice:
        return [line]
    return [done for word in choice[1].split("|") for done in expanded(line.replace(choice[0], word, 1))]


def read(path):
    """The command lines of a commands.txt."""
    names, lines = {}, []
    for line in path.read_text("utf-8").splitlines():
        if definition := re.fullmatch(r"\$(\w+) = (.*)", line):
            names[definition[1]] = re.sub(r"\$(\w+)", lambda name: names[name[1]], definition[2])
        elif line and not line.startswith("#"):
            lines += expanded(re.sub(r"\$(\w+)", lambda name: names[name[1]], line))
    return lines


def offered(executable):
    """By command, each flag and choice that bash completes, as the words that use it."""
    script = subprocess.run([executable, "completion", "bash"], capture_output=True, text=True, check=True).stdout
    walk = """
        ask() { COMP_WORDS=(lpcheck "$@"); COMP_CWORD=$#; COMPREPLY=(); _lpcheck; }
        ask ""
        for command in "${COMPREPLY[@]}"; do
          [[ $command == -* ]] && continue
          ask "$command" -
          for flag in "${COMPREPLY[@]}"; do
            echo "$command $flag"
            ask "$command" "$flag" ""
            for choice in "${COMPREPLY[@]}"; do echo "$command $flag $choice"; done
          done
        done"""
    lines = subprocess.run(["bash"], input=script + walk, capture_output=True, text=True, check=True).stdout
    usages = {}
    for line in sorted(lines.splitlines()):
        command, usage = line.split(" ", 1)
        usages.setdefault(command, []).append(usage)
    return usages


def json_facts(value, path):
    """Each key at every depth, with its type. A null says only that the key is there."""
    yield from (f"{path}: {kind}" for kind in ["present", *TYPES[type(value)]])
    if isinstance(value, dict):
        for key, member in value.items():
            yield from json_facts(member, f"{path}.{key}")
    elif isinstance(value, list) and not REMARKS.search(path):
        for item in value:
            yield from json_facts(item, f"{path}[]")
    elif isinstance(value, (str, int)) and WORDS.search(path):
        yield f"{path}: ={value}"


def output_facts(name, kind, text):
    if kind == "csv":
        return {f"{name} column {column}: present" for column in next(csv.reader(text.splitlines()), [])}
    try:
        documents = [json.loads(part) for part in (text.splitlines() if kind == "jsonl" else [text])]
    except json.JSONDecodeError:
        return set()
    return {fact for document in documents for fact in json_facts(document, f"{name} ")}


def run(executable, line):
    """The exit code, and the facts about what was printed and written."""
    arguments = shlex.split(line)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(shutil.copytree(HERE / "inputs", Path(scratch) / "work"))
        (folder / "examples").symlink_to(ROOT / "examples")
        (folder / "stored").symlink_to(HERE / "89f12d4/stored")
        (folder / "policies").symlink_to(ROOT / "tests/data/policies")
        given = set(folder.iterdir())
        done = subprocess.run(
            [executable, *arguments], cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8"
        )
        kind = arguments[arguments.index("--format") + 1] if "--format" in arguments else "text"
        if kind == "json" and arguments[0] == "explain" and "--trace" in arguments:
            kind = "jsonl"
        facts = output_facts(kind, kind, done.stdout) if kind in ("json", "jsonl", "csv") else set()
        for new in set(folder.iterdir()) - given:
            for path in [new, *new.glob("*")]:
                name = str(path.relative_to(folder))
                facts.add(f"file {name}: present")
                if path.suffix in (".json", ".csv"):
                    facts |= output_facts(name, path.suffix[1:], path.read_text("utf-8"))
    return done, facts


def needs_mujoco(line):
    """A build may lack it, so only the exit code of such a line is kept."""
    return "halfcheetah" in line


def observe(executable, lines):
    """By command: each line's exit code and message, and what holds of each key in at least one of the runs."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = list(pool.map(lambda line: run(executable, line), lines))
    commands = {}
    for line, (done, facts) in zip(lines, runs):
        command = commands.setdefault(line.split()[0], {"exit_codes": {}, "messages": {}, "outputs": {}})
        command["exit_codes"][line], command["messages"][line] = done.returncode, done.stderr.strip()
        for fact in () if needs_mujoco(line) else facts:
            place, _, quality = fact.rpartition(": ")
            command["outputs"].setdefault(place, set()).add(quality)
    return commands


def losses(released, observed):
    """What one command has lost. Nothing that it has gained counts."""
    lost = [
        f"lpcheck {line}: exit {observed['exit_codes'][line]}, not {code}. {observed['messages'][line]}"
        for line, code in released["exit_codes"].items()
        if observed["exit_codes"][line] != code
    ]
    for place, qualities in released["outputs"].items():
        if place not in observed["outputs"]:
            lost.append(f"{place} is gone")
        elif missing := set(qualities.split()) - observed["outputs"][place]:
            lost.append(f"{place} is no longer {' or '.join(sorted(missing))}")
    return lost
