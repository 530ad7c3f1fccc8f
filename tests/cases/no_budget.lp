# run: check {} --timeout 0 --allow gap
# exit: 3
# lacks: proved
# run: check {} --trace {csv} --max-conflict-rate 0.5 --allow vacuous --timeout 0 --format json
# exit: 3
# shows: "unknown_steps": 2
# shows: "exhaustive": null
# run: check {} --timeout 0 --format junit
# exit: 3
# shows: <error
# run: query {} 'z[0]' --implies 'x < 2' --timeout 0
# exit: 3
# shows: unknown
# run: explain {} --response z=0 --timeout 0
# exit: 3
# run: reduce {} --timeout 0
# exit: 3
# run: diff {} {} --timeout 0
# exit: 3
neuron z {
  0: x < 1
  1: x >= 1
  when (-inf, inf) -> 0
}
