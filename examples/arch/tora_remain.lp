# A cart on a spring, damped by a rotating arm, stays within limits.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: Benchmark9-Tora/controllerTora.onnx
format 2

state x1
state x2
state x3
state x4

plant {
  period 1
  x1' = x2
  x2' = -x1 + 0.1*sin(x3)
  x3' = x4
  x4' = a0 - 10
}

start 0.6 <= x1 <= 0.7 and -0.7 <= x2 <= -0.6 and -0.4 <= x3 <= -0.3 and 0.5 <= x4 <= 0.6

require remains: always [0, 20] -2 <= x1 <= 2 and -2 <= x2 <= 2 and -2 <= x3 <= 2 and -2 <= x4 <= 2
