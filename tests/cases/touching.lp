# run: check {}
# exit: 1
# shows: strict 2 rules proved
# shows: overlap: closed[0] and closed[1] both hold at x=2
# run: query {} 'closed[0] and closed[1]' --witnesses 3
# exit: 0
# shows: x == 2
neuron strict {
  0: x <= 2
  1: x > 2
}
neuron closed {
  0: x <= 2
  1: x >= 2
}
