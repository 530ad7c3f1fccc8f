#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "solver/rules/core.hpp"
#include "solver/rules/half_spaces.hpp"

namespace lpcheck {

/// Whether the formula has so many long sums that Z3, whose exact numbers grow with each of them, would take minutes to
/// describe its region.
bool is_dense(const Formula& formula);

/// Decides clauses over many long sums. It intersects their inequalities in floating point with checked rounding, and
/// branches on each choice that the point found does not satisfy. Z3 takes what that leaves open.
class DenseSearch {
 public:
  struct Result {
    Verdict verdict = Verdict::kUnknown;
    /// It satisfies the clauses exactly.
    Point witness;
    /// For a conflict that needed no branching.
    std::optional<Core> core;
  };

  /// Both must outlive it.
  DenseSearch(Solver& solver, const Program& program);

  /// Seed 0 finds a witness near the states' means, and other seeds find others.
  [[nodiscard]] Result solve(const Core& clauses, std::uint64_t seed = 0);

 private:
  struct Inequality {
    Clause clause;
    std::vector<double> normal;
    int outward;
    double bound;
  };
  /// All of them must hold.
  struct Branch {
    std::vector<Inequality> inequalities;
    std::vector<Formula> others;
  };

  void add(const Clause& clause, Branch& branch) const;
  [[nodiscard]] Result search(const Branch& branch, const SearchFrame& frame);
  [[nodiscard]] Result meet(const std::vector<Inequality>& inequalities, const SearchFrame& frame);
  [[nodiscard]] std::optional<Point> short_point(const std::vector<double>& values, const Formula& formula) const;
  [[nodiscard]] Result ask_z3(const Formula& formula);

  Solver& solver_;
  SearchFrame frame_;
  std::map<std::string, std::size_t> variables_;
};

}  // namespace lpcheck
