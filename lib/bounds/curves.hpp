#pragma once

#include <cstdint>

#include "lib/bounds/enclosure.hpp"

namespace lpcheck {

struct Line {
  double slope = 0;
  double offset = 0;
};

/// Two lines between which a function stays.
struct Relaxation {
  Line lower;
  Line upper;

  static Relaxation flat(Enclosure values) { return {{0, values.low}, {0, values.high}}; }
};

/// A function of one real number.
struct Curve {
  enum class Kind : std::uint8_t {
    kAtLeast,  ///< max(x, limit): ReLU, and half of a clip
    kAtMost,
    kTanh,
    kSigmoid,
    kSilu,
    kSoftplus,
    kExp,
    kLog,
    kSqrt,
    kSquare,
    kReciprocal,
    kSin,
    kCos,
    kErf,
  };

  Kind kind = Kind::kAtLeast;
  double limit = 0;

  [[nodiscard]] bool is_clamp() const { return kind == Kind::kAtLeast || kind == Kind::kAtMost; }
  /// Its values over a bounded `x`; the whole line if it is undefined somewhere there.
  [[nodiscard]] Enclosure image(Enclosure x) const;
  /// `values` is the image of `x`, and is bounded.
  [[nodiscard]] Relaxation relaxed(Enclosure x, Enclosure values) const;
};

}  // namespace lpcheck
