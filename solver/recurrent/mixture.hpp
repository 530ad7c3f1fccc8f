#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "lib/bounds/elements.hpp"

namespace lpcheck::recurrent {

/// A value written out as a polynomial, or as a quotient of two, that is linear in each earlier value.
///
/// A recurrent cell mixes its old memory with something new: a GRU as n + z (h - n), and a conductance-based neuron as
/// a weighted mean. Intervals and linear relaxations both lose the fact that the mixture lies between its parts, and
/// then no range for the memory closes. A function that is linear in each variable has its extremes at corners.
class Mixture {
 public:
  struct Found;
  /// `ranges` holds those of the values that depend on no input.
  static Found find_all(std::span<const Element> elements, std::span<const Enclosure> ranges);

  /// How far rounding takes the numerator, the denominator and the quotient of those from what is written out.
  struct Drift {
    double numerator = 0;
    double denominator = 0;
    double quotient = 0;
  };
  /// `ranges` is by value, and `plain` is a bounded range that the result lies within.
  [[nodiscard]] Enclosure narrowed(Enclosure plain, std::span<const Enclosure> ranges, Drift drift) const;

 private:
  /// The coefficient of each product of values, which are in ascending order.
  using Polynomial = std::map<std::vector<ValueId>, Enclosure>;
  class Expander;
  struct Monomial {
    std::vector<ValueId> own_factors;
    /// A bit for each of `shared_`.
    unsigned shared_factors = 0;
    Enclosure in_numerator;
    Enclosure in_denominator;
  };

  /// The denominator is empty unless it is a quotient.
  Mixture(const Polynomial& numerator, const Polynomial& denominator);

  /// Of numerator - level × denominator.
  [[nodiscard]] Enclosure excess(double level, std::span<const Enclosure> shared,
                                 std::span<const Enclosure> ranges) const;

  /// The values that several monomials have, whose corners are tried.
  std::vector<ValueId> shared_;
  std::vector<Monomial> monomials_;
  /// For a quotient.
  std::optional<ValueId> divisor_;
};

struct Mixture::Found {
  /// By value, for each element whose range this can narrow.
  std::map<ValueId, Mixture> mixtures;
  /// The values that were multiplied out, and so are no variables of later polynomials.
  std::set<ValueId> expanded;
};

}  // namespace lpcheck::recurrent
