format 1
meta steps = 7600
meta max_depth = 3
meta min_leaf = 0.1
meta ccp_alpha = 0.003

state theta
state theta_dot

neuron z0 {
  0: (theta_dot <= 0.09241969138383865) ^ (theta_dot <= -0.15988605469465256)
  1: (theta_dot <= 0.09241969138383865) ^ (theta_dot > -0.15988605469465256)
  2: (theta_dot > 0.09241969138383865)
  when (-inf, -0.07506870478391647] -> 2
  when (-0.07506870478391647, 0.11763251572847366] -> 1
  when (0.11763251572847366, inf) -> 0
  meta r2 = 0.2488
  meta 0.support = 0.1128
  meta 0.precision = 0.8785
  meta 1.support = 0.7872
  meta 1.precision = 0.989
  meta 2.support = 0.1
  meta 2.precision = 0.6956
}

neuron z1 {
  0: (theta_dot <= -0.3074142634868622)
  1: (theta_dot > -0.3074142634868622) ^ (theta <= -0.0393849890679121)
  2: (theta_dot > -0.3074142634868622) ^ (theta > -0.0393849890679121)
  when (-inf, -0.16478024423122406] -> 0
  when (-0.16478024423122406, -0.022647185251116753] -> 2
  when (-0.022647185251116753, inf) -> 1
  meta r2 = 0.4543
  meta 0.support = 0.1003
  meta 0.precision = 0.8393
  meta 1.support = 0.1
  meta 1.precision = 0.8209
  meta 2.support = 0.7997
  meta 2.precision = 0.9925
}

neuron z2 {
  0: (theta_dot <= 0.09241969138383865)
  1: (theta_dot > 0.09241969138383865)
  when (-inf, 0.997101753950119] -> 1
  when (0.997101753950119, inf) -> 0
  meta r2 = 0.515
  meta 0.support = 0.9
  meta 0.precision = 0.9996
  meta 1.support = 0.1
  meta 1.precision = 0.8246
}

neuron z3 {
  0: (theta <= -0.0819249376654625)
  1: (theta > -0.0819249376654625)
  when (-inf, 0.6942638456821442] -> 0
  when (0.6942638456821442, 0.9265576601028442] -> 1
  when (0.9265576601028442, inf) -> 0
  meta r2 = 0.3119
  meta 0.support = 0.1
  meta 0.precision = 0.7233
  meta 1.support = 0.9
  meta 1.precision = 0.971
}
