"""Prints the seconds that one call of the Python package takes: `client.py COMMAND NAME=VALUE...`."""

import sys
import time
import warnings

import lpcheck.commands
import numpy  # noqa: F401  (its import is no part of a call)

warnings.simplefilter("ignore")
function, keywords = getattr(lpcheck.commands, sys.argv[1]), {}
for word in sys.argv[2:]:
    name, has_value, text = word.partition("=")
    keywords[name] = int(text) if text.isdigit() else text if has_value else True
start = time.perf_counter()
function(**keywords)
print(time.perf_counter() - start)
