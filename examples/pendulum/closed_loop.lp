# For lpcheck verify --env pendulum, which supplies the plant and the observation.
format 2

start -0.2 <= theta <= 0.2 and -0.5 <= theta_dot <= 0.5

require upright: always -0.4 <= theta <= 0.4
require settles: always [40, inf) -0.1 <= theta_dot <= 0.1
require no_overshoot: always [0, 40] -0.21 <= theta <= 0.21
