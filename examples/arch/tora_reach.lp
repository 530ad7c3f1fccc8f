# A cart on a spring, damped by a rotating arm, reaches a goal.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: Tora_Heterogeneous/nn_tora_relu_tanh.onnx or Tora_Heterogeneous/nn_tora_sigmoid.onnx
format 2

state x1
state x2
state x3
state x4

plant {
  period 0.5
  x1' = x2
  x2' = -x1 + 0.1*sin(x3)
  x3' = x4
  x4' = 11*a0
}

start -0.77 <= x1 <= -0.75 and -0.45 <= x2 <= -0.43 and 0.51 <= x3 <= 0.54 and -0.3 <= x4 <= -0.28

require arrives: eventually [0, 5] -0.1 <= x1 <= 0.2 and -0.9 <= x2 <= -0.6
