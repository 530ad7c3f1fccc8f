# Within an empty domain everything would be proved.
# run: check {}
# exit: 2
# shows: the domain is empty: no state satisfies x <= 1 (line 9) and x > 2 (line 10)
# run: query {} 'x > 0' --implies 'x < 0'
# exit: 2
# run: reduce {}
# exit: 2
state x in [0, 1]
assume x > 2
neuron z {
  0: true
}
