format 2

plant {
  model "table.xml"
  period 0.02
  horizon 1
  joints "rear_right_hip_joint", "rear_left_hip_joint", "front_right_hip_joint", "front_left_hip_joint", "rear_right_knee_joint", "rear_left_knee_joint", "front_right_knee_joint", "front_left_knee_joint"
  vary friction in [0.4, 1]
  vary payload in [0, 2]
  vary strength in [0.8, 1.1]
  vary latency in [0, 0.02]
  vary push in [0, 1.2]
  set geom("floor").friction[0] = friction
  set body("trunk").mass += payload
  set actuators.strength *= strength
  at 0.2: qvel[0:2] += push * [cos(1.2), sin(1.2)]
  let home = key("home").q
  let up = -gravity("imu")[2]
  ctrl = home + 0.5 * delay(a, latency)
  reward = 1 - sum((q - home)^2)
}

start key("home")
observe sensor("speed"), history(0.25 * sensor("gyro"), 2), gravity("imu"), q - home, 0.05 * dq, a, sin(2*pi*time)

require stands: always up >= 0.7
