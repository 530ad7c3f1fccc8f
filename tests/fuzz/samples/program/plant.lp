format 2
state x in [-1, 1]
state v
observe cos(x), v/8
plant {
  period 0.05
  noise w in [-0.1, 0.1]
  let u = clip(a0, -2, 2)
  x' = v
  v' = 2*sin(x) - 0.1*v^2 + u/(1 + abs(x)) + w
}
start 0 <= x <= 0.1 and v == 0
require back: x > 0.1 and v >= 0 => a0 < 0
require stays: always [0, inf) abs(x) <= 1
require rests: eventually [0.5, 1] v^2 < 0.01 or x + v > 2
