# run: check {} --allow gap
# exit: 0
# lacks: unsatisfiable
# run: query {} 'tiny[0]'
# exit: 0
# shows: x (0.0000004, 0.0000005]
# shows: x=0.00000045
# run: query {} 'fraction[0]'
# exit: 0
# shows: x=0.6
# run: reduce {} --digits 2
# exit: 1
# shows: tiny[0] would become empty
# shows: It needs --digits 6.
neuron tiny {
  0: x > 4e-07 and x <= 5e-07
}
neuron fraction {
  0: x <= 0.75 and x > 0.5
}
