#pragma once

#include <map>
#include <memory>
#include <vector>

#include "lib/interpret/slab_exchange.hpp"
#include "solver/rules/core.hpp"
#include "solver/rules/half_spaces.hpp"

namespace lpcheck {

/// Decides without Z3 whether rules meet, where each is a conjunction of linear inequalities. A calibrated program has
/// thousands of rules and millions of pairs, but few directions that they bound. Unknown answers are left to Z3.
class Polyhedra {
 public:
  /// Null unless all rules are such conjunctions and the domain is a box. The program must outlive it.
  static std::shared_ptr<Polyhedra> of(const Program& program);

  /// Like all verdicts here, within the program's ranges.
  [[nodiscard]] Verdict alone(RuleNumber rule) const;
  /// For two rules that are satisfiable alone.
  [[nodiscard]] Verdict both(RuleNumber a, RuleNumber b, const Solver& budget);

  struct Joint {
    Verdict verdict = Verdict::kUnknown;
    /// For a conflict, predicates of which none can be left out, each as its rule and its place there. If unknown,
    /// those that seem to conflict.
    std::vector<std::pair<RuleNumber, std::size_t>> clashing;
    RuleSet rules_of_core;
  };
  /// The answer stands until the next call.
  [[nodiscard]] const Joint& together(const RuleSet& rules);
  [[nodiscard]] Core core_of(const Joint& joint) const;
  /// The same predicates over the shared axes alone, if there are any. They conflict just if the core does, and Z3 is
  /// far quicker on them.
  [[nodiscard]] Formula over_axes(const Core& core) const;

 private:
  /// An interval of one direction.
  struct Side {
    std::size_t direction;
    Interval interval;
  };
  struct Inequality {
    RoundedHalfSpace half_space;
    RuleNumber rule;  ///< kNoRule for a range
    std::size_t clause;
  };
  struct Polyhedron {
    std::vector<Inequality> inequalities;
    std::vector<Side> sides;
    bool is_box = true;
  };
  /// A sum's coefficients, by variable.
  using Coefficients = std::map<std::size_t, Rational>;

  explicit Polyhedra(const Program& program);
  bool add(const Core& clauses, RuleNumber rule, Polyhedron& polyhedron);
  /// Sums that are multiples of each other share a direction. The first directions are the variables themselves.
  std::size_t direction_of(const Coefficients& sum);
  [[nodiscard]] std::vector<Inequality> inequalities_of(const RuleSet& rules) const;
  [[nodiscard]] Intersection search(const std::vector<Inequality>& inequalities) const;
  void note_witness(const std::vector<double>& point);
  void search_along_axes();
  void prepare_exchange();
  [[nodiscard]] Intersection search_by_exchange(const RuleSet& rules, const std::vector<Inequality>& inequalities);

  const Program& program_;
  std::vector<RuleRef> refs_;
  std::map<std::string, std::size_t> variables_;
  SearchFrame frame_;
  std::map<Coefficients, std::size_t> directions_;
  /// By direction, with 1 as the first coefficient.
  std::vector<std::vector<double>> normals_;
  /// By direction, as the first rule with it has it. Its numbers are short.
  std::map<std::size_t, Coefficients> written_;
  /// If every direction is a mix of the program's axes: each axis's own variable. Normals then have only those.
  std::vector<std::size_t> axis_variables_;
  /// Set if each neuron's rules are slabs of one direction. By neuron, their half width, or 0 if it has none.
  std::unique_ptr<SlabExchange> exchange_;
  std::vector<double> half_widths_;
  RuleSet last_rules_;
  Joint last_joint_;
  Polyhedron ranges_;
  std::vector<Polyhedron> rules_;
  /// For each rule, those with which it is known to share a state.
  std::vector<Bits> witnessed_;
};

}  // namespace lpcheck
