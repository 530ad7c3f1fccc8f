# An inverted pendulum is brought towards upright.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: Single_Pendulum/controller_single_pendulum.onnx
format 2

state x1
state x2

plant {
  period 0.05
  x1' = x2
  x2' = 2*sin(x1) + 8*a0
}

start 1 <= x1 <= 1.175 and 0 <= x2 <= 0.2

require settles: always [0.5, 1] 0 <= x1 <= 1
