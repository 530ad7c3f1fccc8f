"""Writes tests/data/onnx/rewritten: models that lpcheck expands before it reads them, with ONNX Runtime's outputs."""

import json
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import onnxruntime
from onnx import numpy_helper
from onnxruntime import quantization

FOLDER = Path(__file__).resolve().parent / "onnx/rewritten"
RANDOM = np.random.default_rng(0)
HEAD = '<ir_version: 10, opset_import: ["" : 18, "own" : 1]>'
ROWS = RANDOM.uniform(-1, 1, (40, 8)).astype("f4")


def model(text, **shapes):
    made = onnx.parser.parse_model(HEAD + text)
    for name, shape in shapes.items():
        made.graph.initializer.append(numpy_helper.from_array(RANDOM.normal(0, 0.6, shape).astype("f4"), name))
    return made


FUNCTIONS = model(
    """g (float[1, 8] x) => (float[1, 2] y) {
        a = own.Block<slope = 0.3>(x, w, b)
        c = own.Twice(a, u)
        y = MatMul(c, v)
    }
    <domain: "own", opset_import: ["" : 18]>
    Block <slope: float = 0.7> (x, w, b) => (y) { a = Gemm(x, w, b)  y = LeakyRelu<alpha: float = @slope>(a) }
    <domain: "own", opset_import: ["" : 18, "own" : 1]>
    Twice (x, w) => (y) { a = own.Block(x, w)  y = own.Block<slope = 0.1>(a, w) }""",
    w=(8, 4), b=(4,), u=(4, 4), v=(4, 2),
)
LOOP = model(
    """g (float[1, 8] x) => (float[1, 2] y) <int64 most = {9}, int64 last = {2}, bool yes = {1}> {
        start = MatMul(x, w)
        end, all = Loop<body = step (int64 i, bool go, float[1, 4] h) => (bool more, float[1, 4] n, float[1, 4] s) {
            p = MatMul(h, u)
            q = Add(p, start)
            n = Tanh(q)
            s = Neg(n)
            more = Less(i, last)
        }>(most, yes, start)
        flat = Flatten<axis = 0>(all)
        both = Concat<axis = 1>(end, flat)
        y = MatMul(both, v)
    }""",
    w=(8, 4), u=(4, 4), v=(16, 2),
)
CAMERA = model(
    """g (float[1, 8] x) => (float[1, 2] y) <int64[4] shape = {1, 1, 2, 4}> {
        image = Reshape(x, shape)
        c = Conv<pads = [1, 1, 0, 0]>(image, k, kb)
        l = LeakyRelu<alpha = 0.2>(c)
        s = Sigmoid(c)
        m = Mul(l, s)
        t = Add(m, c)
        j = Concat<axis = 1>(t, s)
        p = AveragePool<kernel_shape = [1, 2]>(j)
        f = Flatten(p)
        h = Gemm<transB = 1>(f, w, b)
        y = MatMul(h, v)
    }""",
    k=(3, 1, 2, 2), kb=(3,), w=(5, 36), b=(5,), v=(5, 2),
)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([{"x": row[None]} for row in ROWS])

    def get_next(self):
        return next(self.feeds, None)


FOLDER.mkdir(exist_ok=True)
onnx.save(FUNCTIONS, FOLDER / "functions.onnx")
onnx.save(LOOP, FOLDER / "loop.onnx")
with tempfile.TemporaryDirectory() as scratch:
    del CAMERA.opset_import[1]
    onnx.save(CAMERA, plain := Path(scratch, "plain.onnx"))
    kind = quantization.QuantType
    quantization.quantize_static(plain, FOLDER / "operators.onnx", Calibration(), quantization.QuantFormat.QOperator,
                                 per_channel=True, reduce_range=True, activation_type=kind.QUInt8)
    quantization.quantize_static(plain, FOLDER / "uint16.onnx", Calibration(), activation_type=kind.QUInt16,
                                 extra_options={"UseQDQContribOps": True})
    quantization.quantize_dynamic(plain, FOLDER / "dynamic.onnx", weight_type=kind.QUInt8)
outputs = {"inputs": ROWS.tolist()}
for path in sorted(FOLDER.glob("*.onnx")):
    session = onnxruntime.InferenceSession(path)
    outputs[path.stem] = [session.run(None, {"x": row[None]})[0].ravel().tolist() for row in ROWS]
(FOLDER / "outputs.json").write_text(json.dumps(outputs))
