format 2

start -0.2 <= theta <= 0.2 and -0.5 <= theta_dot <= 0.5

require upright: always [0, 4] -0.4 <= theta <= 0.4
require no_overshoot: always [0, 20] -0.2 <= theta <= 0.2
