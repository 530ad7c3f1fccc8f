# Z3's optimiser gives 2 as the greatest x below 3.
# run: query {} 'x < 3'
# exit: 0
# shows: x (-inf, 3)
# run: query {} '-x - y > -3 and y >= 0'
# exit: 0
# shows: x (-inf, 3)
# shows: y [0, inf)
# run: query {} 'x < 3' --implies 'x <= 2.999'
# exit: 1
# shows: refuted
# shows: x (2.999, 3)
# run: query {} 'x < 3 and x > 3' --implies 'y > 0'
# exit: 1
# shows: vacuous
state x
state y
neuron z {
  0: true
}
