# Z3 4.8 reads 1.5e3 as 0.
# run: check {}
# exit: 1
# shows: unsatisfiable: no state satisfies z[0]: x > 1500 (z[0], line 8) against x < 1 (z[0], line 8)
# run: check {} --allow unsatisfiable
# exit: 0
neuron z {
  0: x > 1.5e3 and x < 1
  1: true
}
