#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/network/enclosure.hpp"

namespace lpcheck {

struct Line {
  double slope = 0;
  double offset = 0;
};

/// What bounds need to know of a function with a continuous derivative, or of rounding, whose second derivative is
/// unbounded wherever it jumps.
struct SmoothFunction {
  /// By the C library, to within 64 units in the last place. Outside its domain it is NaN or infinite.
  double (*value)(double x);
  /// Its values over `x`, given that `ends` holds those at both ends. The whole line if there is a pole between.
  Enclosure (*image)(Enclosure x, Enclosure ends);
  /// Its second derivative over `x`, where its values lie in `y`.
  Enclosure (*second_derivative)(Enclosure x, Enclosure y);
  /// Its values are whole numbers within a half of x.
  bool rounds = false;

  [[nodiscard]] Enclosure at(double x) const;
};

/// A continuous function follows `line` from `start` up to the start of the next piece.
struct LinearPiece {
  double start;
  Line line;

  [[nodiscard]] Enclosure at(double x) const;
};
/// In ascending order. The first starts at minus infinity.
using LinearPieces = std::vector<LinearPiece>;

/// A function of one real number, either smooth or piecewise linear.
class Activation {
 public:
  /// The function must outlive it.
  explicit Activation(const SmoothFunction& smooth) : smooth_(&smooth) {}
  explicit Activation(LinearPieces pieces);

  /// Null if it is piecewise linear.
  [[nodiscard]] const SmoothFunction* smooth() const { return smooth_; }
  /// The pieces that `x` reaches into; one if it is linear there, and none if it is smooth.
  [[nodiscard]] std::span<const LinearPiece> pieces_over(Enclosure x) const;
  /// Its values over `x`, whose ends may be infinite. A smooth function gives Enclosure::undefined() unless they are
  /// all finite.
  [[nodiscard]] Enclosure image(Enclosure x) const;

 private:
  const SmoothFunction* smooth_ = nullptr;
  LinearPieces pieces_;
  /// Set if it is the identity between two limits, as ReLU is. Its image then takes no branch that could be
  /// mispredicted, which saves a tenth of the time to certify a ReLU network.
  std::optional<Enclosure> limits_;
};

}  // namespace lpcheck
