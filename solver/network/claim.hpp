#pragma once

#include <optional>
#include <vector>

#include "solver/network/network_question.hpp"

namespace lpcheck {

/// What is wanted beyond the verdict.
struct ClaimGoal {
  /// Brackets the share of the premise's volume in which the conclusion fails, until the bracket is this narrow.
  std::optional<double> gap;
};

/// What is known of a claim that was neither proved nor refuted.
struct PartialProof {
  /// At least this share of the box holds no counterexample. The box is the problem's, within the premise's bounds.
  double proved_share = 0;
  /// A few boxes that together hold all that is undecided. Their sides are in the order of the problem's states.
  std::vector<IntervalBox> open_boxes;
};

/// A proof near recorded states alone. It says nothing of the rest of the box.
struct LocalProof {
  /// The recorded states that meet the premise, and how many of them, evenly spaced, were taken as centres.
  std::uint64_t recorded = 0;
  std::size_t centres = 0;
  /// No counterexample lies this close to a centre, with each state in units of its standard deviation on the trace.
  /// The first holds for all centres, and the second for half of them.
  double least_radius = 0;
  double median_radius = 0;
};

/// The outcome is proved, refuted, vacuous or unknown. The first witness is a recorded state if one breaks the claim.
struct ClaimAnswer : NetworkAnswer {
  /// If it is unknown.
  std::optional<PartialProof> partial;
  /// If it is unknown, and there is a trace with states that meet the premise.
  std::optional<LocalProof> local;
  /// If a gap was asked for, and the premise has volume.
  std::optional<Enclosure> violated_volume;
};

/// Decides whether the conclusion holds at every state of the problem that meets the premise. The question is over the
/// problem's names, and has a conclusion. The tally may be null.
ClaimAnswer decide_claim(const NetworkProblem& problem, const Question& claim, const ClaimTally* recorded,
                         const ClaimGoal& goal, const Deadline& deadline);

}  // namespace lpcheck
