"""Runs Go1 with Python's MuJoCo and ONNX Runtime, as its go1.lp does: `robot_baseline.py MODEL POLICY RUNS`.

It prints the control steps that it takes in a second, without its start-up.
"""

import sys
import time

import mujoco
import numpy as np
import onnxruntime

model = mujoco.MjModel.from_xml_path(sys.argv[1])
data, random = mujoco.MjData(model), np.random.default_rng(0)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
policy = onnxruntime.InferenceSession(sys.argv[2], options)
home, frame = model.key("home").qpos[7:].copy(), data.site("imu").xmat
speed, gyro, up = (data.sensor(name).data for name in ("local_linvel", "gyro", "upvector"))
runs, falls, start = int(sys.argv[3]), 0, time.process_time()
for _ in range(runs):
    mujoco.mj_resetDataKeyframe(model, data, model.key("home").id)
    mujoco.mj_forward(model, data)
    action, command = np.zeros(12), [random.uniform(-1, 1), 0, 0]
    for step in range(75):
        seen = np.concatenate([speed, gyro, -frame[6:], data.qpos[7:] - home, data.qvel[6:], action, command])
        action = policy.run(None, {"obs": seen[None].astype("f4")})[0][0]
        if step == 25:
            data.qvel[:2] += random.uniform(-0.75, 0.75, 2)
        data.ctrl[:] = home + 0.5 * action
        mujoco.mj_step(model, data, nstep=5)
        falls += up[2] < 0.5 or data.qpos[2] < 0.12
print(75 * runs / (time.process_time() - start))
