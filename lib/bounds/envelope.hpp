#pragma once

#include "lib/bounds/relaxation.hpp"

namespace lpcheck {

/// Lines below and above an activation over a range, each with a slope of its own.
struct Envelope {
  Enclosure values;
  /// On each side, the line that leaves the least area.
  Relaxation closest;
  /// On each side, a line that is closer at one end of the range. Any line between it and the first holds too.
  Relaxation alternative;
};

/// `x` is bounded. The lines mean nothing unless the values are bounded too.
Envelope envelope_of(const Activation& activation, Enclosure x);

}  // namespace lpcheck
