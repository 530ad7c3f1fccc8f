format 2
meta teacher = "../../../../examples/pendulum/policy.onnx"
meta task = "pendulum"

state theta
state theta_dot

policy {
  action a0 in [-2, 2]
  if theta <= -1.2655276976528949
    a0 = 0.202*theta + 0.4465*theta_dot + 1.4613
  elif -1.2655276976528949 < theta <= -0.03607355656
    a0 = -1.36*theta + 0.1953*theta_dot + 1.8367
  elif theta > -0.03607355656 and theta_dot <= -0.7
    a0 = -0.932*theta - 0.1582*theta_dot + 0.3541
  else  # theta > -0.03607355656 and theta_dot > -0.7
    a0 = 0.098*theta - 0.0752*theta_dot + 0.1831
}
