# A quadrotor climbs to a height of 1.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: QUAD/quad_controller_3_64_torch.onnx
format 2

state x1
state x2
state x3
state x4
state x5
state x6
state x7
state x8
state x9
state x10
state x11
state x12

plant {
  period 0.1
  let g = 9.81
  let sideways = cos(x7)*x5 - sin(x7)*x6
  let downwards = sin(x7)*x5 + cos(x7)*x6
  let forwards = cos(x8)*x4 + sin(x8)*downwards
  let turning = (sin(x7)*x11 + cos(x7)*x12)/cos(x8)
  x1' = cos(x9)*forwards - sin(x9)*sideways
  x2' = sin(x9)*forwards + cos(x9)*sideways
  x3' = sin(x8)*x4 - cos(x8)*downwards
  x4' = x12*x5 - x11*x6 - g*sin(x8)
  x5' = x10*x6 - x12*x4 + g*cos(x8)*sin(x7)
  x6' = x11*x4 - x10*x5 + g*cos(x8)*cos(x7) - g - a0/1.4
  x7' = x10 + sin(x8)*turning
  x8' = cos(x7)*x11 - sin(x7)*x12
  x9' = turning
  x10' = (-0.05*x11*x12 + a1)/0.054
  x11' = (0.05*x10*x12 + a2)/0.054
  x12' = 0
}

start -0.4 <= x1 <= 0.4 and -0.4 <= x2 <= 0.4 and -0.4 <= x3 <= 0.4 and -0.4 <= x4 <= 0.4 and -0.4 <= x5 <= 0.4 and -0.4 <= x6 <= 0.4 and x7 == 0 and x8 == 0 and x9 == 0 and x10 == 0 and x11 == 0 and x12 == 0

require climbs: always [5, 5] 0.94 <= x3 <= 1.06
