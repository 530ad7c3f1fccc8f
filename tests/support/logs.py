"""What the command makes of a log."""

import io
import tempfile
from pathlib import Path

import pandas as pd

from . import ROOT, result, run, write

ANY = ROOT / "tests/data/cases/log-done-column/z.lp"


def rows_of(path, *options):
    """As lpcheck reads them."""
    text = run("query", ANY, "true", "--trace", path, "--rows", "-", *options).stdout
    return pd.read_csv(io.StringIO(text), float_precision="round_trip")


def verified(path, formula, *options, **expected):
    with tempfile.TemporaryDirectory() as folder:
        requirement = write(Path(folder, "r.lp"), f"require r: {formula}\n")
        return result("verify", requirement, "--trace", path, *options, **expected)


def assumed(found):
    """The kinds of a result's open assumptions."""
    return [assumption["kind"] for assumption in found["assumptions"] if not assumption["settled"]]
