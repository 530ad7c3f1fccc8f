# What policy.onnx should do. The pendulum is upright at theta = 0, and a0 is the torque before it is clipped.
format 2

state theta in [-3.1416, 3.1416]
state theta_dot in [-8, 8]

observe cos(theta), sin(theta), theta_dot

require pushes_back: 0.1 <= theta <= 0.3 and theta_dot > 0 => a0 < 0
require bounded: -5 <= a0 <= 5
require gentle_at_rest: -0.1 <= theta <= 0.1 and -0.5 <= theta_dot <= 0.5 => -1 <= a0 <= 1
