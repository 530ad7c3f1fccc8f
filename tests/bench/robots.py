"""Measures the search, the envelope, the comparison of policies and the speed on MuJoCo Playground's Go1."""

import json
import re
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gate import altered

WIDE = {"friction": [0.3, 1], "payload": [0, 6], "strength": [0.7, 1.1], "latency": [0, 0.024], "push": [0, 2]}
TRACKING = '  reward = -abs(sensor("local_linvel")[0] - speed)\n  ctrl ='


def measure(binary: Path, data: Path, work: Path, peer: Callable[..., Any], judge: Callable[..., None]) -> None:
    """`peer` runs robot_baseline.py with some arguments, and gives its steps in a second."""
    policy, model = data / "playground_go1.onnx", (data / "robots/go1/go1.xml").resolve()

    def lpcheck(*arguments: Any) -> Any:
        done = subprocess.run([binary, *map(str, arguments), "--format", "json"], capture_output=True, text=True)
        if done.returncode == 2:
            raise RuntimeError(done.stderr)
        return json.loads(done.stdout)

    def robot(control: str = "  ctrl =", **ranges: list[float]) -> Path:
        text = model.with_suffix(".lp").read_text().replace(model.name, str(model)).replace("  ctrl =", control)
        for name, ends in ranges.items():
            text = re.sub(rf"vary {name} in .*", f"vary {name} in {ends}", text)
        (work / "go1.lp").write_text(text)
        return work / "go1.lp"

    def verified(path: Path, *options: Any) -> Any:
        return lpcheck("verify", path, "--policy", policy, *options)["requirements"][0]

    for ranges, target in [({}, 45), ({"friction": [0.5, 1], "push": [0, 1.2]}, 100)]:
        # The search gets half of --runs, which is enough to tell whether the median meets its target.
        found = [verified(robot(**ranges), "--runs", 2 * target + 10, "--seed", seed)["search"] for seed in range(20)]
        median = statistics.median(each["runs"] if each["found"] else np.inf for each in found)
        judge(f"runs to the first fall, with {ranges or 'its own ranges'}", median, at_most=target)

    wide = verified(robot(speed=[-1, 1.2], **WIDE), "--envelope", work / "envelope.lp")
    print(f"  envelope: {wide['envelope']}")
    judge("share of the volume in the envelope", (wide["envelope"] or {"volume": 0})["volume"], at_least=0.45)

    random = np.random.default_rng(0)
    noise = altered(
        policy, lambda _, w: random.normal(0, w.std(), w.shape), work / "random.onnx", lambda w: w.ndim == 2
    )
    for other in (data / "go1/pruned.onnx", data / "go1/fp16.onnx", noise):
        found = lpcheck("diff", policy, other, "--env", robot(TRACKING), "--max-return-loss", 0.02)["simulation"]
        print(f"  {other.name}: {found['status']} after {found['episodes']} pairs")

    theirs = peer(model, policy, 100)
    print(f"  Python's MuJoCo with ONNX Runtime: {theirs:,.0f} steps/s")
    for threads, target in [(1, 1.6), (2, 3)]:
        start = time.perf_counter()
        found = verified(robot(), "--threads", threads)
        ours = 75 * (found["search"]["runs"] + found["failure_rate"]["runs"]) / (time.perf_counter() - start)
        judge(f"times as fast on {threads} threads, at {ours:,.0f} steps/s", ours / theirs, at_least=target)
