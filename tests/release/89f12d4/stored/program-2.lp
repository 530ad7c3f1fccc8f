# Requirements and an observation, which format 2 adds.
format 2

state theta in [-3.1416, 3.1416]
state θ̇ in [-8, 8]

observe cos(theta), sin(theta), θ̇/8  # after

# above
require pushes_back: 0.1 <= theta <= 0.3 and θ̇ > 0.00001 => a0 < 0
require "stays # bounded": -5 <= a0 <= 5
require 3: z0[require] => z0 + a0/3 < 1

neuron z0 {
  require: theta <= 0 and theta <= 1
  observe: theta > 0
}
