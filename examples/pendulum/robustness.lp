# Requirements on policy.onnx that compare it with itself at other states. They need --trace train.csv.
state theta in [-3.1416, 3.1416]
state theta_dot in [-8, 8]
observe cos(theta), sin(theta), theta_dot

twin noisy within 0.01
twin mirrored {
  theta = -theta
  theta_dot = -theta_dot
}

require limits: near(0.02) abs(a) <= 5
require steady: near(0) abs(noisy.a - a) <= 1.5
require symmetric: abs(mirrored.a0 + a0) <= 0.1
