#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "lib/interpret/judge.hpp"
#include "lib/logic/formula.hpp"

namespace lpcheck {

struct Answer {
  Verdict verdict = Verdict::kUnknown;
  /// For a satisfiable formula, a value for each of its variables, replayed by the solver-free evaluator.
  Point witness;
};

/// Z3 for linear real arithmetic, under one budget of time for all its questions. Not for use by two threads at once.
class Solver {
 public:
  /// Once Z3 has worked for `seconds`, every answer is unknown. Nothing means no limit.
  explicit Solver(std::optional<double> seconds = std::nullopt);
  ~Solver();
  Solver(const Solver&) = delete;
  Solver& operator=(const Solver&) = delete;

  [[nodiscard]] Answer solve(const Formula& formula);
  [[nodiscard]] Verdict check(const Formula& formula) { return solve(formula).verdict; }

  /// Keeps a formula for check_together(), which reuses what it learns from one question in the next.
  [[nodiscard]] std::size_t remember(const Formula& formula);
  [[nodiscard]] Verdict check_together(std::span<const std::size_t> remembered);

  /// The greatest value of `objective` where a satisfiable formula holds. It must be bounded there, and the formula
  /// must have no strict comparison, on which Z3's optimiser is wrong. A plain check confirms the value.
  [[nodiscard]] std::optional<Rational> maximum(const Formula& closed, const Linear& objective);

  /// Charges the budget for search done outside Z3, and tells whether any is left.
  bool spend(double seconds);

 private:
  struct Z3;
  std::unique_ptr<Z3> z3_;
};

}  // namespace lpcheck
