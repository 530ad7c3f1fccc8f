# A double pendulum must stay within limits. This controller fails.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: Double_Pendulum/controller_double_pendulum_more_robust.onnx
format 2

state x1
state x2
state x3
state x4

plant {
  period 0.02
  let s = sin(x1 - x2)
  let c = cos(x1 - x2)
  let first = 4*a0 + 2*sin(x1) - s*x4^2/2
  let second = (s*x3^2 + 8*a1 + 2*sin(x2) - c*first)/(1 - c^2/2)
  x1' = x3
  x2' = x4
  x3' = first - c*second/2
  x4' = second
}

start 1 <= x1 <= 1.3 and 1 <= x2 <= 1.3 and 1 <= x3 <= 1.3 and 1 <= x4 <= 1.3

require within: always [0, 0.4] -1.5 <= x1 <= 1.5 and -1.5 <= x2 <= 1.5 and -1.5 <= x3 <= 1.5 and -1.5 <= x4 <= 1.5
