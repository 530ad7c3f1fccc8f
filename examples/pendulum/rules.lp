format 2
meta teacher = "policy.onnx"
meta task = "pendulum"

state theta
state theta_dot

policy {
  action a0 in [-2, 2]
  if theta <= -0.9 and theta_dot <= -3.36
    a0 = 0.944*theta - 0.357*theta_dot - 1.4685
  elif theta <= -1.7 and -3.36 < theta_dot <= -0.3
    a0 = 1.386*theta + 1.1059*theta_dot + 3.9632
  elif -1.7 < theta <= -0.9 and -3.36 < theta_dot <= -0.3
    a0 = 3.156*theta + 0.7628*theta_dot + 6.997
  elif theta <= -0.9 and -0.3 < theta_dot <= 2.8
    a0 = 0.266*theta + 0.2748*theta_dot + 2.5609
  elif theta <= -0.9 and theta_dot > 2.8
    a0 = -0.551*theta - 0.5356*theta_dot + 3.2379
  elif -0.9 < theta <= -0.3 and theta_dot <= 0.82
    a0 = 0.077*theta - 0.4238*theta_dot + 2.7357
  elif -0.9 < theta <= -0.3 and theta_dot > 0.82
    a0 = -7.816*theta - 1.42*theta_dot - 1.1856
  elif -0.3 < theta <= 0.25
    a0 = -11.167*theta - 2.7429*theta_dot - 0.2272
  elif 0.25 < theta <= 1.1 and theta_dot <= -0.96
    a0 = -5.694*theta - 1.5755*theta_dot - 0.6714
  elif 0.25 < theta <= 1.1 and theta_dot > -0.96
    a0 = -0.346*theta - 0.0475*theta_dot - 2.641
  elif 1.1 < theta <= 1.826 and theta_dot <= -3.6
    a0 = -3.482*theta - 0.9832*theta_dot - 0.7014
  elif theta > 1.826 and theta_dot <= -3.6
    a0 = -0.541*theta - 0.494*theta_dot - 3.1592
  elif theta > 1.1 and -3.6 < theta_dot <= -0.165
    a0 = 0.084*theta + 0.0083*theta_dot - 2.7681
  elif theta > 1.1 and -0.165 < theta_dot <= 0.5
    a0 = 1.28*theta + 2.2657*theta_dot - 5.0071
  elif theta > 1.1 and 0.5 < theta_dot <= 2.45
    a0 = 3.117*theta + 1.276*theta_dot - 7.9204
  else  # theta > 1.1 and theta_dot > 2.45
    a0 = 1.595*theta - 0.5122*theta_dot - 0.4468
}
