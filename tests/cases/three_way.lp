# No two of these rules conflict, but the three do.
# run: check {} --trace {csv} --allow gap
# exit: 0
# shows: 1 step in conflict
# shows: pair conflict rate 0.0000
# shows: x > 0 (a[0], line 18); y > 0 (b[0], line 22); x + y < 0 (c[0], line 26)
# lacks: could ever conflict
# run: explain {} --response a=1,b=1,c=1
# exit: 1
# shows: x + y < 0 c[0] line 26
# run: explain {} --response a=1,b=1,c=1 --resolve
# exit: 0
# shows: Resolved by dropping
# run: query {} 'a[0] and b[0] and c[0]'
# exit: 1
# shows: y > 0 b[0] line 22
neuron a {
  0: x > 0
  when (-inf, inf) -> 0
}
neuron b {
  0: y > 0
  when (-inf, inf) -> 0
}
neuron c {
  0: x + y < 0
  1: x + y > 0
  when (0, inf) -> 0
  when (-inf, 0] -> 1
}
