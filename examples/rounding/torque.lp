# policy.onnx has random weights, and ends in 2 * tanh as SAC does.
state c in [-1, 1]
state s in [-1, 1]
state v in [-8, 8]
require torque: -2 <= a0 <= 2
