"""Writes the generated parts of the manual: `PYTHONPATH=tests python3 tests/docs/reference.py`.

The commands' page comes from their help, and so from their declarations. Results declare no keys apart from the code
that writes them, so the JSON page lists those of a sample of each kind of result.
"""

import json
import re
import shlex
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from support import ROOT, run

MARK = "<!-- The rest of this page is written by tests/docs/reference.py. -->\n"

#: A flag with its value's name, and its help.
Option = tuple[str, str]
#: An option that so many commands take is listed at the end, and any other under the first command that takes it.
FEWEST_SHARERS = 6


def options_in(help_text: str) -> list[Option]:
    rows = re.findall(r"^  (\S.*?)(?:  +|\n {20,})(\S.*)$", help_text, re.M)
    return [(flag.replace(",--", ", --"), text) for flag, text in rows if "--help" not in flag]


def option_list(options: list[Option]) -> list[str]:
    # The page's introduction says once what the help repeats for every trace and environment.
    repeated = "; several files or a glob are one trace.*|: a robot's .lp file, a Gymnasium id.*"
    brief = [(flag, re.sub(repeated, "", text)) for flag, text in options]
    return [f"- `{flag}`: " + re.sub(r"([*<\[])", r"\\\1", text) + "." for flag, text in brief]


def commands_page() -> str:
    names = re.findall(r"^  (\w+)  ", run("--help").stdout, re.M)
    helps = {name: run(name, "--help").stdout for name in names}
    takers: dict[Option, list[str]] = defaultdict(list)
    for name in names:
        for option in options_in(helps[name]):
            takers[option].append(name)

    lines = [""]
    shared: dict[tuple[str, ...], list[Option]] = defaultdict(list)
    for name in names:
        summary, example = helps[name].splitlines()[0], re.findall(r"^Example: (.*)", helps[name], re.M)[0]
        own, repeated = [], defaultdict(list)
        for option in options_in(helps[name]):
            flag, first = option[0], takers[option][0]
            if flag.startswith("--format"):
                more = flag.split()[1].split("|")[2:]
                own += [("--format " + "|".join(more), "Besides text and JSON")] if more else []
            elif flag.startswith("--") and len(takers[option]) >= FEWEST_SHARERS:
                shared[tuple(takers[option])] += [option] if first == name else []
            elif flag.startswith("--") and first != name:
                repeated[first].append(f"`{flag.split()[0]}`")
            else:
                own.append(option)
        lines += [f"## {name}", "", f"{summary}.", "", f"    {example}", "", *option_list(own)]
        lines += [f"- As in [{first}](#{first}): {', '.join(flags)}." for first, flags in repeated.items()] + [""]
    lines += ["## Shared options", ""]
    for commands in sorted(shared, key=len, reverse=True):
        lines += [f"For {'every command' if len(commands) == len(names) else ', '.join(commands)}:", ""]
        lines += [*option_list(shared[commands]), ""]
    return "\n".join(lines)


