"""Writes two networks of the shape of DQN's, and 500 frames. Prints ONNX Runtime's least time for both on all."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import numpy_helper

NETWORK = """<ir_version: 8, opset_import: ["" : 17]>
g (float[batch, 4, 84, 84] obs) => (float[batch, 6] action) <float scale = {255}> {
    x = Div(obs, scale)
    c1 = Conv<strides = [4, 4]>(x, w1, b1)  r1 = Relu(c1)
    c2 = Conv<strides = [2, 2]>(r1, w2, b2)  r2 = Relu(c2)
    c3 = Conv(r2, w3, b3)  r3 = Relu(c3)
    flat = Flatten(r3)
    c4 = Gemm<transB = 1>(flat, w4, b4)  r4 = Relu(c4)
    action = Gemm<transB = 1>(r4, w5, b5)
}"""
SHAPES = [(32, 4, 8, 8), (64, 32, 4, 4), (64, 64, 3, 3), (512, 3136), (6, 512)]


def session(path, noise):
    model, random = onnx.parser.parse_model(NETWORK), np.random.default_rng(0)
    for layer, shape in enumerate(SHAPES, 1):
        weights = random.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape) * (1 + noise * random.normal(size=shape))
        for name, values in [(f"w{layer}", weights), (f"b{layer}", random.normal(0, 0.1, shape[0]))]:
            model.graph.initializer.append(numpy_helper.from_array(values.astype("f4"), name))
    onnx.save(model, path)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 2
    return onnxruntime.InferenceSession(path, options)


def actions(network, batch):
    return np.concatenate([network.run(None, {"obs": inputs[first:][:batch]})[0] for first in range(0, 500, batch)])


def seconds(network, batch):
    start = time.perf_counter()
    actions(network, batch)
    return time.perf_counter() - start


folder = Path(sys.argv[1])
frames = np.random.default_rng(1).integers(0, 256, (500, 4, 84, 84), "u1")
np.savez(folder / "frames.npz", obs=frames.reshape(500, -1))
inputs, networks = frames.astype("f4"), [session(folder / f"camera{i}.onnx", 0.01 * i) for i in range(2)]
least = sum(min(seconds(network, batch) for batch in (1, 10, 50, 500) * 2) for network in networks)
gap = abs(actions(networks[0], 50) - actions(networks[1], 50)).max()
print(json.dumps({"seconds": least, "gap": float(gap)}))
