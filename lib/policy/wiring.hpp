#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "lib/support/random.hpp"

namespace lpcheck {

/// The sizes of a network. All architectures share the first three, so that they can be compared.
struct NetworkSizes {
  std::size_t features = 0;  ///< a dense layer before all else; 0 for none
  std::size_t inter = 10;
  std::size_t neurons = 4;  ///< the interpreted layer
  std::size_t sensory_fanout = 4;
  std::size_t inter_fanout = 3;
  std::size_t recurrent_synapses = 2;
  std::size_t motor_fanin = 3;
};

/// Synapses as parallel lists, ordered by source and then target.
struct Synapses {
  std::vector<std::uint32_t> sources;
  std::vector<std::uint32_t> targets;
  std::vector<double> signs;
};

/// A neural circuit policy's sparse wiring. Neurons are numbered motor first, then command, then inter.
struct Wiring {
  std::size_t motors = 0;
  std::size_t commands = 0;
  std::size_t inters = 0;
  Synapses sensory;  ///< from inputs
  Synapses internal;

  /// Inputs feed interneurons, those feed command neurons, and those feed each other and the motors. No neuron is
  /// left unconnected. A fan wider than the layer that it reaches is narrowed to it.
  static Wiring draw(std::size_t inputs, std::size_t motors, const NetworkSizes& sizes, Random& random);
};

}  // namespace lpcheck
