"""The Python names that each release's manual shows are still there, its client runs, and its pickles open."""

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


def losses(path, package):
    released = {name: keywords.split() for name, keywords in json.loads(path.read_text("utf-8")).items()}
    return python_names.losses(released, python_names.observe(package))


@of_each_release("python.json")
def test_no_name_or_keyword_is_lost(path):
    assert losses(path, lpcheck) == []


@of_each_release("client.py")
def test_the_frozen_client_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(path), run_name="__main__")


@of_each_release("objects.pickle")
def test_pickled_programs_and_results_open(path):
    old = types.SimpleNamespace(**pickle.loads(path.read_bytes()))
    assert old.program == lpcheck.load(HERE / "inputs/signs.lp")
    assert old.extracted.neurons == ["z0", "z1"] and old.extracted.extraction["steps"] == 4
    assert old.result.status == "fail" and old.result["trace"]["conflict_rate"] == 0.25 and "FAIL" in repr(old.result)


def losses_with(**replacements):
    """With None for a name that is taken away."""
    names = {name: getattr(lpcheck, name) for name in lpcheck.__all__} | replacements
    package = types.SimpleNamespace(**names, __all__=[name for name in names if names[name] is not None])
    return losses(HERE / "89f12d4/python.json", package)


@pytest.mark.parametrize(
    "replacements, loss",
    [
        ({"parse": None}, "parse is gone"),
        ({"reduce": lambda program, places=None: 0}, "reduce no longer takes digits"),
        ({"Program": type("Program", (), {})}, "Program.save is gone"),
    ],
)
def test_a_planted_loss_is_found(replacements, loss):
    assert loss in losses_with(**replacements)


def test_an_addition_is_no_loss():
    assert losses_with(parse=lambda text="", name="program", strict=False, **more: 0, new=lambda required: 0) == []