POLICY = "pendulum/policy.onnx"
BOUND = f"{POLICY} --observation cos(theta),sin(theta),theta_dot"
STATES = "--state theta,theta_dot --neurons z*"
WIDE_LAYER = "/policy/mlp_extractor/policy_net/policy_net.3/Tanh_output_0"
SAMPLES = f"""
inspect pendulum/test.csv
inspect {POLICY}
inspect pendulum/requirements.lp
record {POLICY} --env pendulum --episodes 4 -o few.csv
extract pendulum/train.csv {STATES} -o rules.lp
extract pendulum/train.csv {STATES} --coverage 0.9 -o calibrated.lp
record legged/policy.onnx --trace legged/payload.npz --layer {WIDE_LAYER} -o wide.csv
extract wide.csv --state h_R*,theta*,x_R_dot --neurons z?,z1? -o wide.lp
check rules.lp --trace pendulum/test.csv --max-conflict-rate 0.1
check published/driving_lstm.lp
metrics rules.lp --trace few.csv
report rules.lp --trace few.csv -o report.html
accept {BOUND} --trace pendulum/train.csv --accepted reference
run pendulum/random.onnx --env pendulum --episodes 4 --accepted reference -o results
verify pendulum/requirements.lp --policy {POLICY} --trace few.csv --gap 0.1 --proofs proofs.jsonl
verify pendulum/robustness.lp --policy {POLICY} --trace few.csv
verify pendulum/closed_loop.lp --policy {POLICY} --env pendulum
verify legged/runner.lp --policy legged/policy.onnx --runs 10
query rules.lp z0[1] --trace few.csv
certify rules.lp --policy {BOUND} --box theta=-1:1,theta_dot=-1:1 --gap 0.1
explain rules.lp --at theta=0.3,theta_dot=0 --policy {BOUND}
diff pendulum/fc.policy {POLICY} --trace few.csv --box theta=0:0.1,theta_dot=0:0.1
diff rules.lp calibrated.lp
diff rules.lp rules.lp --trace few.csv
monitor calibrated.lp --trace results/test.csv --event step
repair {POLICY} --require pendulum/requirements.lp --trace few.csv --rounds 1 -o repaired.onnx
distill {POLICY} --env pendulum --leaves 2 --rounds 1 --episodes 4 -o distilled.lp
ablate {POLICY} --env pendulum --episodes 2
ablate {BOUND} --trace few.csv
sweep few.csv {STATES} --refits 2
reduce rules.lp --digits 1 -o reduced.lp
convert rules.lp -o rules.lpb
export distilled.lp -o policy.c
export calibrated.lp -o monitor.c
train --env pendulum --arch fc --steps 3200 -o fc.policy
study --env pendulum --archs fc --seeds 1 --steps 3200 --episodes 2
init --policy {BOUND} --trace pendulum/train.csv --ci none
"""
#: An object with one of these keys is indexed by the user's own names.
USERS_NAMES = re.compile(r"theta(_dot)?|friction|mirrored|noisy|u|[za]?\d+")
COMMON_KEYS = {"schema_version", "status", "assumptions"}


def gather_keys(value: Any, place: str, keys: dict[str, dict[str, None]]) -> None:
    if isinstance(value, list):
        for item in value:
            gather_keys(item, place + "[]", keys)
    elif isinstance(value, dict) and not any(USERS_NAMES.fullmatch(key) for key in value):
        own = [key for key in value if place or key not in COMMON_KEYS]
        keys[place].update(dict.fromkeys(own))
        for key in own:
            gather_keys(value[key], f"{place}.{key}".lstrip("."), keys)


def last_name(place: str) -> str:
    return place.rpartition(".")[2]


def json_page() -> str:
    found: dict[str, dict[str, dict[str, None]]] = defaultdict(lambda: defaultdict(dict))
    with tempfile.TemporaryDirectory() as folder:
        for examples in (ROOT / "examples").iterdir():
            (Path(folder) / examples.name).symlink_to(examples)
        for arguments in map(shlex.split, SAMPLES.strip().splitlines()):
            done = run(*arguments, "--format", "json", code=None, cwd=folder)
            assert done.returncode in (0, 1, 3), f"{arguments}: {done.stderr}"
            gather_keys(json.loads(done.stdout), "", found[arguments[0]])

    lines, listed = [""], {}
    for command, places in found.items():
        alike: dict[frozenset[str], list[str]] = defaultdict(list)
        for place, keys in places.items():
            if keys and (last_name(place), frozenset(keys)) not in listed:
                alike[frozenset(keys)].append(place)
        lines += [f"### {command}", ""]
        for key_set, group in alike.items():
            # The longest list so far that this one repeats.
            earlier = [seen for seen in listed if len(seen[1]) > 4 and seen[1] <= key_set]
            base = max(earlier, key=lambda seen: len(seen[1]), default=None)
            parts = [f"the keys of {listed[base]}"] if base else []
            parts += [f"`{key}`" for key in places[group[0]] if not base or key not in base[1]]
            where = "In " + ", ".join(f"`{place}`" for place in group) if group[0] else "At the top"
            lines.append(f"- {where}: {', '.join(parts)}.")
            for place in group:
                listed[last_name(place), key_set] = f"{command}'s `{place}`" if place else command
        lines.append("")
    return "\n".join(lines)


GENERATED = {"commands.md": commands_page, "json.md": json_page}


def current_text(name: str) -> str:
    written, mark, _ = (ROOT / "docs" / name).read_text("utf-8").partition(MARK)
    assert mark, f"{name} lacks the line that starts its generated part"
    return written + MARK + GENERATED[name]()


if __name__ == "__main__":
    for page in GENERATED:
        (ROOT / "docs" / page).write_text(current_text(page), "utf-8")
