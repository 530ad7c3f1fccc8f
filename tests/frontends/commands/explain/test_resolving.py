"""--resolve on layers too wide for the search that narrow ones get."""

import json

import numpy as np
import z3
from support import refusal, result, run, write


def wide_program(path, neurons, states):
    """Each neuron always infers one rule, which wants certain signs of three states. Gives those and its weight."""
    random = np.random.default_rng(0)
    rules, text = [], ""
    for n in range(neurons):
        signs = dict(zip(random.choice(states, 3, replace=False), random.random(3) < 0.5))
        rules.append((signs, int(random.integers(50, 100))))
        formula = " and ".join(f"s{state} {'>' if positive else '<='} 0" for state, positive in signs.items())
        text += f"neuron z{n} {{\n0: {formula}\nmeta 0.precision = 0.{rules[-1][1]}\nwhen (-inf, inf) -> 0\n}}\n"
    write(path, text)
    return rules, ",".join(f"z{n}=0" for n in range(neurons))


def kept_of(rules, found):
    kept = [rule for n, rule in enumerate(rules) if f"z{n}" not in {one["neuron"] for one in found["dropped"]}]
    wanted = {literal for signs, _ in kept for literal in signs.items()}
    assert not any((state, not positive) in wanted for state, positive in wanted)
    return kept, wanted


def test_a_proved_choice_weighs_what_maxsat_finds(tmp_path):
    rules, responses = wide_program(tmp_path / "p.lp", 60, 16)
    found = result("explain", tmp_path / "p.lp", "--response", responses, "--resolve", "--prove-best")
    optimiser = z3.Optimize()
    for signs, weight in rules:
        lost = optimiser.add_soft(z3.And([z3.Bool(f"s{s}") == bool(sign) for s, sign in signs.items()]), weight)
    assert optimiser.check() == z3.sat and found["proved_best"]
    assert sum(w for _, w in kept_of(rules, found)[0]) == sum(w for _, w in rules) - lost.value().as_long()
    assert "goes with --resolve" in refusal("explain", tmp_path / "p.lp", "--response", responses, "--prove-best")


def test_a_choice_that_is_not_proved_says_so_and_drops_nothing_needlessly(tmp_path):
    rules, responses = wide_program(tmp_path / "p.lp", 256, 100)
    asked = ["explain", tmp_path / "p.lp", "--resolve"]
    found = result(*asked, "--response", responses)
    assert found["verdict"] == "resolved" and found["proved_best"] is False
    kept, wanted = kept_of(rules, found)
    assert all(any((s, not sign) in wanted for s, sign in rule[0].items()) for rule in rules if rule not in kept)
    assert "--prove-best searches on" in run(*asked, "--response", responses).stdout

    trace = write(tmp_path / "t.csv", responses.replace("=0", "") + "\n" + ",".join(["0"] * 256) + "\n")
    done = run(*asked, "--trace", trace, "--format", "jsonl")
    assert json.loads(done.stdout)["proved_best"] is False and "1 resolved without a proof" in done.stderr
    lines = run(*asked, "--trace", trace).stdout.splitlines()
    assert [line.split(",")[-1] for line in lines] == ["proved_best", "false"]
