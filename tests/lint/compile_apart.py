"""Compiles each source by itself, which finds an include that only the unity build supplies.

usage: compile_apart.py SOURCE... -- COMPILER FLAG...

Nearly all of the time would go on library headers, so sources share precompiled ones. A source gets only headers that
it includes anyway, by itself or through the project's headers, so a precompiled header never hides what is missing.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

#: The library headers that are both slow and common. Each one more here means more sets to precompile.
SLOW_HEADERS = {
    *("algorithm", "chrono", "functional", "memory", "string", "vector"),
    *("Eigen/Core", "fmt/core.h", "fmt/format.h", "gmock/gmock.h", "nlohmann/json.hpp", "onnx/onnx_pb.h"),
}
#: Precompiling costs about as much as compiling one source.
LEAST_SHARERS = 3

Headers = frozenset[str]


def slow_headers_of(source: str) -> Headers:
    reached, waiting = set(), [source]
    while waiting:
        text = Path(waiting.pop()).read_text("utf-8")
        # What stands after a condition may not be included at all.
        for name in re.findall(r'^#include ["<](.*?)[">]', text.split("\n#if")[0], re.M):
            if name not in reached and Path(name).is_file():
                waiting.append(name)
            reached.add(name)
    return frozenset(reached & SLOW_HEADERS)


def compile_apart(sources: list[str], compiler: list[str], scratch: Path) -> list[str]:
    """The compiler's messages, for each source that fails."""
    needs = {source: slow_headers_of(source) for source in sources}
    shared = [headers for headers, count in Counter(needs.values()).items() if count >= LEAST_SHARERS]

    def precompile(headers: Headers) -> str:
        header = scratch / f"{shared.index(headers)}.hpp"
        header.write_text("".join(f"#include <{name}>\n" for name in sorted(headers)))
        options = ["-w", "-fpch-instantiate-templates", "-x", "c++-header", str(header), "-o", f"{header}.pch"]
        subprocess.run([*compiler, *options], check=True)
        return f"{header}.pch"

    def faults_of(source: str) -> str:
        usable = [headers for headers in shared if headers <= needs[source]]
        options = ["-include-pch", precompiled[max(usable, key=len)]] if usable else []
        done = subprocess.run([*compiler, "-fsyntax-only", "-w", *options, source], capture_output=True, text=True)
        return f"{done.stderr}{source} does not compile by itself; include what it uses.\n" if done.returncode else ""

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        precompiled = dict(zip(shared, pool.map(precompile, shared)))
        return list(filter(None, pool.map(faults_of, sources)))


if __name__ == "__main__":
    if "--" not in sys.argv:
        sys.exit(__doc__)
    divide = sys.argv.index("--")
    with tempfile.TemporaryDirectory() as folder:
        sys.exit("\n".join(compile_apart(sys.argv[1:divide], sys.argv[divide + 1:], Path(folder))) or 0)
