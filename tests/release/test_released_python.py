"""Each release's Python names and signatures are still there, its client runs, and its pickles open."""

import json
import pickle
import runpy
import types

import pytest
import python_names
from command_lines import HERE

import lpcheck


def of_each_release(name):
    return pytest.mark.parametrize("path", sorted(HERE.glob(f"*/{name}")), ids=lambda path: path.parent.name)


@of_each_release("python.json")
def test_no_name_or_way_of_calling_is_lost(path):
    assert python_names.losses(json.loads(path.read_text("utf-8")), python_names.observe(lpcheck)) == []


@of_each_release("client.py")
def test_the_frozen_client_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")


@of_each_release("objects.pickle")
def test_pickles_open_and_work(path, monkeypatch):
    monkeypatch.chdir(HERE / "inputs")
    old = types.SimpleNamespace(**pickle.loads(path.read_bytes()))
    assert old.program == lpcheck.load("signs.lp") and old.program.name == "signs"
    assert old.extracted.neurons == ["z0", "z1"] and old.extracted.extraction["steps"] == 4
    assert old.result.status == "fail" and old.result["trace"]["conflict_rate"] == 0.25 and "FAIL" in repr(old.result)
    assert list(old.trace["x"]) == [-1, -0.5, 0.5, 1] and "4 steps" in repr(old.trace)
    assert lpcheck.extract(old.trace).extraction["steps"] == 3
    assert lpcheck.check(old.program, old.file_trace)["trace"]["conflict_rate"] == 0.25
    for network in (old.network, old.file_network):
        assert lpcheck.query("pendulum.lp", "true", implies="a0 < 0", network=network)["verdict"] == "proved"
        assert "Network" in repr(network)


def losses_with(**replacements):
    """With None for a name that is taken away."""
    names = {name: getattr(lpcheck, name) for name in lpcheck.__all__} | replacements
    package = types.SimpleNamespace(**names, __all__=[name for name in names if names[name] is not None])
    return python_names.losses(json.loads((HERE / "5df79bc/python.json").read_text()), python_names.observe(package))


@pytest.mark.parametrize(
    "replacements, loss",
    [
        ({"parse": None}, "parse is gone"),
        ({"parse": "text"}, "parse can no longer be called"),
        ({"parse": lambda source, name="program": 0}, "parse: text is gone"),
        ({"parse": lambda text, strict=False, name="program": 0}, "parse: name is no longer at position 1"),
        ({"parse": lambda text, *, name="program": 0}, "parse: name is no longer at position 1"),
        ({"parse": lambda text, /, name="program": 0}, "parse: text is no longer a keyword"),
        ({"parse": lambda text, name="text": 0}, "parse: name no longer defaults to 'program'"),
        ({"parse": lambda text, name="program", *, strict: 0}, "parse: strict is newly required"),
        ({"Error": type("Error", (Exception,), {})}, "Error is no longer a ValueError"),
        ({"Program": type("Program", (), {})}, "Program.rules is gone"),
    ],
)
def test_a_planted_loss_is_found(replacements, loss):
    assert loss in losses_with(**replacements)


def test_an_addition_is_no_loss():
    assert losses_with(parse=lambda text="", name="program", strict=False, **more: 0, new=lambda required: 0) == []
