#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/interpret/neuron_health.hpp"
#include "lib/metrics/fit.hpp"
#include "lib/metrics/rates.hpp"
#include "solver/check/filtered_trace.hpp"
#include "solver/check/unused_responses.hpp"

namespace lpcheck {

struct Conflict {
  std::vector<RuleRef> rules;
  /// The clashing predicates; nothing if the budget ran out before Z3 confirmed them.
  std::optional<Core> core;
  ConflictTally tally;
  /// For two bounds on one state or sum, the distance between them in its standard deviations.
  std::optional<double> depth;
};

/// What a trace shows of a program.
struct Measurement {
  std::string trace_name;
  std::optional<std::string> where;
  Score score;
  Rates rates;
  std::optional<Fit> fit;
  std::vector<bool> informative;
  std::vector<Conflict> commonest;
  bool stale = false;
  /// The conflict rate is near 1 because the layer is wide.
  bool saturated = false;
  UnusedResponses unused;
  /// For rules that are calibrated for conflicts: the median neuron's spread, as a share of that in the calibration.
  std::optional<double> relative_spread;
  /// Only if they conflict more than was promised.
  std::optional<NeuronAtFault> at_fault;
  /// Whether the trace has a `step` column, by which its episodes are known to be whole.
  bool has_steps = false;
  /// What a reader of the rates should know.
  std::vector<std::string> notes;

  [[nodiscard]] std::size_t informative_count() const;
  [[nodiscard]] std::size_t never_inferred_count() const;
  /// Whether the joint programs hold other steps' states nearly as often as their own.
  [[nodiscard]] bool says_nothing() const;
  [[nodiscard]] bool undecided() const { return score.total.unknown > 0 || score.total.unknown_pairs > 0; }
};

struct MeasureOptions {
  enum class Depth : std::uint8_t {
    kRates,  ///< one pass
    kFit,    ///< also variance and r2, which need states, and rules that are not calibrated
    kAll,    ///< also MIG and modularity
  };
  Depth depth = Depth::kRates;
  bool returns = false;
  std::size_t commonest = 5;
  ResamplingSeed seed = 0;
};

Measurement measure(Analysis& analysis, const FilteredTrace& opened, const MeasureOptions& options);

struct MetricsResult {
  ProgramFile file;
  Measurement measurement;

  [[nodiscard]] Status status() const { return measurement.undecided() ? Status::kUndecided : Status::kPass; }
};

/// Every measure. The trace must have the program's states, and is read twice.
MetricsResult metrics(const ProgramFile& file, const FilteredTrace& trace, const SolverOptions& solver,
                      std::uint64_t seed);

}  // namespace lpcheck
