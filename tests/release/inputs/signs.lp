# Two neurons that claim the sign of x. They conflict when their responses differ in sign.
state x in [-1, 1]
neuron z0 {
  low: x <= 0
  high: x > 0
  when (-inf, 0] -> low
  when (0, inf) -> high
}
neuron z1 {
  low: x <= 0
  high: x > 0
  when (-inf, 0] -> low
  when (0, inf) -> high
}
