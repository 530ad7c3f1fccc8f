"""Writes long logs of Go1 under changing commands, healthy and with faults. It needs MuJoCo 3 and ONNX Runtime."""

import sys
from pathlib import Path

import mujoco
import numpy as np
import onnxruntime

RATE, FAULT_STEP = 50, 500
# The monitor's constants were chosen on the logs of seeds below 40,000.
SEED = 40_000
FAULTS = ["ice", "payload", "weak", "light"]


def break_robot(model, fault):
    if fault == "ice":
        model.geom("floor").friction[0] = 0.1
    elif fault == "weak":
        for parameters in (model.actuator_gainprm, model.actuator_biasprm, model.actuator_forcerange):
            parameters[model.actuator("FR_calf").id] *= 0.25
    else:
        model.body("trunk").mass += 8 if fault == "payload" else 0.3
        mujoco.mj_setConst(model, mujoco.MjData(model))


def walk(data, policy, seconds, seed, fault=None):
    """The states, up to any fall."""
    model = mujoco.MjModel.from_xml_path(str(data / "robots/go1/go1_mujoco3.xml"))
    robot, random = mujoco.MjData(model), np.random.default_rng(seed)
    mujoco.mj_resetDataKeyframe(model, robot, 0)
    mujoco.mj_forward(model, robot)
    home, action, next_command = robot.qpos[7:].copy(), np.zeros(12), 0
    velocity, gyro, up = (robot.sensor(name).data for name in ("local_linvel", "gyro", "upvector"))
    frame, states = robot.site("imu").xmat, np.zeros((seconds * RATE, 48), "f4")
    for step, state in enumerate(states):
        if step == next_command:
            command = random.uniform(-1, 1, 3) * [1.2, 0.6, 1]
            next_command = step + int(random.uniform(2, 6) * RATE)
        if fault and step == FAULT_STEP:
            break_robot(model, fault)
        state[:] = np.concatenate([velocity, gyro, -frame[6:], robot.qpos[7:] - home, robot.qvel[6:], action, command])
        if up[2] < 0.5 or robot.qpos[2] < 0.12:
            return states[: step + 1]
        action = policy.run(None, {"obs": state[None]})[0][0]
        robot.ctrl[:] = home + 0.5 * action
        mujoco.mj_step(model, robot, 5)
    return states


def main(data, folder):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    policy = onnxruntime.InferenceSession(data / "playground_go1.onnx", options)
    names = np.load(data / "go1/train.npz")["state_names"]
    plans = {"calibration": (600, SEED), "hour": (3600, SEED + 1)}
    for kind, fault in enumerate(FAULTS):
        plans |= {f"{fault}{run}": (20, SEED + 100 * (kind + 1) + run, fault) for run in range(10)}
    for name, plan in plans.items():
        states = walk(data, policy, *plan)
        reward = np.exp(-((states[:, :2] - states[:, 45:47]) ** 2).sum(axis=1) / 0.25)
        np.savez(folder / name, states=states, state_names=names, reward=reward)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
