# A pole on a cart comes to rest.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: CartPole/model.onnx
format 2

state x1
state x2
state x3
state x4

plant {
  period 0.02
  x1' = x2
  x2' = 2*a0
  x3' = x4
  x4' = (0.0328*(9.8*sin(x3) - 2*a0*cos(x3)) - 0.0021*x4)/0.0105
}

start -0.1 <= x1 <= 0.1 and -0.05 <= x2 <= 0.05 and -0.1 <= x3 <= 0.1 and -0.05 <= x4 <= 0.05

require rests: always [8, 10] -0.001 <= x1 <= 0.001 and -0.001 <= x3 <= 0.001 and -0.001 <= x4 <= 0.001
