#pragma once

#include <span>
#include <vector>

#include "lib/reach/closed_loop.hpp"

namespace lpcheck::reach {

/// What is known of a formula over a set. They are in order, so `and` is the least and `or` the greatest.
enum class Truth : std::uint8_t { kNowhere, kUnknown, kEverywhere };

/// A formula as comparisons of some quantities with numbers.
class Condition {
 public:
  struct Comparison {
    std::size_t quantity;
    Relation relation;
    Enclosure threshold;
    /// Over the box of starts, in exact arithmetic. Rounding could not settle a start that touches the threshold.
    Truth at_start;

    [[nodiscard]] Truth over(Enclosure range) const;
  };

  /// Adds the quantities to `expressions`, which is the plant's or a copy of it.
  Condition(const Formula& formula, const ClosedLoop& loop, Expressions& expressions);

  [[nodiscard]] const std::vector<Expr>& quantities() const { return quantities_; }
  [[nodiscard]] const std::vector<Comparison>& comparisons() const { return comparisons_; }

  /// Given that of each comparison.
  [[nodiscard]] Truth truth(std::span<const Truth> comparisons) const;
  /// Given the range of each quantity.
  [[nodiscard]] Truth over(std::span<const Enclosure> ranges) const;
  /// By how much it holds for these values of the quantities; negative if it does not.
  [[nodiscard]] double margin(std::span<const double> values) const;

 private:
  struct Clause {
    bool needs_all = true;
    std::vector<std::size_t> comparisons;
    std::vector<Clause> clauses;

    /// The least or the greatest of its parts' values.
    template <typename Value, typename OfComparison>
    Value value(Value least, Value greatest, const OfComparison& of_comparison) const;
  };

  void add(const Formula& formula, Clause& to, const ClosedLoop& loop, Expressions& expressions);

  std::vector<Expr> quantities_;
  std::vector<Comparison> comparisons_;
  Clause root_;
};

}  // namespace lpcheck::reach
