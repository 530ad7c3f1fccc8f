"""`verify` on public benchmarks, which are not part of the project. docs/benchmark.md says how to lay them out."""

import csv
import json
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests"))

from support import vnnlib  # noqa: E402 (the path is only now complete)

#: By folder: the targets for all its instances and for any one, in seconds.
SUITES = {"acasxu": (20, 2), "rl_benchmarks": (15, None), "reach_prob_density": (None, 10)}
SUITES |= {"lsnc": (350, None), "tllverifybench": (30, None), "nn4sys": (400, None)}
SUITES |= {"safenlp": (None, 20), "sat_relu": (None, 20)}
#: For each instance of a suite that has no instances.csv; otherwise 20.
USUAL_SECONDS = {"lsnc": 100, "nn4sys": 100}
MOST_MEGABYTES = 500
VOLUME_SECONDS = 30


@dataclass
class VolumeProblem:
    network: str
    box: list
    #: Groups of outputs, each with the one that must be its largest.
    largest: list
    #: The share of 400,000 uniform samples, with two standard errors.
    sampled: tuple
    target: float | None = None

    def text(self):
        outputs = sum(len(group) for _, group in self.largest)
        rows = [f"(>= Y_{best} Y_{other})" for best, group in self.largest for other in group if other != best]
        conditions = [vnnlib.within(self.box), *rows]
        return vnnlib.declarations(len(self.box), outputs) + "".join(f"(assert {each})\n" for each in conditions)


# The boxes and conditions are those of PREMAP (Zhang et al., arXiv 2408.09262) and probspecs (arXiv 2405.17556).
ACAS = "vnncomp/acasxu/onnx/ACASXU_run2a_{}_batch_2000.onnx"
PROPERTY_2 = [(0.6, 0.679857769), (-0.5, 0.5), (-0.5, 0.5), (0.45, 0.5), (-0.5, -0.45)]
LANDER = [(-1, 0), (0, 1), (0, 2), (-2, 0), (-1, 0), (-0.1, 0.1), (0.9, 1), (0.9, 1)]
REJOIN = [(-0.2, 0), (0, 0.5), (-1, 0), (0, 0.2), (0.4, 0.6), (-0.1, 0.1), (0.2, 0.5), (-0.5, 0.5)]
VOLUMES = {
    "cartpole": VolumeProblem(
        "volume/cartpole.onnx", [(-1, 1), (0, 2), (-0.2, 0), (-2, -1)], [(0, range(2))], (0.8262, 0.0012)
    ),
    "lunarlander": VolumeProblem("volume/lunarlander.onnx", LANDER, [(1, range(4))], (0.7248, 0.0014), 0.03),
    "dubinsrejoin": VolumeProblem(
        "volume/dubinsrejoin.onnx", REJOIN, [(0, range(4)), (4, range(4, 8))], (0.5002, 0.0016), 0.15
    ),
    "VertCAS_1": VolumeProblem(
        "volume/VertCAS_1.onnx", [(-0.5, 0), (0, 0.5), (-0.15, -0.15), (-0.5, 0.5)], [(0, range(9))], (0.982, 0.001)
    ),
    "ACAS Xu 4_3": VolumeProblem(ACAS.format("4_3"), PROPERTY_2, [(0, range(5))], (0.01455, 0.00038)),
    "ACAS Xu 4_9": VolumeProblem(ACAS.format("4_9"), PROPERTY_2, [(0, range(5))], (0.00141, 0.00012)),
    "ACAS Xu 5_8": VolumeProblem(ACAS.format("5_8"), PROPERTY_2, [(0, range(5))], (0.02251, 0.00047)),
}


@dataclass
class Run:
    output: str
    seconds: float
    cpu_seconds: float
    megabytes: float


def verify(specification, network, *options):
    command = [ROOT / "build/bin/lpcheck", "verify", specification, "--policy", network, "--threads", 2, *options]
    start = time.perf_counter()
    done = subprocess.run(["/usr/bin/time", "-f", "%U %S %M", *map(str, command)], capture_output=True, text=True)
    seconds = time.perf_counter() - start
    if done.returncode not in (0, 1, 3):
        sys.exit(f"{specification} on {network}: {done.stderr}")
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return Run(done.stdout, seconds, user + system, kilobytes * 1024 / 1e6)


