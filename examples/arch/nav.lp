# A robot drives around an obstacle to its goal.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: NAV/nn-nav-point.onnx or NAV/nn-nav-set.onnx
format 2

state x1
state x2
state x3
state x4

plant {
  period 0.2
  x1' = x3*cos(x4)
  x2' = x3*sin(x4)
  x3' = a0
  x4' = a1
}

start 2.9 <= x1 <= 3.1 and 2.9 <= x2 <= 3.1 and x3 == 0 and x4 == 0

require avoids: always [0, 6] not (1 <= x1 <= 2 and 1 <= x2 <= 2)
require arrives: always [6, 6] -0.5 <= x1 <= 0.5 and -0.5 <= x2 <= 0.5
