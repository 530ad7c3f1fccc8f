"""Writes robot/policy.onnx, and robot/reference.json: a run of robot/table.lp by a loop that is written by hand.

It needs MuJoCo's Python package and ONNX Runtime.
"""

import json
from pathlib import Path

import mujoco
import numpy as np
import onnx.parser
import onnxruntime

FOLDER = Path(__file__).parent / "robot"
SCENARIO = {"friction": 0.6, "payload": 1.5, "strength": 0.9, "latency": 0.01, "push": 0.4}
#: For each of the policy's joints, its place among the model's.
ORDER = [6, 4, 2, 0, 7, 5, 3, 1]

random = np.random.default_rng(0)
network = onnx.parser.parse_model(
    """<ir_version: 8, opset_import: ["": 17]> policy (float[1, 37] x) => (float[1, 8] action) {
    sum = Gemm(x, into, bias)
    hidden = Tanh(sum)
    action = MatMul(hidden, out)}"""
)
for name, spread, shape in [("into", 0.15, (37, 16)), ("bias", 0.03, 16), ("out", 0.06, (16, 8))]:
    network.graph.initializer.append(onnx.numpy_helper.from_array(random.normal(0, spread, shape).astype("f4"), name))
onnx.save(network, FOLDER / "policy.onnx")
policy = onnxruntime.InferenceSession(FOLDER / "policy.onnx")

model = mujoco.MjModel.from_xml_path(str(FOLDER / "table.xml"))
data = mujoco.MjData(model)
model.geom("floor").friction[0] = SCENARIO["friction"]
model.body("trunk").mass += SCENARIO["payload"]
for field in (model.actuator_gainprm, model.actuator_biasprm, model.actuator_forcerange):
    field *= SCENARIO["strength"]
mujoco.mj_setConst(model, data)
mujoco.mj_resetDataKeyframe(model, data, 0)
mujoco.mj_forward(model, data)

home, action = data.qpos[7:][ORDER], np.zeros(8)
waiting, earlier_gyro = [action] * round(SCENARIO["latency"] / model.opt.timestep), data.sensor("gyro").data.copy()
rows = {"observations": [], "actions": [], "rewards": []}
for step in range(25):
    gyro, down = data.sensor("gyro").data.copy(), -data.site("imu").xmat[6:]
    joints = [data.qpos[7:][ORDER] - home, 0.05 * data.qvel[6:][ORDER], action]
    clock = [np.sin(2 * np.pi * 0.02 * step)]
    observation = np.concatenate([data.sensor("speed").data, 0.25 * earlier_gyro, 0.25 * gyro, down, *joints, clock])
    action, earlier_gyro = policy.run(None, {"x": observation[None].astype("f4")})[0][0].astype(float), gyro
    if step == 10:
        data.qvel[:2] += SCENARIO["push"] * np.array([np.cos(1.2), np.sin(1.2)])
    for _ in range(4):
        waiting.append(action)
        data.ctrl[ORDER] = home + 0.5 * waiting.pop(0)
        mujoco.mj_step(model, data)
    for key, values in zip(rows, (observation, action, 1 - np.sum((data.qpos[7:][ORDER] - home) ** 2))):
        rows[key].append(np.round(values, 6).tolist())
(FOLDER / "reference.json").write_text(json.dumps({"scenario": SCENARIO, **rows}, separators=(",", ":")) + "\n")
