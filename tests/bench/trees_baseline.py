"""Fits each neuron's trees with scikit-learn on two threads, and prints their sizes and the time without reading."""

import argparse
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
from reference import Interpreter

table = pd.read_csv(sys.argv[1])
states = np.ascontiguousarray(table.filter(like="s"), dtype=np.float32)
settings = argparse.Namespace(max_depth=3, min_leaf=0.1, ccp_alpha=0.003)
start = time.perf_counter()
with ThreadPoolExecutor(2) as pool:
    trees = list(pool.map(lambda name: Interpreter(states, table[name].to_numpy(), settings), table.filter(like="z")))
print(json.dumps({"seconds": time.perf_counter() - start, "rules": [len(tree.rules) for tree in trees]}))
