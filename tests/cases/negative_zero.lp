# run: check {}
# exit: 1
# shows: no state satisfies z[0]: k <= 0
neuron z {
  0: k <= -0.00 and k > 0.00
  1: true
}
