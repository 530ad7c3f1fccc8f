#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/trace/trace.hpp"
#include "solver/network/proved_bounds.hpp"
#include "solver/network/rule_inference.hpp"
#include "solver/recurrent/windows.hpp"
#include "solver/rules/rule_judge.hpp"
#include "solver/z3/question.hpp"

namespace lpcheck {

/// The bracket on the share of conflicts is tightened until it meets both the gap and the limit.
struct CertificateGoal {
  /// The widest that it may be.
  std::optional<double> gap;
  /// A share that it must lie wholly on one side of. Only with this is vacuity looked for.
  std::optional<double> limit;
  /// The most witnesses that will be printed, for which time is left.
  std::size_t witnesses_listed = 0;
  /// For a network with memory, the most steps after a reset. Nothing means any number.
  std::optional<std::size_t> most_steps;
};

/// What leads up to the witnesses about a network with memory. Each ends with the witness itself.
struct WitnessHistories {
  recurrent::History conflict;
  std::map<RuleSet, std::shared_ptr<const recurrent::History>> clashes;
  /// By neuron.
  std::map<std::size_t, recurrent::History> uncovered;
};

/// What is proved about the rules that a network's responses infer, over a box. If the network has memory, a
/// state counts as conflicting, or as inferring a rule, if it does so after some history.
struct Certificate {
  /// Whether some state gives a response that no `when` line covers, and if so that response.
  struct Uncovered {
    Answer answer;
    double response = 0;
  };

  /// Bounds on the share of the box, within the domain, in which the inferred rules conflict. Nothing if the domain has
  /// no volume there.
  std::optional<Enclosure> volume;
  /// How many parts of the box were bounded.
  std::uint64_t boxes = 0;
  bool gap_reached = false;
  std::uint64_t samples = 0;
  std::uint64_t conflicting_samples = 0;
  /// Of the claim that no state conflicts.
  QueryOutcome outcome = QueryOutcome::kUnknown;
  /// Satisfiable, with a witness, if any state conflicts.
  Answer conflict;
  /// The place in the trace of that witness, if it is a recorded state.
  std::optional<std::string> conflict_recorded_at;
  /// Rules that cannot hold together: two of different neurons, or an unsatisfiable one.
  std::vector<RuleInference> clashes;
  /// Both by neuron.
  std::vector<NeuronBounds> bounds;
  std::vector<Uncovered> uncovered;
  /// Whether two neurons each infer two or more rules in the box.
  Verdict informative = Verdict::kUnknown;
  /// Both only for a network with memory. The box holds that after any history, and its sides may be infinite.
  std::optional<IntervalBox> memory;
  WitnessHistories histories;

  /// The first `count` of the clashes: those that are inferred, then the unknown ones, then the rest.
  [[nodiscard]] std::vector<const RuleInference*> leading_clashes(std::size_t count) const;
  /// Whether no clash is inferred in real arithmetic, and rounding keeps some from being ruled out.
  [[nodiscard]] bool is_left_to_rounding() const;
  /// Each gives nothing if it is undecided.
  [[nodiscard]] std::optional<bool> conflict_free() const;
  [[nodiscard]] std::optional<bool> share_is_at_most(double limit) const;

  /// The bracket, the samples and the search for a conflict are separate proofs. It is a SelfCheckError if one finds a
  /// conflict where another has ruled it out. `is_proved_free` tells of a proof that is not yet in `conflict`.
  void require_agreement(bool is_proved_free) const;
};

/// For a network with or without memory. The trace's states are tried too; it may be null. What the deadline cuts short
/// is wider or unknown, and still sound.
Certificate prove_certificate(RuleJudge& judge, const NetworkProblem& problem, const CertificateGoal& goal,
                              const Trace* trace, const Deadline& deadline);

/// For a picture of a network without memory: the bracket after a brief search, and the largest boxes in which every
/// state conflicts.
struct ConflictRegions {
  std::optional<Enclosure> volume;
  std::vector<IntervalBox> boxes;
};
ConflictRegions prove_conflict_regions(RuleJudge& judge, const NetworkProblem& problem, double gap,
                                       const Deadline& deadline);

}  // namespace lpcheck
