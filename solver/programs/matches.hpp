#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/metrics/bootstrap.hpp"
#include "lib/metrics/step_summary.hpp"
#include "lib/trace/trace.hpp"
#include "solver/z3/question.hpp"

namespace lpcheck {

using RowSink = std::function<void(std::span<const std::string> fields)>;

/// The recorded steps whose state satisfies a query.
struct Matches {
  std::string trace_name;
  std::uint64_t steps = 0;
  std::uint64_t dropped_rows = 0;
  std::uint64_t matching = 0;
  /// Of the matching steps, those that break the conclusion of `--implies`, and those outside the domain.
  std::uint64_t violating = 0;
  std::uint64_t out_of_domain = 0;
  std::optional<std::string> first_violation;                   ///< its place
  std::vector<std::pair<std::string, std::uint64_t>> episodes;  ///< label and matching steps, where there are any
  std::size_t all_episodes = 0;
  /// Label and steps that break the conclusion, where there are any.
  std::vector<std::pair<std::string, std::uint64_t>> violating_episodes;
  /// For each neuron that the query names and the trace has.
  std::vector<std::pair<std::string, std::optional<Range>>> responses;
  /// Of the matching steps, over those of the states that the trace has.
  std::optional<StepSummary> summary;
};

/// `domain` holds the states that the verdict speaks of, and `neurons` are those whose responses to give. Any `rows`
/// gets the trace's header, then each matching row as it is written in the trace.
Matches count_matches(const Trace& trace, const Question& question, const Formula& domain,
                      const std::vector<std::string>& neurons, std::vector<std::string> states, const RowSink& rows);

}  // namespace lpcheck
