state x
policy {
 action a0 in [-1, 1]
 if x <= 0.1
  a0 = 3*x
 else
  a0 = 0.3 - x
}
