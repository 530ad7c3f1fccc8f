#pragma once

#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/logic/formula.hpp"
#include "lib/network/network.hpp"
#include "lib/trace/bits.hpp"
#include "lib/trace/trace.hpp"

/// How the steps of a log fare under claims. One pass serves any number of them.
namespace lpcheck {

struct TalliedClaim {
  /// Where the responses and actions that it names come from.
  enum class Values : bool { kRecorded, kComputed };

  Formula premise;
  /// What a witness satisfies.
  Formula sought;
  /// The states that a verdict on it speaks of.
  Formula domain;
  Values values = Values::kRecorded;
};

struct TraceState {
  /// In the order of the tally's states.
  std::vector<double> state;
  std::string place;
  /// The responses and actions that the claim names, where they are kept.
  std::vector<std::pair<std::string, double>> outputs;

  [[nodiscard]] Point exact_state(std::span<const std::string> names) const;
};

/// Evenly spaced steps from a stream of any length: all of a short one, and otherwise some hundreds.
struct EvenSample {
  std::vector<TraceState> steps;
  std::uint64_t seen = 0;
  std::uint64_t stride = 1;
};

/// Computed values come from the plain evaluator, so a step only suggests a witness, which a replay must confirm.
struct ClaimTally {
  /// The steps that meet the premise and those that are sought, and how many of each lie outside the domain. For a
  /// network with memory, a step is also outside if an earlier one of its episode was.
  std::uint64_t meeting = 0;
  std::uint64_t meeting_outside = 0;
  std::uint64_t sought = 0;
  std::uint64_t sought_outside = 0;
  /// The same two counts for each episode that has any, by its number.
  std::map<std::size_t, std::pair<std::uint64_t, std::uint64_t>> by_episode;
  /// The first thousand that are sought, with their outputs.
  std::vector<TraceState> examples;

  // For computed values, of the steps within the domain.
  /// The first few hundred different ones that are sought. For a network with memory there are only a few, and each
  /// has the states of its whole episode so far, one after another.
  std::vector<TraceState> first_witnesses;
  EvenSample witnesses;
  EvenSample premised;
  /// Each state's standard deviation over all steps.
  std::vector<double> spreads;
};

struct TallyRequest {
  /// With a network, its inputs.
  std::vector<std::string> states;
  std::vector<TalliedClaim> claims;
  /// It is needed for computed values. If it has memory, it follows each episode from a reset.
  const Network* network = nullptr;
  /// Later steps of an episode count for nothing in computed values.
  std::optional<std::size_t> most_steps;
  /// How many more than usual of the first witnesses to keep.
  std::size_t more_witnesses = 0;
  /// What else to read. These columns come first in a batch.
  ScanRequest scan;
  /// Sees each batch in order, with the steps that meet the first claim's premise.
  std::function<void(const Batch& batch, const Bits& meeting)> visit;
};

struct Tallies {
  /// One for each claim.
  std::vector<ClaimTally> claims;
  ScanSummary scan;
};

Tallies tally_claims(const Trace& trace, TallyRequest request);

/// Sets what is not finite to zero, since predicates take nothing else, and gives the steps where all values are.
Bits defined_steps(std::vector<std::vector<double>>& columns, std::size_t rows);

}  // namespace lpcheck
