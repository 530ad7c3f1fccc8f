# The attitude of a rigid body must keep out of a box.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: Attitude-Control/attitude_control_3_64_torch.onnx
format 2

state x1
state x2
state x3
state x4
state x5
state x6

plant {
  period 0.1
  let s = x4^2 + x5^2 + x6^2
  x1' = (a0 + x2*x3)/4
  x2' = (a1 - 3*x1*x3)/2
  x3' = a2 + 2*x1*x2
  x4' = (x1*(s + 1) + x2*(s - x6) + x3*(s + x5))/2
  x5' = (x1*(s + x6) + x2*(s + 1) + x3*(s - x4))/2
  x6' = (x1*(s - x5) + x2*(s + x4) + x3*(s + 1))/2
}

start -0.45 <= x1 <= -0.44 and -0.55 <= x2 <= -0.54 and 0.65 <= x3 <= 0.66 and -0.75 <= x4 <= -0.74 and 0.85 <= x5 <= 0.86 and -0.65 <= x6 <= -0.64

require avoids: always [0, 3] not (-0.2 <= x1 <= 0 and -0.5 <= x2 <= -0.4 and 0 <= x3 <= 0.2 and -0.7 <= x4 <= -0.6 and 0.7 <= x5 <= 0.8 and -0.4 <= x6 <= -0.2)
