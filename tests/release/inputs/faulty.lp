# With faulty.csv, it has every kind of finding.
state x in [-1, 1]
assume x > -0.9
neuron z0 {
  low: x <= 0.41123
  wide: x <= 0.5
  never: x > 0 and x < 0
  outside: x > 2
  excluded: x < -0.95
  when (-inf, 0] -> low
}
neuron z1 {
  low: x <= 0.41377
  high: x > 0.41377
  when (-inf, inf) -> high
}
