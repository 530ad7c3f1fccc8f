# run: check {}
# exit: 0
# shows: over android, e1, info, nan_count, order
# shows: could ever conflict
# run: query {} 'z[0] and ordr > 1'
# exit: 2
# shows: did you mean "order"?
# run: query {} 'zz[0]'
# exit: 2
# shows: unknown neuron "zz"; did you mean "z"?
# run: query {} 'z[rst]'
# exit: 2
# shows: did you mean "rest"?
# run: explain {} --at inf=1
# exit: 2
# shows: did you mean "info"?
neuron z {
  0: info + nan_count + android + e1 + order <= 1
  rest: info + nan_count + android + e1 + order > 1
}
