"""Does the job of `lpcheck record` with ONNX Runtime and Arrow's CSV writer, and prints the least of their times.

The model is given a batch of any size, and the best batch is found. Python's start and its imports are not counted.
"""

import json
import os
import sys
import time
from collections.abc import Callable

import numpy as np
import onnx
import onnxruntime
import pyarrow
import pyarrow.csv

policy, log, layer, output = sys.argv[1:]


def session() -> onnxruntime.InferenceSession:
    model = onnx.load(policy)
    del model.graph.value_info[:]
    for port in [*model.graph.input, *model.graph.output]:
        port.type.tensor_type.shape.dim[0].dim_param = "batch"
    model.graph.output.append(onnx.helper.make_empty_tensor_value_info(layer))
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def evaluate(network: onnxruntime.InferenceSession, states: np.ndarray, batch: int) -> list[np.ndarray]:
    """The actions, and the responses."""
    name = network.get_inputs()[0].name
    parts = [network.run(None, {name: states[first:][:batch]}) for first in range(0, len(states), batch)]
    return [np.concatenate(outputs) for outputs in zip(*parts)]


def record(batch: int) -> None:
    arrays = dict(np.load(log))
    states, names = arrays.pop("states"), arrays.pop("state_names")
    actions, responses = evaluate(session(), states, batch)
    arrays |= zip(map(str, names), states.T)
    for prefix, values in (("z", responses), ("a", actions)):
        arrays |= {f"{prefix}{i}": column for i, column in enumerate(values.T)}
    with open(output, "wb") as file:
        pyarrow.csv.write_csv(pyarrow.table(arrays), file)
        file.flush()
        os.fdatasync(file.fileno())  # as lpcheck does


def least_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


ready, all_states = session(), np.load(log)["states"]
by_batch = {batch: least_seconds(lambda: evaluate(ready, all_states, batch)) for batch in (1, 128, 1024, 8192)}
best = min(by_batch, key=by_batch.__getitem__)
seconds = {"inference row by row": by_batch[1], f"inference in batches of {best}": by_batch[best]}
print(json.dumps(seconds | {"the whole job": least_seconds(lambda: record(best))}))
