#pragma once

#include <vector>

#include "lib/network/enclosure.hpp"

namespace lpcheck {

/// A value as centre + Σ coefficientᵢ εᵢ, give or take `error`. Each noise symbol εᵢ lies from -1 to 1 and is the same
/// in all forms, so what two values have in common cancels in their difference. This is affine arithmetic (Comba and
/// Stolfi, 1993), also known as zonotopes. Rounding is added to the error.
///
/// Unlike lib/reach's forms, which never change, this one is a sum in the making: a neuron's hundreds of terms are
/// added in place, and their rounding is paid for once.
struct AffineForm {
  double centre = 0;
  /// Those after the last are zero.
  std::vector<double> coefficients;
  double error = 0;
  /// At least the sum of the sizes of all its parts; infinite if the value may be no number.
  double magnitude = 0;
  /// radius(), as settle() found it.
  double reach = 0;

  /// Anywhere in the range, with no symbol.
  void assign(Enclosure range);
  void add(const AffineForm& other, double weight);
  void add(Enclosure offset);
  /// Pays for the rounding of so many additions since assign(), and for weights that were themselves rounded.
  void settle(std::size_t additions);
  /// Turns the error into a symbol that no form has yet.
  void name_error(std::size_t symbol);

  /// At least the sum of the sizes of the error and of the coefficients from this one on.
  [[nodiscard]] double radius(std::size_t first_symbol = 0) const;
  /// Once it is settled. Enclosure::undefined() unless it is bounded.
  [[nodiscard]] Enclosure range() const;
  [[nodiscard]] double coefficient(std::size_t symbol) const {
    return symbol < coefficients.size() ? coefficients[symbol] : 0;
  }
  /// At most the share of the box in which it exceeds the level, given that the first symbols are the box's sides.
  [[nodiscard]] double share_above(double level, std::size_t sides) const;
};

AffineForm difference_of(const AffineForm& a, const AffineForm& b);

}  // namespace lpcheck
