"""Saves a CSV file in another format, with each library's defaults: `convert.py SOURCE TARGET ENDING`."""

import subprocess
import sys

import h5py
import pandas as pd

source, target, ending = sys.argv[1:]
if ending == "csv.gz":
    with open(target, "wb") as packed:
        subprocess.run(["gzip", "-c", source], stdout=packed, check=True)
elif ending == "parquet":
    pd.read_csv(source).to_parquet(target)
else:
    with h5py.File(target, "w") as file:
        for name, column in pd.read_csv(source).items():
            file[name] = column
