"""Traces as pandas reads them."""

import pandas as pd
from support import run


def recorded(tmp_path, *arguments):
    run("record", *arguments, "-o", tmp_path / "out.csv")
    return pd.read_csv(tmp_path / "out.csv")
