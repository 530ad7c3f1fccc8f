# A unicycle reaches the origin in spite of a disturbance.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: Benchmark10-Unicycle/controllerB.onnx
format 2

state x1
state x2
state x3
state x4

plant {
  period 0.2
  noise w in [-0.0001, 0.0001]
  x1' = x4*cos(x3)
  x2' = x4*sin(x3)
  x3' = a1 - 20
  x4' = a0 - 20 + w
}

start 9.5 <= x1 <= 9.55 and -4.5 <= x2 <= -4.45 and 2.1 <= x3 <= 2.11 and 1.5 <= x4 <= 1.51

require arrives: eventually [0, 10] -0.6 <= x1 <= 0.6 and -0.2 <= x2 <= 0.2 and -0.06 <= x3 <= 0.06 and -0.3 <= x4 <= 0.3
