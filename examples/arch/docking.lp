# A spacecraft slows down as it nears another.
# From the ARCH-COMP category on neural control systems (see README.md).
# Controller: Docking/model.onnx
format 2

state x1
state x2
state x3
state x4

plant {
  period 1
  let n = 0.001027
  let speed = sqrt(x3^2 + x4^2)
  let limit = 0.2 + 2*n*sqrt(x1^2 + x2^2)
  x1' = x3
  x2' = x4
  x3' = 2*n*x4 + 3*n^2*x1 + a0/12
  x4' = -2*n*x3 + a1/12
}

start 70 <= x1 <= 106 and 70 <= x2 <= 106 and -0.28 <= x3 <= 0.28 and -0.28 <= x4 <= 0.28

require slow: always [0, 40] speed <= limit
