# Beside signs.lp: z0 responds with the other sign, z1 has another threshold, and z2 is new.
state x in [-2, 2]
neuron z0 {
  low: x <= 0
  high: x > 0
  when (-inf, 0) -> high
  when [0, inf) -> low
}
neuron z1 {
  low: x <= 0.41123
  high: x > 0.41123
}
neuron z2 {
  low: x <= 0.41377
  high: x > 0.41377
}
