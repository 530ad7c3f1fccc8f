"""The exported C against the command, step by step."""

import ctypes
import io
import shutil

import numpy as np
import pandas as pd
import pytest
from support import POLICIES, ROOT, output_of, refusal, result, run, trace, write
from support.wanderer import NEURONS, STATES, calibrate, shifted, walk

STRICT = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wshadow", "-Werror", "-O1"]
OLD = ROOT / "tests/cases/monitor-without-evidence"


class Watch(ctypes.Structure):
    _fields_ = [("kind", ctypes.c_int), ("score", ctypes.c_double), ("evidence", ctypes.c_double)]
    _fields_ += [("age", ctypes.c_ulong), ("rest", ctypes.c_char * 200)]


class Exported:
    def __init__(self, program, folder, *options):
        self.program, self.options, self.folder = program, options, folder
        self.names = result("export", program, "-o", folder / "monitor.c", *options)
        output_of("cc", *STRICT, "-shared", "-fPIC", "monitor.c", "-lm", "-o", "monitor.so", cwd=folder)
        self.c = ctypes.CDLL(folder / "monitor.so")
        self.c.monitor_outside.restype = ctypes.c_double

    def arguments(self, steps):
        responses, states = (
            [(ctypes.c_double * len(names))(*row) for row in steps[names].to_numpy()] if names[0] in steps else None
            for names in (self.names["neurons"], self.names["states"])
        )
        return zip(responses, states or [None] * len(steps))

    def run(self, steps):
        watch, rows = Watch(), []
        for values in self.arguments(steps):
            rows.append((self.c.monitor_step(ctypes.byref(watch), *values), watch.score, watch.evidence, watch.age))
        return pd.DataFrame(rows, columns=["alarm", "score", "evidence", "age"])

    def agrees_on(self, steps):
        """Gives the number of steps that alarm."""
        arguments = ["--trace", "-", "--scores", self.folder / "scores.csv", *self.options]
        found = result("monitor", self.program, *arguments, input=steps.to_csv(index=False), code=None)
        theirs, ours = pd.read_csv(self.folder / "scores.csv"), self.run(steps)
        assert (ours.alarm == theirs.alarm).all() and np.allclose(ours.score, theirs.score, atol=1e-5)
        assert np.allclose(ours.evidence, theirs.evidence, atol=1e-3)
        assert all(ours.age[change["row"]] == change["row"] - change["since_row"] + 1 for change in found["changes"])
        return ours.alarm.sum()


@pytest.fixture(scope="module")
def exported(calibrated, tmp_path_factory):
    return Exported(calibrated, tmp_path_factory.mktemp("c"), "--false-alarms-per-hour", 3, "--period", 0.01)


def test_it_gives_the_commands_alarms_for_each_kind_of_change(exported):
    changes = [(0, 0), (1e30, 9), (2.5, 300), (1.2, 1500)]
    steps = pd.concat([walk(2500, 3, shifted("r", by, 100, 100 + length)) for by, length in changes], ignore_index=True)
    steps = steps.iloc[np.minimum(steps.index, 9950)].assign(episode=steps.index // 300)
    assert 1000 < exported.agrees_on(steps) < 4000
    assert exported.agrees_on(steps.drop(columns=STATES)) > 0


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_it_alarms_on_a_value_that_is_not_finite_and_goes_on(exported, value):
    for column in STATES + NEURONS:
        steps = walk(9, 0)
        steps.loc[4, column] = value
        assert list(exported.run(steps).alarm) == [0, 0, 0, 0, 1, 0, 0, 0, 0]


def test_it_needs_only_the_maths_library_and_has_no_memory_of_its_own(exported):
    output_of("cc", *STRICT, "-fno-pic", "-fno-stack-protector", "-c", "monitor.c", cwd=exported.folder)
    symbols = [line.split()[-2:] for line in output_of("nm", exported.folder / "monitor.o").splitlines()]
    assert {name for kind, name in symbols if kind == "U"} <= {"log", "memset"}
    assert {kind for kind, _ in symbols} <= set("UTtr")
    assert (exported.folder / "monitor.c").read_text().count("#include") == 1


def test_the_example_loop_counts_the_commands_alarms(exported):
    source = shutil.copy(ROOT / "examples/control_loop/control_loop.c", exported.folder)
    output_of("cc", *STRICT, source, "-lm", "-o", exported.folder / "loop")
    steps = walk(500, 1, shifted("r", 4, 250))
    said = output_of(exported.folder / "loop", input=steps[NEURONS + STATES].to_csv(sep=" ", index=False, header=False))
    assert said == f"500 ticks, {exported.agrees_on(steps)} alarms\n" and ", 0 alarms" not in said


def test_a_program_without_a_reference_alarms_by_its_rules(tmp_path):
    exported = Exported(OLD / "frozen.lp", tmp_path)
    alarms = {name: exported.agrees_on(pd.read_csv(OLD / f"{name}.csv")) for name in ("today", "dead", "stuck")}
    assert alarms["today"] == 0 < min(alarms["dead"], alarms["stuck"])


def test_the_papers_rules_are_interpreted_as_the_command_does(tmp_path):
    exported, steps = Exported(POLICIES / "pendulum.lp", tmp_path), pd.read_csv(trace("pendulum", "test"))[:600]
    assert exported.agrees_on(steps) > 0 and exported.agrees_on(steps[exported.names["neurons"]]) > 0
    options = ["--trace", "-", "--format", "csv"]
    explained = run("explain", exported.program, *options, input=steps.to_csv(index=False), code=None)
    expected = pd.read_csv(io.StringIO(explained.stdout))[exported.names["neurons"]].to_numpy()
    rules = (ctypes.c_int * 4)()
    for (responses, _), row in zip(exported.arguments(steps), expected):
        exported.c.monitor_infer(responses, rules)
        assert list(rules) == list(row)


def test_slabs_are_broken_where_the_command_says(tmp_path):
    program = calibrate(tmp_path, walk(4000, 0, episode_steps=100), "--coverage", 0.9, "--shape", "slabs")
    exported, steps = Exported(program, tmp_path), walk(500, 1, read=shifted("q", 0.5))
    outside = sum(exported.c.monitor_outside(*one) > 0 for one in exported.arguments(steps))
    found = result("monitor", program, "--trace", "-", input=steps.to_csv(index=False), code=None)
    assert 0 < outside == found["outside_steps"] < 500


def test_formulas_of_any_shape_and_names_of_any_kind(tmp_path):
    name = '"*/ @TABLES@ /*"'
    rules = f"0: not (x > 0 and {name} > 0) or x + {name} == 1\n1: false\n2: true"
    whens = "when [0, 1] -> 0\nwhen (1, 2] -> 1\nwhen (3, 9) -> 2"
    program = write(tmp_path / "a.lp", f"neuron z {{\n{rules}\n{whens}\n}}\n")
    values = np.random.default_rng(0).integers(-2, 10, (300, 3)) / 2
    assert Exported(program, tmp_path).agrees_on(pd.DataFrame(values, columns=["x", name[1:-1], "z"])) > 0


def test_what_it_cannot_write_or_assure_is_said(calibrated, tmp_path):
    assert "written as .c" in refusal("export", calibrated, "-o", tmp_path / "a.onnx")
    assert "too short" in run("export", calibrated, "-o", tmp_path / "a.c", "--false-alarms-per-hour", 0.1).stderr
    assert "too short" in (tmp_path / "a.c").read_text()
