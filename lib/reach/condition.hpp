#pragma once

#include <span>
#include <vector>

#include "lib/logic/and_or_tree.hpp"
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
  /// Gives its position among the comparisons.
  std::size_t add(const Atom& written, const ClosedLoop& loop, Expressions& expressions);

  std::vector<Expr> quantities_;
  std::vector<Comparison> comparisons_;
  AndOrTree<std::size_t> root_;
};

}  // namespace lpcheck::reach
