# run: reduce {} --digits 2
# exit: 1
# shows: a[1] and b[0] would conflict
# shows: It needs --digits 3.
# run: reduce {} --digits 3
# exit: 0
# shows: 0: x <= 0.414
neuron a {
  0: x <= 0.41123
  1: x > 0.41123
}
neuron b {
  0: x <= 0.41377
  1: x > 0.41377
}
