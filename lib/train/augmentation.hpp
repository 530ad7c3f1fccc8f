#pragma once

#include <array>
#include <span>

#include "lib/support/random.hpp"

namespace lpcheck {

/// A change of an image's colours. Each factor is 1 for no change, and they apply in this order.
class Augmentation {
 public:
  Augmentation(double gamma, double brightness, double contrast, double saturation);
  /// From the paper's ranges.
  static Augmentation draw(Random& random);

  /// To a camera's observation.
  void apply(std::span<double> image) const;

 private:
  /// By level: the intensity from 0 to 1 after gamma and brightness.
  std::array<double, 256> exposed_{};
  double contrast_;
  double saturation_;
};

}  // namespace lpcheck
