# run: check {} --trace {csv} --max-conflict-rate 1
# exit: 1
# shows: uncovered: no "when" line of z covers its response at 1 step, first at
# shows: trace_findings.csv:3
# shows: out-of-domain: the state is outside the domain at 1 step
# shows: vacuous: only one of 1 neuron
# run: check {} --trace {csv} --max-conflict-rate 0 --allow uncovered,out-of-domain --allow vacuous
# exit: 0
# run: check {} --trace {csv} --allow uncovered,out-of-domain
# exit: 0
# lacks: vacuous
# run: check {} --allow gaps
# exit: 2
# shows: did you mean "gap"?
state x in [0, 0.3]
neuron z {
  0: x <= 0.1
  1: x > 0.1
  when [0, 0.1] -> 0
  when (0.2, 1] -> 1
}
