#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "lib/network/enclosure.hpp"

/// The model of the runtime, which docs/proofs.md states for users. Each value that a runtime computes is the exact
/// function of the operands that it computed, plus an error within a bound. Every prover and the proof checker take
/// that bound from here. An error of zero is within it, so what is proved of the runtime holds of the reals too.
namespace lpcheck {

class Graph;
struct Slot;

/// What a proof covers.
enum class Arithmetic : std::uint8_t {
  kRuntime,  ///< any evaluation in the model's own types
  kReal,
};

/// The type in which a node is computed, from fine to coarse.
enum class Precision : std::uint8_t { kExact, kFloat64, kFloat32, kFloat16 };

struct FloatFormat {
  std::string_view name;
  int digits;
  /// The most that one rounding changes a value by, relative to it.
  double unit;
  /// The most that one underflow loses. Processors may flush a float32 to zero, and do not flush a float16.
  double underflow;
  double greatest;

  /// Whether it is a normal number of this type, or zero.
  [[nodiscard]] bool holds(double x) const;
  /// Whether a result of this size may round to infinity.
  [[nodiscard]] bool overflows_at(double size) const { return !(size <= greatest * (1 + unit / 4)); }
};

inline const FloatFormat& format_of(Precision precision) {
  static constexpr std::array<FloatFormat, 4> kFormats{{{"real", 53, 0, 0, kLargestValue},
                                                        {"float64", 53, 0x1p-53, 0x1p-900, kLargestValue},
                                                        {"float32", 24, 0x1p-24, 0x1p-126, 0x1.fffffep127},
                                                        {"float16", 11, 0x1p-11, 0x1p-24, 65504}}};
  return kFormats[static_cast<std::size_t>(precision)];
}

/// How far one value may be from the exact function of its operands. Errors are counted in the format's units.
struct Rounding {
  /// Exact if the value never rounds or overflows.
  Precision precision = Precision::kExact;
  /// Set for a sum whose every step is correctly rounded. Such steps keep the order of numbers, so at an end of its
  /// range that has at most two terms, which like their sum are numbers of the type, it is exact.
  bool is_monotone = false;
  bool is_never_negative = false;
  /// Times the sizes of all its terms if it is a sum, and otherwise times its own size.
  float relative = 0;
  float absolute = 0;
  /// Times the size of an activation's operand.
  float of_operand = 0;

  [[nodiscard]] bool rounds() const { return precision != Precision::kExact; }
  [[nodiscard]] const FloatFormat& format() const { return format_of(precision); }
  [[nodiscard]] double error(double size, double operand_size = 0) const {
    // This pays for the rounding of the sizes, and of the lines below.
    constexpr double kSlack = 1 + 0x1p-20;
    const FloatFormat& type = format();
    const double of_size = size == 0 ? 0 : relative * (type.unit * size + 2 * type.underflow);
    return kSlack * (of_size + type.unit * (absolute + of_operand * operand_size));
  }
};

/// The relative error, in units, of a sum of so many products that are not zero and a constant, in any order.
float rounding_of_sum(Precision precision, std::size_t products);
/// Of an element that is no copy.
Rounding rounding_of(const Graph& graph, Slot element);

double nearest_float16(double value);

}  // namespace lpcheck
