# The runner that policy.onnx drives, on other ground, with a load, with weaker motors and after a stumble.
format 2

plant {
  model "runner.xml"
  period 0.05
  horizon 3

  vary friction in [0.2, 0.8]
  vary payload in [0, 4]       # kilograms
  vary strength in [0.8, 1.1]
  vary stumble in [0, 3]       # radians a second, nose down

  set geoms.friction = friction
  set body("torso").mass += payload
  set actuators.strength *= strength
  at 1: joint("pitch").qvel += stumble

  let pitch = qpos[2]
  ctrl = clip(a, -1, 1)
  reward = qvel[0] - 0.1 * sum(clip(a, -1, 1)^2)
}

observe qpos[1:9], qvel

require upright: always abs(pitch) <= 1.5 in 90% of runs
