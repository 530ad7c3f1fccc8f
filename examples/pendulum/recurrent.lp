# For a recurrent policy, such as gru.policy. The ranges hold at every step since its reset.
format 2

state theta in [-0.3, 0.3]
state theta_dot in [-1, 1]

require pushes_back: theta >= 0.25 and theta_dot >= 0.5 => a0 < 0
require gentle_at_rest: -0.02 <= theta <= 0.02 and -0.05 <= theta_dot <= 0.05 => -1 <= a0 <= 1
