"""Writes tests/data/onnx/quantised: copies of two policies in float16 and 8 bits, with ONNX Runtime's outputs."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from onnxconverter_common import float16
from onnxruntime import quantization

DATA = Path(__file__).resolve().parent
FOLDER = DATA / "onnx/quantised"
PENDULUM = DATA.parents[1] / "examples/pendulum"


class Calibration(quantization.CalibrationDataReader):
    def __init__(self, name, rows):
        self.feeds = iter([{name: row[None]} for row in rows])

    def get_next(self):
        return next(self.feeds, None)


def actor_of(source):
    whole = onnx.shape_inference.infer_shapes(onnx.load(source))
    actor = onnx.utils.Extractor(whole).extract_model([whole.graph.input[0].name], [whole.graph.output[0].name])
    # The converter to float16 trips over a cast from float32 to float32.
    for node in actor.graph.node:
        if node.op_type == "Cast":
            node.op_type = "Identity"
            del node.attribute[:]
    return actor


def copy(task, source, observations):
    name = actor_of(source).graph.input[0].name
    paths = {kind: FOLDER / f"{task}_{kind}.onnx" for kind in ("float16", "dynamic", "qdq")}
    onnx.save(float16.convert_float_to_float16(actor_of(source), keep_io_types=True), paths["float16"])
    quantization.quantize_static(actor_of(source), paths["qdq"], Calibration(name, observations), per_channel=True)
    quantization.quantize_dynamic(actor_of(source), paths["dynamic"])
    outputs = {}
    for kind, path in {"original": source, **paths}.items():
        session = onnxruntime.InferenceSession(path)
        outputs[kind] = [session.run(None, {name: row[None]})[0].item() for row in observations[:500]]
    pd.DataFrame(outputs).to_csv(FOLDER / f"{task}_outputs.csv", index=False, float_format="%.7g")


FOLDER.mkdir(exist_ok=True)
steps = pd.read_csv(PENDULUM / "test.csv")
copy("pendulum", PENDULUM / "policy.onnx",
     np.stack([np.cos(steps.theta), np.sin(steps.theta), steps.theta_dot], axis=1).astype("f4"))
steps = pd.read_csv(DATA / "policies/cartpole_test.csv.gz")
copy("cartpole", DATA / "policies/cartpole.onnx", steps[["x", "x_dot", "theta", "theta_dot"]].to_numpy("f4"))
