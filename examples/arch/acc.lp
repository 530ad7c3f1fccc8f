# Adaptive cruise control: keep a safe distance while the car ahead brakes.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: ACC/controller_5_20.onnx
format 2

state x1
state x2
state x3
state x4
state x5
state x6

observe 30, 1.4, x5, x1 - x4, x2 - x5

plant {
  period 0.1
  x1' = x2
  x2' = x3
  x3' = -2*x3 - 4 - 0.0001*x2^2
  x4' = x5
  x5' = x6
  x6' = -2*x6 + 2*a0 - 0.0001*x5^2
}

start 90 <= x1 <= 110 and 32 <= x2 <= 32.2 and x3 == 0 and 10 <= x4 <= 11 and 30 <= x5 <= 30.2 and x6 == 0

require distance: always [0, 5] x1 - x4 >= 10 + 1.4*x5
