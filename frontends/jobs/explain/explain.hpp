#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "frontends/inputs/analysis.hpp"
#include "solver/rules/resolver.hpp"

namespace lpcheck {

/// What a set of inferred rules says about the state.
struct Explanation {
  struct Clash {
    RuleSet rules;
    Core core;
    std::string text;  ///< the core as one exact formula
  };
  struct Joint {
    Formula formula;  ///< reduced
    std::string text;
    RuleSet dropped;  ///< to resolve a conflict
  };

  /// Of the rules as inferred, before any is dropped.
  Verdict verdict = Verdict::kUnknown;
  std::shared_ptr<const Clash> clash;
  /// There unless a conflict stands or the budget ran out.
  std::shared_ptr<const Joint> joint;
  /// Fails on a conflict that stands.
  Status status = Status::kUndecided;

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
  Explainer(Analysis& analysis, bool resolve);

  [[nodiscard]] Explanation explain(const RuleSet& rules);
  [[nodiscard]] Analysis& analysis() const { return analysis_; }
  [[nodiscard]] const std::optional<Resolver>& resolver() const { return resolver_; }

 private:
  std::shared_ptr<const Explanation::Joint> joint_of(const RuleSet& rules, bool conflicting);
  std::shared_ptr<const Explanation::Clash> clash_of(const RuleSet& core);

  Analysis& analysis_;
  std::optional<Resolver> resolver_;
  std::unordered_map<RuleSet, std::shared_ptr<const Explanation::Joint>, RuleSetHash> joints_;
  std::unordered_map<RuleSet, std::shared_ptr<const Explanation::Clash>, RuleSetHash> clashes_;
};

struct ExplainRequest {
  /// Both as `name=number,name=number`.
  std::optional<std::string> responses;
  std::optional<std::string> state;
  bool resolve = false;
  SolverOptions solver;
};

struct ExplainResult {
  struct NeuronView {
    std::size_t neuron;
    std::optional<Rational> response;
    std::optional<std::size_t> inferred;  ///< nothing for an uncovered response
    std::vector<std::size_t> holding;     ///< the rules that the state satisfies
  };

  ProgramFile file;
  std::vector<std::optional<Formula>> reduced;  ///< by rule number
  std::optional<Point> state;
  bool in_domain = true;
  std::vector<NeuronView> neurons;
  /// Of the inferred rules; from a state alone, of the rules that hold.
  Explanation explanation;
  /// The rules of the conflict that the state breaks.
  RuleSet culprits;
  bool weighted_by_precision = false;
};

ExplainResult explain(const ProgramFile& file, const ExplainRequest& request);

struct StepExplanation {
  std::uint64_t row = 0;
  std::optional<std::string_view> episode;
  std::optional<double> step;
  RuleSet rules;
  Explanation explanation;
  RuleSet culprits;
  /// Whether the state satisfies the joint program, after any resolving. Nothing if the trace has no states.
  std::optional<bool> contains_state;
};

struct ExplainSummary {
  std::uint64_t steps = 0;
  std::uint64_t dropped_rows = 0;
  std::uint64_t conflicts = 0;
  std::uint64_t undecided = 0;
  bool has_states = false;
  std::uint64_t containing_before = 0;
  std::uint64_t containing_after = 0;
  Status status = Status::kPass;
};

struct StepSink {
  std::function<void(const StepExplanation& step)> take;
  /// Called before any wait for more input.
  std::function<void()> flush;
};

/// Explains each step in order; from a pipe, as it arrives.
ExplainSummary explain_trace(Explainer& explainer, const TraceSource& source, const StepSink& sink);

}  // namespace lpcheck