def run_instance(folder, row, timeout):
    """Stops at a wrong verdict or a false witness. Gives the run's figures, for the table of all instances."""
    specification, network = folder / row["vnnlib"], folder / row["onnx"]
    run = verify(specification, network, "--timeout", timeout, "--format", "vnncomp")
    verdict = run.output.split()[0]
    if verdict in ("sat", "unsat") and verdict != row["expected"]:
        sys.exit(f"{specification} on {network}: {verdict}, but {row['expected']} is expected")
    replays = [
        verdict != "sat" or vnnlib.replays(run.output, vnnlib.unpacked(specification).decode(), network, precision)
        for precision in ("f8", "f4")
    ]
    if not replays[0]:
        sys.exit(f"{specification} on {network}: the witness does not replay\n{run.output}")
    figures = {"seconds": run.seconds, "cpu_seconds": run.cpu_seconds, "megabytes": run.megabytes}
    return row | {"verdict": verdict, "replays_in_float32": replays[1]} | figures


def show_times(name, seconds):
    known = sorted(float(each) for each in seconds if each not in ("", "timeout"))
    if known:
        figures = f"{sum(known):8.2f} s in all, median {known[len(known) // 2]:.3f} s, longest {known[-1]:.2f} s"
        print(f"    {name:34}{len(known):4} timed {figures}")


def run_suite(data, name, work, judge, most_seconds):
    folder = data / "vnncomp" / name
    with open(folder / "expected.csv") as expected:
        rows = {(row["onnx"], row["vnnlib"]): row for row in csv.DictReader(expected)}
    timeouts = dict.fromkeys(rows, USUAL_SECONDS.get(name, 20))
    if (folder / "instances.csv").exists():
        with open(folder / "instances.csv") as instances:
            timeouts = {(network, spec): float(seconds) for network, spec, seconds in csv.reader(instances)}
    runs = [run_instance(folder, rows[key], min(seconds, most_seconds)) for key, seconds in timeouts.items()]
    with open(work / f"{name}.csv", "w", newline="") as table:
        writer = csv.DictWriter(table, list(runs[0]))
        writer.writeheader()
        writer.writerows(runs)

    decided = [run for run in runs if run["verdict"] == run["expected"]]
    witnesses = [run["replays_in_float32"] for run in decided if run["verdict"] == "sat"]
    print(f"  {name}: {len(decided)} of {len(runs)} decided, all as expected; each is listed in {work / name}.csv")
    print(f"    {len(witnesses)} witnesses replay in float64, and {sum(witnesses)} of them in float32")
    show_times("lpcheck", [run["seconds"] for run in runs])
    show_times("lpcheck, CPU time", [run["cpu_seconds"] for run in runs])
    for tool, column in [("the best", "best"), ("α,β-CROWN", "abcrown"), ("nnenum", "nnenum")]:
        show_times(f"{tool} (other hardware)", [run.get(f"{column}_wall_s", "") for run in runs])
    for run in sorted(runs, key=lambda run: -run["seconds"])[:3]:
        print(f"    {run['seconds']:6.2f} s  {run['verdict']:8}{Path(run['onnx']).stem}, {Path(run['vnnlib']).stem}")
    in_all, for_one = SUITES[name]
    judge("instances decided", len(decided), at_least=len(runs))
    if in_all:
        judge("seconds in all", sum(run["seconds"] for run in runs), at_most=in_all)
    if for_one:
        judge("seconds for the longest", max(run["seconds"] for run in runs), at_most=for_one)
    judge("megabytes", max(run["megabytes"] for run in runs), at_most=MOST_MEGABYTES)


def run_volumes(data, work, judge, most_seconds):
    seconds = min(VOLUME_SECONDS, most_seconds)
    for name, problem in VOLUMES.items():
        specification = work / "volume.vnnlib"
        specification.write_text(problem.text())
        run = verify(specification, data / problem.network, "--gap", 0.001, "--timeout", seconds, "--format", "json")
        volume = json.loads(run.output)["requirements"][0]["violated_volume"]
        low, high, (sampled, error) = volume["lower"], volume["upper"], problem.sampled
        if not low - 2 * error <= sampled <= high + 2 * error:
            sys.exit(f"{name}: [{low}, {high}] misses the sampled share {sampled}")
        print(f"  {name:14}[{low:.5f}, {high:.5f}], sampled {sampled:<8}{run.seconds:7.2f} s {run.megabytes:5.0f} MB")
        if problem.target:
            judge(f"gap within {seconds:g} s", high - low, at_most=problem.target)
            judge("megabytes", run.megabytes, at_most=MOST_MEGABYTES)
