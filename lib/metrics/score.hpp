#pragma once

#include <limits>
#include <map>
#include <string>
#include <vector>

#include "lib/interpret/judge.hpp"
#include "lib/metrics/sampled_steps.hpp"
#include "lib/trace/trace.hpp"

namespace lpcheck {

/// How often something happened, and where first.
struct Occurrences {
  std::uint64_t steps = 0;
  std::string first_place;

  void merge(const Occurrences& later);
};

struct RuleTally {
  std::uint64_t inferred = 0;
  std::uint64_t holds = 0;    ///< steps whose state satisfies the rule
  std::uint64_t correct = 0;  ///< steps at which it is both inferred and satisfied
  /// Over the steps that infer the rule, the sum of the number of its conjuncts that hold.
  std::uint64_t conjuncts_held = 0;
  std::uint64_t conflicts_inside = 0;  ///< conflicting steps whose state satisfies the rule

  void merge(const RuleTally& other);
};

struct NeuronTally {
  Occurrences uncovered;
  double lowest = std::numeric_limits<double>::infinity();
  double highest = -std::numeric_limits<double>::infinity();
  std::uint64_t conflicting_steps = 0;  ///< steps at which its rule is part of a conflict
  std::uint64_t conflicting_pairs = 0;  ///< the other neurons that it conflicts with, summed over steps

  void merge(const NeuronTally& later);
};

struct ConflictTally {
  std::uint64_t steps = 0;
  /// For each rule of the conflict, the steps whose state breaks it. Empty if the trace has no states.
  std::vector<std::uint64_t> broken;

  void merge(const ConflictTally& other);
};

/// The sums behind the rates, for an episode, a block of steps or a whole trace.
struct StepTally {
  /// Shares of conjuncts are counted in this unit, the least common multiple of 1 to 16, so that their sums are whole
  /// numbers and do not depend on how the trace was cut into batches.
  static constexpr double kAccuracyUnit = 720720;

  std::uint64_t steps = 0;
  std::uint64_t conflicting = 0;
  std::uint64_t unknown = 0;
  std::uint64_t uncovered = 0;
  std::uint64_t conflicting_pairs = 0;  ///< pairs of neurons, summed over steps
  std::uint64_t unknown_pairs = 0;
  std::uint64_t containing = 0;  ///< steps whose state satisfies the joint program
  double accuracy = 0;           ///< summed over steps and neurons

  void merge(const StepTally& other);
};

/// Equal blocks of consecutive steps. Their length doubles as the trace grows, so there are at most 64.
struct Blocks {
  std::uint64_t length = 1;
  std::vector<StepTally> tallies;

  void make_room(std::uint64_t steps);
};

/// Everything that one pass over a trace tells about a program.
struct Score {
  ScanSummary scan;
  /// Whether the trace has every variable that the program uses. Without them only inferences are tallied.
  bool has_states = false;
  StepTally total;
  std::vector<StepTally> episodes;  ///< in the order of scan.episodes
  Blocks blocks;
  std::vector<RuleTally> rules;
  std::vector<NeuronTally> neurons;
  /// Every unsatisfiable rule and conflicting pair that was inferred, and a larger core for steps that have neither.
  std::map<RuleSet, ConflictTally> conflicts;
  Occurrences out_of_domain;
  /// The variables of the domain that the trace lacks, whose ranges and assumptions went unchecked.
  std::vector<std::string> unchecked_variables;
  /// Empty without states.
  SampledSteps sample;

  /// Appends the score of the next shard. Its blocks line up only if its scan was told the shard's first step number.
  void append(Score later);
  /// Whether intervals come from episodes rather than blocks.
  [[nodiscard]] bool resamples_episodes() const;
};

Score score_trace(const Program& program, const Trace& trace, ConflictJudge& judge, bool with_returns);

}  // namespace lpcheck
