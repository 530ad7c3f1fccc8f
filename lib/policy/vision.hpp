#pragma once

#include "lib/network/graph.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {

/// The paper's convolutional network on an RGB image, with freshly drawn weights. It gives 64 features for every
/// eight columns of pixels.
Signal camera_features(Signal image, std::size_t height, std::size_t width, Random& random);

}  // namespace lpcheck
