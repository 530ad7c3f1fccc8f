# run: reduce {}
# exit: 0
# shows: 0: v <= 3 and w > 1
# shows: 1: v < 3
# shows: 2: p > 2 and q <= 6
# shows: 3: p > 2 and q <= 6
# shows: 4: p + q < 1
# shows: 12 predicates reduced to 8
# run: query {} 'z[2]' --implies 'z[3]'
# exit: 0
# shows: proved
# run: query {} 'z[3]' --implies 'z[2]'
# exit: 0
neuron z {
  0: v <= 7 and v <= 3 and w > 1
  1: v <= 3 and v < 3
  2: p > 2 and q <= 6
  3: q <= 6 and p > 2
  4: p + q < 1 or (p < 0 and q < 0)
}
