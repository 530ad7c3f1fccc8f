#!/usr/bin/env python3
"""Plants one fault at a time in a copy of a prover's source, and fails unless the campaign catches each."""

import json
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"


class Fault(NamedTuple):
    name: str
    prover: str
    source: str
    right: str
    wrong: str


FAULTS = [
    Fault("no rounding term in the backward pass", "bounds", "lib/bounds/substitution.cpp",
          "error = kRounding *", "error = 0 *"),
    Fault("no rounding term in a layer's intervals", "bounds", "lib/bounds/bounder.cpp",
          "error = kRounding *", "error = 0 *"),
    Fault("half the bend in a smooth activation's outline", "bounds", "lib/bounds/envelope.cpp",
          "round_up(width * width) / 8", "round_up(width * width) / 16"),
    Fault("a ReLU's chord that is a tenth too low", "bounds", "lib/bounds/envelope.cpp",
          "{closest, chord}, {other, chord}}", "{closest, {chord.slope, 0.9 * chord.offset}}, {other, chord}}"),
    Fault("a box clipped too far", "bounds", "lib/search/clipping.cpp",
          "round_up(room / std::abs(slope))", "0.9 * room / std::abs(slope)"),
    Fault("a checker that drops a relaxation's offset", "saved-proofs", "lib/proof/box_checker.cpp",
          "product_up(std::abs(coefficient), line.offset)", "0"),
    Fault("a volume under a plane that is too large", "volumes", "lib/bounds/plane.cpp",
          "return sum / divisor -", "return 1.5 * sum / divisor -"),
    Fault("no error between a neuron and its counterpart", "differences", "lib/difference/pair_bounder.cpp",
          "round_up(radius_of(slopes) * change.magnitude)", "0"),
    Fault("an integration step without the noise", "continuous-loops", "lib/reach/taylor_step.cpp",
          "range_of_sum(remainder.truncation, remainder.noise)", "remainder.truncation"),
    Fault("a sum of affine forms without its errors", "discrete-loops", "lib/reach/sets/affine.cpp",
          "std::abs(a) * x.error + std::abs(b) * y.error +", ""),
    Fault("a memory range that holds one step too few", "recurrent", "solver/recurrent/memory_range.cpp",
          "step = 1; step < steps", "step = 3; step < steps"),
    Fault("a runtime that never rounds", "float32-claims", "lib/network/rounding.cpp",
          "return RoundingReader(graph, element).read();", "return {};"),
    Fault("a checker that leaves out a runtime's rounding", "float32-proofs", "lib/proof/box_checker.cpp",
          "product_up(std::abs(coefficient), errors_[equation.value])", "0"),
    Fault("a closed bound taken as strict", "conflicts", "solver/z3/solver.cpp",
          "kLessEqual: return left <= right", "kLessEqual: return left < right"),
]  # fmt: skip


def campaign_with(fault: Fault, folder: Path) -> Path:
    """The faulty component's object comes first on the linker's line, and so stands in for the library's."""
    source = ROOT / fault.source
    faulty = folder / source.name
    faulty.write_text(source.read_text().replace(fault.right, fault.wrong))
    units = json.loads((BUILD / "compile_commands.json").read_text())
    unit = next(u for u in units if u["file"] == str(source) or f'"{source}"' in Path(u["file"]).read_text())
    whole = folder / "unit.cpp"
    whole.write_text((f'#include "{source}"' if unit["file"] == str(source) else Path(unit["file"]).read_text())
                     .replace(str(source), str(faulty)))  # fmt: skip
    compiler = shlex.split(unit["command"])
    subprocess.run([*compiler[: compiler.index("-o")], "-O1", "-w", "-o", folder / "unit.o", "-c", whole], check=True)
    steps = subprocess.run(["ninja", "-C", BUILD, "-t", "commands", "campaign"], capture_output=True, text=True)
    ours = shlex.join(["-o", f"{folder}/campaign", f"{folder}/unit.o"])
    link = steps.stdout.splitlines()[-1].replace("-o bin/campaign", ours)
    subprocess.run(link, shell=True, cwd=BUILD, check=True)
    return folder / "campaign"


def is_caught(fault: Fault) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        command = [campaign_with(fault, Path(folder)), "--only", fault.prover, "--claims", "10000"]
        row = subprocess.run(command, capture_output=True, text=True).stdout.splitlines()[-1].split()
    claims, wrong = row[1], int(row[5])
    print(f"{'caught' if wrong else 'MISSED'}: {fault.name}, in {wrong} of {claims} claims", flush=True)
    return wrong > 0


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        chosen = [fault for fault in FAULTS if not sys.argv[1:] or fault.prover in sys.argv[1:]]
        sys.exit(0 if all(list(pool.map(is_caught, chosen))) else 1)
