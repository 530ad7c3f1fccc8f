#pragma once

#include <vector>

#include "lib/bounds/state_box.hpp"
#include "lib/network/network.hpp"
#include "lib/support/random.hpp"

/// For use inside for_all().
namespace lpcheck::test {

Random drawn_random();
Enclosure random_side(Random& random);
/// Often on a face of the box.
std::vector<double> state_in(const IntervalBox& box, Random& random);
/// Over x0, x1, ..., with the half-width in tenths.
StateBox box_of_halfwidth(std::size_t sides, int halfwidth);

/// Two or three layers, each of any kind that an imported network may have. Its first output is named y, and its last
/// z.
struct RandomNetwork {
  enum class Layers : std::uint8_t { kAny, kPiecewiseLinear, kRelu };
  struct Size {
    int widest = 6;
    /// Each layer's weights are scaled by up to this power of ten, either way.
    double decades = 0;
  };
  explicit RandomNetwork(Random& random, Layers layers = Layers::kAny) : RandomNetwork(random, layers, Size()) {}
  RandomNetwork(Random& random, Layers layers, Size size);

  /// By the evaluator that records policies, which shares no arithmetic with the bounds.
  [[nodiscard]] std::vector<double> at(const std::vector<double>& state) const;

  Network network;
  NodeId output = 0;
  std::vector<ValueId> outputs;
};

}  // namespace lpcheck::test
