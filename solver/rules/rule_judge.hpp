#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "solver/rules/core.hpp"
#include "solver/rules/reduction.hpp"

namespace lpcheck {

class Polyhedra;

enum class Engine : std::uint8_t {
  kAuto,  ///< compares boxes exactly, once Z3 has proved them equal to their rules; asks Z3 about the rest
  kZ3,    ///< asks Z3 about every pair and every distinct joint program
};

/// Decides which of a program's rules can hold together within its domain. Under Engine::kAuto, those of a calibrated
/// program are left as they are written, and go to Z3 only where Polyhedra cannot decide. The program must outlive it.
class RuleJudge : public ConflictJudge {
 public:
  RuleJudge(const Program& program, Solver& solver, Engine engine);

  [[nodiscard]] const PairVerdicts& pairs() override;
  [[nodiscard]] JointChecks joint_checks() override;
  [[nodiscard]] Verdict decide(const RuleSet& rules) override;
  [[nodiscard]] RuleSet core(const RuleSet& rules) override;

  [[nodiscard]] const Program& program() const { return program_; }
  [[nodiscard]] const Domain& domain() const { return domain_; }
  [[nodiscard]] Solver& solver() const { return solver_; }
  [[nodiscard]] const std::vector<RuleRef>& refs() const { return refs_; }
  [[nodiscard]] const Formula& formula(RuleNumber rule) const { return program_.rule(refs_[rule]).formula; }

  [[nodiscard]] Verdict alone(RuleNumber rule) const { return verdicts_.alone[rule]; }
  /// For two rules, of one neuron or of two.
  [[nodiscard]] Verdict both(RuleNumber a, RuleNumber b);
  /// Whether pairs() lists the two as conflicting.
  [[nodiscard]] bool clash(RuleNumber a, RuleNumber b) const { return clashes_[a].test(b); }
  /// How many of their pairs it lists so.
  [[nodiscard]] std::uint64_t clashes_among(const RuleSet& rules);
  /// Proved equivalent to the rule; nothing if the budget ran out.
  [[nodiscard]] const std::optional<Formula>& reduced(RuleNumber rule) const { return reduced_[rule]; }
  /// The conjunction of rules that do not conflict, reduced.
  [[nodiscard]] std::optional<Formula> reduced_joint(const RuleSet& rules);
  /// The predicates that make conflicting rules conflict, confirmed by Z3 or by a certificate of Farkas's.
  [[nodiscard]] std::optional<Core> clashing_predicates(const RuleSet& rules);

 private:
  [[nodiscard]] Verdict ask_z3(const RuleSet& rules);
  [[nodiscard]] Verdict decide_polyhedra(const RuleSet& rules);
  [[nodiscard]] RuleSet last_small_core(const RuleSet& rules) const;
  [[nodiscard]] bool are_boxes(const RuleSet& rules) const;

  const Program& program_;
  Solver& solver_;
  Engine engine_;
  Domain domain_;
  std::vector<RuleRef> refs_;
  std::vector<std::optional<Formula>> reduced_;
  std::vector<std::optional<Box>> boxes_;  ///< clipped to the ranges; none under Engine::kZ3
  std::vector<std::uint64_t> bounded_;     ///< by rule, bits for the variables of its box before it was clipped
  std::shared_ptr<Polyhedra> polyhedra_;
  PairVerdicts verdicts_;
  std::vector<Bits> clashes_;                         ///< filled by pairs()
  std::vector<std::optional<std::size_t>> switches_;  ///< of each rule, then of the domain
  std::unordered_map<RuleSet, Verdict, RuleSetHash> decided_;
  std::unordered_map<RuleSet, RuleSet, RuleSetHash> core_of_;
  std::vector<RuleSet> large_cores_;
};

}  // namespace lpcheck
