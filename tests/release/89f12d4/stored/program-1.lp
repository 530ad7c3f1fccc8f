# Every construct of format 1.
format 1
meta source = "a \"quoted\" string"
meta scale = 1/3

state θ̇ in [-8, 8)  # after
state "joint 1/pos" in (-inf, 1e30]
state y
assume θ̇ + 2*y <= 9

# above
neuron z0 {
  0: (θ̇ <= -0.5) ^ ("joint 1/pos" > 0.0000004)
  high: -0.5 < θ̇ <= 3 and not (y == 0 or y != 1/7*θ̇ - 1)
  "no rule": (conflict)
  3: None
  4: true or false or y >= 2
  when (-inf, -0.36] -> 0
  when (0.05, 1) -> high
  meta r2 = 0.5
  meta high.precision = 0.93
  # last
}  # closed

# end
