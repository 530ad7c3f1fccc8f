#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include "solver/programs/analysis.hpp"
#include "solver/rules/resolver.hpp"

namespace lpcheck {

/// What a set of inferred rules says about the state.
struct Explanation {
  struct Clash {
    RuleSet rules;
    Core core;
    std::string text;  ///< the core as one exact formula, or for calibrated slabs its rules by name
  };
  struct Joint {
    /// Reduced. Nothing for calibrated slabs, whose text names the rules, as a query does.
    std::optional<Formula> formula;
    std::string text;
    RuleSet dropped;  ///< to resolve a conflict
    bool is_proved_best = true;
  };

  /// Of the rules as inferred, before any is dropped.
  Verdict verdict = Verdict::kUnknown;
  std::shared_ptr<const Clash> clash;
  /// There unless a conflict stands or the budget ran out.
  std::shared_ptr<const Joint> joint;
  /// Fails on a conflict that stands.
  Status status = Status::kUndecided;

  /// Whether no lighter rules could have been dropped; nothing unless a conflict was resolved.
  [[nodiscard]] std::optional<bool> proved_best() const {
    return joint && verdict == Verdict::kUnsat ? std::optional(joint->is_proved_best) : std::nullopt;
  }
  /// consistent, conflict, resolved or unknown.
  [[nodiscard]] std::string_view word() const {
    if (status == Status::kUndecided) return "unknown";
    return verdict == Verdict::kSat ? "consistent" : joint ? "resolved" : "conflict";
  }
};

/// Explains joint programs, remembering a bounded number of them. The analysis must outlive it.
class Explainer {
 public:
  /// With `resolve`, a conflict's least trustworthy rules are dropped.
  Explainer(Analysis& analysis, std::optional<ResolveEffort> resolve);

  /// `is_witnessed` says that a state of the domain is known to satisfy all the rules, so the solver need not look.
  [[nodiscard]] Explanation explain(const RuleSet& rules, bool is_witnessed);
  /// Counted as for the pair conflict rate: a rule that no state satisfies conflicts with every other neuron.
  [[nodiscard]] std::uint64_t conflicting_pairs(const RuleSet& rules);
  [[nodiscard]] Analysis& analysis() const { return analysis_; }
  [[nodiscard]] const std::optional<Resolver>& resolver() const { return resolver_; }

 private:
  [[nodiscard]] std::string as_query(const RuleSet& rules) const;
  std::shared_ptr<const Explanation::Joint> joint_of(const RuleSet& rules, bool conflicting);
  std::shared_ptr<const Explanation::Clash> clash_of(const RuleSet& core);

  Analysis& analysis_;
  std::optional<Resolver> resolver_;
  bool names_rules_;
  std::size_t cache_capacity_;
  std::unordered_map<RuleSet, std::shared_ptr<const Explanation::Joint>, RuleSetHash> joints_;
  std::unordered_map<RuleSet, std::shared_ptr<const Explanation::Clash>, RuleSetHash> clashes_;
};

}  // namespace lpcheck
