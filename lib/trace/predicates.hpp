#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/logic/interval.hpp"
#include "lib/trace/bits.hpp"

namespace lpcheck {

/// The doubles whose shortest decimals lie in an interval. They are consecutive, so two comparisons of doubles
/// decide exactly whether a trace's value is inside.
struct DoubleRange {
  double low;
  double high;

  static DoubleRange of(const Interval& interval);
  [[nodiscard]] bool contains(double value) const { return value >= low && value <= high; }
  auto operator<=>(const DoubleRange&) const = default;
};

/// Formulas compiled to be evaluated exactly on many steps at once. Shared atoms and sums are evaluated once.
class Predicates {
 public:
  /// `columns` names the columns of the batches to come, in order.
  explicit Predicates(std::vector<std::string> columns) : columns_(std::move(columns)) {}

  /// Gives the position of the formula's bits in the result of evaluate().
  std::size_t add(const Formula& formula);
  [[nodiscard]] std::vector<Bits> evaluate(const std::vector<std::vector<double>>& columns, std::size_t rows) const;

 private:
  struct Node {
    Formula::Kind kind;
    std::vector<std::size_t> operands;
    /// Of an atom over one column. An atom over several is evaluated with its sum.
    std::optional<std::size_t> column;
    DoubleRange range{};
  };
  /// Columns with their coefficients, of which the first is positive.
  using Sum = std::vector<std::pair<std::size_t, Rational>>;
  /// The nodes that compare one sum, by their relation and constant.
  using Comparisons = std::map<std::pair<Relation, Rational>, std::size_t>;

  std::size_t add_atom(const Atom& atom);
  std::size_t push(Node node);
  [[nodiscard]] std::size_t column_of(const std::string& variable) const;
  static void evaluate_sum(const Sum& sum, const Comparisons& comparisons,
                           const std::vector<std::vector<double>>& columns, std::size_t rows, std::vector<Bits>& bits);

  std::vector<std::string> columns_;
  std::vector<Node> nodes_;
  std::map<Threshold, std::size_t> thresholds_;
  std::map<Sum, Comparisons> sums_;
};

}  // namespace lpcheck
