#pragma once

#include "lib/network/activation.hpp"

namespace lpcheck {

/// Two lines between which a function stays.
struct Relaxation {
  Line lower;
  Line upper;

  static Relaxation flat(Enclosure values) { return {{0, values.low}, {0, values.high}}; }
};

/// Over `x`, where the activation's values lie in `values`. Both are bounded.
Relaxation relax(const Activation& activation, Enclosure x, Enclosure values);

}  // namespace lpcheck
