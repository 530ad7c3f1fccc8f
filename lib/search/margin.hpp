#pragma once

#include <span>
#include <utility>
#include <vector>

#include "lib/logic/and_or_tree.hpp"
#include "lib/network/network.hpp"

namespace lpcheck {

/// By how much a formula over a network's names holds; negative if it does not. It is in plain floating point, so it
/// only suggests witnesses. Each `read` gives the value of a Slot.
class Margin {
 public:
  struct Value {
    double margin = 0;
    /// The sum in the comparison that decides it, and the sign of its effect.
    std::span<const std::pair<Slot, double>> terms;
    double sign = 1;

    bool operator<(const Value& other) const { return margin < other.margin; }
  };

  /// Of a sum with zero.
  struct Comparison {
    std::vector<std::pair<Slot, double>> terms;
    double constant = 0;
    Relation relation = Relation::kEqual;
    /// What the sum is divided by.
    double unit = 1;
    /// The size of the margin where the sum is exactly zero.
    double on_the_limit = kUnderflow;

    template <typename Read>
    [[nodiscard]] double sum(const Read& read) const {
      double total = constant;
      for (const auto& [slot, coefficient] : terms) total += coefficient * read(slot);
      return total;
    }
    [[nodiscard]] Value value_for(double total) const;
  };

  Margin(const Formula& formula, const Network& network);

  template <typename Read>
  [[nodiscard]] Value at(const Read& read) const {
    return tree_.value(Value{-kInfinity}, Value{kLargestValue},
                       [&](const Comparison& one) { return one.value_for(one.sum(read)); });
  }

  /// For setting each comparison's units.
  template <typename Change>
  void change_comparisons(const Change& change) {
    tree_.change_leaves(change);
  }

 private:
  AndOrTree<Comparison> tree_;
};

}  // namespace lpcheck
